//! Where the elements of a flow model stand.

mod layers;

pub use self::layers::layers;

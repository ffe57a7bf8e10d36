//! The typed indices by which the parts of a model refer to each other.

use serde::Serialize;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        pub struct $name(pub u32);

        impl $name {
            #[inline(always)]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// An index into [`Model::elements`](crate::Model::elements).
    ElementId,
    /// An index into [`Model::load_types`](crate::Model::load_types).
    LoadTypeId,
    /// An index into [`Model::attributes`](crate::Model::attributes).
    AttributeId,
    /// An index into [`Model::vars`](crate::Model::vars).
    VarId,
    /// An index into [`Model::reports`](crate::Model::reports).
    ReportId,
    /// A name bound inside a formula or rule, below [`Model::locals`](crate::Model::locals). Each
    /// binding has its own.
    LocalId,
    /// An index into [`Scene::things`](crate::Scene::things).
    ThingId,
    /// An index into [`Scene::readings`](crate::Scene::readings).
    ReadingId,
    /// An index into [`Scene::probes`](crate::Scene::probes).
    ProbeId,
    /// A load in a running replication.
    LoadId,
}

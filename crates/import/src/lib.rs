//! Readers of other programs' files: CSV tables, JSON, DXF drawings, meshes and USD stages.
//!
//! The compiler calls them while it evaluates a model, so the engines never see a file.
//!
//! # Invariants
//!
//! - Values come out in SI units, and geometry with Z up wherever the format says which way is up.
//! - A bad file gives an error that names the place and the cause, never a panic. Sizes are checked against stated
//!   limits before memory is reserved for them.
//! - What has two readings, such as `01/02/2025`, is an error that names the option that settles it.
//! - A fault in a colour, a material or a texture never keeps a shape from loading.
//! - No reader opens a file itself. It is given bytes, or asks a [`Files`](diorama_base::source::Files).
//!
//! # Modules
//!
//! | module | job |
//! | --- | --- |
//! | [`table`] | CSV to typed columns |
//! | [`json`] | JSON to records and lists, with their schema |
//! | [`dxf`] | a DXF drawing to curves |
//! | [`mesh`] | STL, OBJ and glTF to one triangle mesh |
//! | [`usd`] | a USD stage to a list of prims over time; what was edited in an exported stage |
//! | [`usd::schema`] | the names and digests that the USD reader shares with the writer in `diorama-replay` |
//! | [`color`] | sRGB to linear light and back |
//!
//! # Example
//!
//! The title, the semicolons, the decimal comma and the unit in the header are all found without options.
//!
//! ```
//! use diorama_import::table::{self, Cells, Options};
//!
//! let file = "Orders\n\nPart;Cycle time [min]\nGear;0,5\nShaft;1,5\n";
//! let orders = table::read(file.as_bytes(), &Options::default()).unwrap();
//!
//! assert_eq!(orders.header_row, 3);
//! assert_eq!(orders.columns[1].name, "cycle_time");
//! let Cells::Numbers { values: seconds, .. } = &orders.columns[1].cells else {
//!     panic!("the column holds numbers");
//! };
//! assert_eq!(seconds, &[Some(30.0), Some(90.0)]);
//! ```

pub mod color;
pub mod dxf;
mod file_error;
pub mod json;
pub mod mesh;
pub mod table;
pub mod usd;

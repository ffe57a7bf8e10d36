//! Reads accessors, which are glTF's typed arrays in a buffer.
//!
//! Each is checked once and read in place, so a false count reserves no memory. The iterator of `gltf` 1.4.1 is not
//! used: it gives nothing for an accessor with no buffer view, which the format defines as zeros, and it reads a
//! position as three `f32`s whatever its component type, which garbles `KHR_mesh_quantization`.

use std::borrow::Cow;

use super::document::{Accessor, Document, Sparse, SparsePart, find};
use crate::mesh::MeshError;

/// A document with the bytes of its buffers.
pub struct LoadedDocument<'d> {
    pub document: &'d Document,
    /// The bytes of each buffer, or why it has none.
    pub buffers: Vec<Result<Cow<'d, [u8]>, MeshError>>,
}

/// An accessor that has been checked, whose items have `N` numbers each.
pub struct AccessorReader<'d, const N: usize> {
    pub count: usize,
    /// The items as the buffer view has them. Without a view they are zero.
    base: Option<StridedItems<'d>>,
    sparse: Option<SparseItems<'d>>,
    /// Whether integers stand for numbers from 0, or from −1, to 1.
    normalized: bool,
}

/// The items of an accessor that differ from its base.
struct SparseItems<'d> {
    /// Their indices, which rise.
    indices: StridedItems<'d>,
    values: StridedItems<'d>,
}

/// Items at a fixed distance from each other, which are known to fit in `bytes`.
struct StridedItems<'d> {
    bytes: &'d [u8],
    count: usize,
    /// The bytes from the start of one item to that of the next.
    stride: usize,
    component: Component,
}

/// The type of each number in an item.
#[derive(Clone, Copy)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl LoadedDocument<'_> {
    /// The accessor with this index, whose items must have `N` numbers.
    pub fn accessor<const N: usize>(
        &self,
        index: usize,
    ) -> Result<AccessorReader<'_, N>, MeshError> {
        let accessor = find(&self.document.accessors, "accessor", index)?;
        self.open(accessor)
            .map_err(|error| error.at(format_args!("accessor {index}")))
    }

    /// The same for an accessor that a file may leave out.
    pub fn optional_accessor<const N: usize>(
        &self,
        index: Option<usize>,
    ) -> Result<Option<AccessorReader<'_, N>>, MeshError> {
        index.map(|index| self.accessor(index)).transpose()
    }

    fn open<const N: usize>(
        &self,
        accessor: &Accessor,
    ) -> Result<AccessorReader<'_, N>, MeshError> {
        let has_width = matches!(
            (N, accessor.r#type.as_str()),
            (1, "SCALAR") | (3, "VEC3") | (4, "VEC4") | (16, "MAT4")
        );
        if !has_width {
            return Err(MeshError::damaged(format!(
                "its items should have {N} numbers"
            )));
        }
        let count = accessor.count;
        let component = accessor.component_type;
        let base = match accessor.buffer_view {
            Some(view) => Some(self.rows(view, accessor.byte_offset, count, component, N)?),
            None => None,
        };
        let sparse = match &accessor.sparse {
            Some(sparse) => Some(self.open_sparse(sparse, component, N)?),
            None => None,
        };
        Ok(AccessorReader {
            count,
            base,
            sparse,
            normalized: accessor.normalized,
        })
    }

    fn open_sparse(
        &self,
        sparse: &Sparse,
        component: u32,
        width: usize,
    ) -> Result<SparseItems<'_>, MeshError> {
        let rows = |part: &SparsePart, component, width| {
            self.rows(
                part.buffer_view,
                part.byte_offset,
                sparse.count,
                component,
                width,
            )
        };
        Ok(SparseItems {
            indices: rows(&sparse.indices, sparse.indices.component_type, 1)?,
            values: rows(&sparse.values, component, width)?,
        })
    }

    /// The bytes of `count` items in a buffer view, each of `width` numbers of the component type `code`.
    fn rows(
        &self,
        view: usize,
        offset: usize,
        count: usize,
        code: u32,
        width: usize,
    ) -> Result<StridedItems<'_>, MeshError> {
        let component = Component::of(code)
            .ok_or_else(|| MeshError::damaged(format!("{code} is no component type")))?;
        let view = find(&self.document.buffer_views, "buffer view", view)?;
        let size = width * component.size();
        let stride = view
            .byte_stride
            .filter(|&stride| stride > 0)
            .unwrap_or(size);
        let needed = count
            .checked_sub(1)
            .map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let buffer = find(&self.buffers, "buffer", view.buffer)?
            .as_ref()
            .map_err(MeshError::clone)?;
        let within = || {
            buffer
                .get(view.byte_offset..)?
                .get(..view.byte_length)?
                .get(offset..)?
                .get(..needed)
        };
        let bytes = within().filter(|_| stride >= size);
        let bytes = bytes.ok_or_else(|| {
            MeshError::damaged(format!("its {count} items do not fit in its buffer"))
        })?;
        Ok(StridedItems {
            bytes,
            count,
            stride,
            component,
        })
    }
}

impl<const N: usize> AccessorReader<'_, N> {
    /// The numbers of one item.
    pub fn get(&self, index: usize) -> Result<[f64; N], MeshError> {
        if index >= self.count {
            return Err(MeshError::damaged(format!(
                "it uses item {index} of a list of {}",
                self.count
            )));
        }
        let changed = self
            .sparse
            .as_ref()
            .and_then(|sparse| Some((&sparse.values, sparse.indices.position(index)?)));
        let (rows, row) = match (changed, &self.base) {
            (Some(changed), _) => changed,
            (None, Some(base)) => (base, index),
            (None, None) => return Ok([0.0; N]),
        };
        let full_scale = rows.component.full_scale().filter(|_| self.normalized);
        Ok(std::array::from_fn(|column| {
            let number = rows.number(row, column);
            full_scale.map_or(number, |one| (number / one).max(-1.0))
        }))
    }
}

impl StridedItems<'_> {
    /// One number of one item, as it is stored.
    fn number(&self, row: usize, column: usize) -> f64 {
        let at = &self.bytes[row * self.stride + column * self.component.size()..];
        match self.component {
            Component::I8 => (at[0] as i8).into(),
            Component::U8 => at[0].into(),
            Component::I16 => i16::from_le_bytes([at[0], at[1]]).into(),
            Component::U16 => u16::from_le_bytes([at[0], at[1]]).into(),
            Component::U32 => u32::from_le_bytes([at[0], at[1], at[2], at[3]]).into(),
            Component::F32 => f32::from_le_bytes([at[0], at[1], at[2], at[3]]).into(),
        }
    }

    /// The row that holds this number, by binary search. The rows must rise.
    fn position(&self, wanted: usize) -> Option<usize> {
        let mut low = 0;
        let mut high = self.count;
        while low < high {
            let middle = low.midpoint(high);
            match (self.number(middle, 0) as usize).cmp(&wanted) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Equal => return Some(middle),
                std::cmp::Ordering::Greater => high = middle,
            }
        }
        None
    }
}

impl Component {
    fn of(code: u32) -> Option<Component> {
        Some(match code {
            5120 => Component::I8,
            5121 => Component::U8,
            5122 => Component::I16,
            5123 => Component::U16,
            5125 => Component::U32,
            5126 => Component::F32,
            _ => return None,
        })
    }

    /// The value that stands for 1, if the type can be normalized.
    fn full_scale(self) -> Option<f64> {
        match self {
            Component::I8 => Some(i8::MAX.into()),
            Component::U8 => Some(u8::MAX.into()),
            Component::I16 => Some(i16::MAX.into()),
            Component::U16 => Some(u16::MAX.into()),
            Component::U32 | Component::F32 => None,
        }
    }

    fn size(self) -> usize {
        match self {
            Component::I8 | Component::U8 => 1,
            Component::I16 | Component::U16 => 2,
            Component::U32 | Component::F32 => 4,
        }
    }
}

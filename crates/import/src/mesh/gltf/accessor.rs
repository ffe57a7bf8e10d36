//! Lists of numbers in a buffer. They are checked once and read in place, so a false count reserves no memory.

use std::borrow::Cow;

use super::document::{Document, find};
use crate::mesh::MeshError;

/// A document with the bytes of its buffers.
pub struct Data<'d> {
    pub document: &'d Document,
    pub buffers: Vec<Result<Cow<'d, [u8]>, MeshError>>,
}

/// Items of `N` numbers each.
pub struct Items<'d, const N: usize> {
    pub count: usize,
    /// Without it they are zero.
    base: Option<Rows<'d>>,
    /// The rising numbers of the items that differ from the base, and their values.
    sparse: Option<(Rows<'d>, Rows<'d>)>,
    normalized: bool,
}

struct Rows<'d> {
    bytes: &'d [u8],
    count: usize,
    stride: usize,
    component: Component,
}

#[derive(Clone, Copy)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Data<'_> {
    pub fn items<const N: usize>(&self, index: usize) -> Result<Items<'_, N>, MeshError> {
        let accessor = find(&self.document.accessors, "accessor", index)?;
        let open = || {
            if !matches!(
                (N, accessor.r#type.as_str()),
                (1, "SCALAR") | (3, "VEC3") | (4, "VEC4") | (16, "MAT4")
            ) {
                return Err(MeshError::damaged(format!(
                    "its items should have {N} numbers"
                )));
            }
            let count = accessor.count;
            let component = accessor.component_type;
            let base = accessor
                .buffer_view
                .map(|view| self.rows(view, accessor.byte_offset, count, component, N));
            let sparse = accessor.sparse.as_ref().map(|sparse| {
                let indices = &sparse.indices;
                let values = &sparse.values;
                Ok::<_, MeshError>((
                    self.rows(
                        indices.buffer_view,
                        indices.byte_offset,
                        sparse.count,
                        indices.component_type,
                        1,
                    )?,
                    self.rows(
                        values.buffer_view,
                        values.byte_offset,
                        sparse.count,
                        component,
                        N,
                    )?,
                ))
            });
            Ok(Items {
                count,
                base: base.transpose()?,
                sparse: sparse.transpose()?,
                normalized: accessor.normalized,
            })
        };
        open().map_err(|error| error.at(format_args!("accessor {index}")))
    }

    fn rows(
        &self,
        view: usize,
        offset: usize,
        count: usize,
        code: u32,
        width: usize,
    ) -> Result<Rows<'_>, MeshError> {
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
        Ok(Rows {
            bytes,
            count,
            stride,
            component,
        })
    }
}

impl<const N: usize> Items<'_, N> {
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
            .and_then(|(indices, values)| Some((values, indices.position(index)?)));
        let Some((rows, row)) = changed.or(self.base.as_ref().map(|base| (base, index))) else {
            return Ok([0.0; N]);
        };
        Ok(std::array::from_fn(|column| {
            let (number, most) = rows.number(row, column);
            if self.normalized {
                most.map_or(number, |most| (number / most).max(-1.0))
            } else {
                number
            }
        }))
    }
}

impl Rows<'_> {
    /// With the value that stands for 1, if its type can be normalized.
    fn number(&self, row: usize, column: usize) -> (f64, Option<f64>) {
        let at = &self.bytes[row * self.stride + column * self.component.size()..];
        match self.component {
            Component::I8 => ((at[0] as i8).into(), Some(i8::MAX.into())),
            Component::U8 => (at[0].into(), Some(u8::MAX.into())),
            Component::I16 => (
                i16::from_le_bytes([at[0], at[1]]).into(),
                Some(i16::MAX.into()),
            ),
            Component::U16 => (
                u16::from_le_bytes([at[0], at[1]]).into(),
                Some(u16::MAX.into()),
            ),
            Component::U32 => (
                u32::from_le_bytes([at[0], at[1], at[2], at[3]]).into(),
                None,
            ),
            Component::F32 => (
                f32::from_le_bytes([at[0], at[1], at[2], at[3]]).into(),
                None,
            ),
        }
    }

    /// The row, of rising ones, that holds this number.
    fn position(&self, wanted: usize) -> Option<usize> {
        let mut low = 0;
        let mut high = self.count;
        while low < high {
            let middle = low.midpoint(high);
            match (self.number(middle, 0).0 as usize).cmp(&wanted) {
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

    fn size(self) -> usize {
        match self {
            Component::I8 | Component::U8 => 1,
            Component::I16 | Component::U16 => 2,
            Component::U32 | Component::F32 => 4,
        }
    }
}

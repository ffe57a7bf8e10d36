//! The binary buffer of a GLB file, and the container around it.

use std::io::{self, Write};

use serde_json::{Value, json};

use super::push;
use crate::export::too_large;

/// glTF's `componentType` of an `f32`.
const FLOAT: u32 = 5126;
/// glTF's `componentType` of a `u32`.
const UNSIGNED_INT: u32 = 5125;
/// glTF's `target` of a buffer view with vertex attributes.
const ARRAY_BUFFER: u32 = 34962;
/// glTF's `target` of a buffer view with vertex indices.
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
/// The most morph weights in one channel. A reader fills in every weight of every key, and their
/// number grows with the square of the frames.
const MAX_WEIGHTS: usize = 10_002 * 10_000;

/// The file's one buffer, with the views and accessors that describe it. Each public method adds an
/// accessor, and gives its index.
#[derive(Default)]
pub struct Binary {
    pub bytes: Vec<u8>,
    pub views: Vec<Value>,
    pub accessors: Vec<Value>,
}

impl Binary {
    /// Adds a vertex attribute, such as positions or normals.
    pub fn vertices(&mut self, vectors: &[[f32; 3]]) -> io::Result<usize> {
        let accessor = self.bounded_floats(vectors)?;
        self.set_last_target(ARRAY_BUFFER);
        Ok(accessor)
    }

    /// Adds the vertex indices of triangles.
    pub fn indices(&mut self, triangles: &[[u32; 3]]) -> usize {
        let indices = triangles.as_flattened();
        let view = self.view(indices.iter().map(|index| index.to_le_bytes()));
        self.set_last_target(ELEMENT_ARRAY_BUFFER);
        self.accessor(view, UNSIGNED_INT, "SCALAR", indices.len())
    }

    /// Adds floats with their least and greatest values, which positions and times must state.
    pub fn bounded_floats<const N: usize>(&mut self, items: &[[f32; N]]) -> io::Result<usize> {
        let accessor = self.floats(items)?;
        let extremes = |pick: fn(f32, f32) -> f32| -> Value {
            (0..N)
                .map(|axis| items.iter().map(|item| item[axis]).reduce(pick))
                .map(|extreme| extreme.map(f64::from))
                .collect()
        };
        self.accessors[accessor]["min"] = extremes(f32::min);
        self.accessors[accessor]["max"] = extremes(f32::max);
        Ok(accessor)
    }

    /// Adds scalars or vectors, which must be finite.
    pub fn floats<const N: usize>(&mut self, items: &[[f32; N]]) -> io::Result<usize> {
        let numbers = items.as_flattened();
        if !numbers.iter().all(|number| number.is_finite()) {
            return Err(too_large());
        }
        let kind = if N == 1 {
            "SCALAR".into()
        } else {
            format!("VEC{N}")
        };
        let view = self.view(numbers.iter().map(|number| number.to_le_bytes()));
        Ok(self.accessor(view, FLOAT, &kind, items.len()))
    }

    /// Adds a sparse accessor of `count` weights, which are 1 at these rising indices and else 0.
    pub fn sparse_weights(&mut self, ones: &[usize], count: usize) -> io::Result<usize> {
        if count > MAX_WEIGHTS {
            return Err(io::Error::other(
                "a cloth moves for at most 10,000 frames in a GLB file; `record` a shorter time",
            ));
        }
        let indices = self.view(ones.iter().map(|&index| (index as u32).to_le_bytes()));
        let values = self.view(ones.iter().map(|_| 1_f32.to_le_bytes()));
        let accessor = json!({
            "componentType": FLOAT,
            "type": "SCALAR",
            "count": count,
            "sparse": {
                "count": ones.len(),
                "indices": { "bufferView": indices, "componentType": UNSIGNED_INT },
                "values": { "bufferView": values },
            },
        });
        Ok(push(&mut self.accessors, accessor))
    }

    fn accessor(&mut self, view: usize, component: u32, kind: &str, count: usize) -> usize {
        let accessor =
            json!({ "bufferView": view, "componentType": component, "type": kind, "count": count });
        push(&mut self.accessors, accessor)
    }

    /// Appends words to the buffer, and gives the index of a new view of them.
    fn view(&mut self, words: impl Iterator<Item = [u8; 4]>) -> usize {
        let start = self.bytes.len();
        self.bytes.extend(words.flatten());
        let length = self.bytes.len() - start;
        let view = json!({ "buffer": 0, "byteOffset": start, "byteLength": length });
        push(&mut self.views, view)
    }

    /// Says what the last view is for.
    fn set_last_target(&mut self, target: u32) {
        if let Some(view) = self.views.last_mut() {
            view["target"] = target.into();
        }
    }
}

/// Writes the GLB container: a header, a chunk of JSON, and a chunk for the buffer if there is one.
pub fn write_container(document: &Value, buffer: &[u8], out: &mut dyn Write) -> io::Result<()> {
    const VERSION: u32 = 2;
    const FILE_HEADER: usize = 12;
    const CHUNK_HEADER: usize = 8;
    let mut text = serde_json::to_vec(document)?;
    text.resize(text.len().next_multiple_of(4), b' ');
    let mut chunks = vec![(b"JSON", text.as_slice())];
    if !buffer.is_empty() {
        chunks.push((b"BIN\0", buffer));
    }
    let chunk_lengths = chunks.iter().map(|(_, bytes)| CHUNK_HEADER + bytes.len());
    let length = u32::try_from(FILE_HEADER + chunk_lengths.sum::<usize>())
        .map_err(|_| io::Error::other("a GLB file holds at most 4 GiB; `record` a shorter time"))?;
    out.write_all([*b"glTF", VERSION.to_le_bytes(), length.to_le_bytes()].as_flattened())?;
    for (kind, bytes) in chunks {
        out.write_all([(bytes.len() as u32).to_le_bytes(), *kind].as_flattened())?;
        out.write_all(bytes)?;
    }
    Ok(())
}

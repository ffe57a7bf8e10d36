//! The buffer of a GLB file, and the container around it.

use std::io::{self, Write};

use serde_json::{Value, json};

use crate::export::too_large;

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
const VERTEX_TARGET: u32 = 34962;
const INDEX_TARGET: u32 = 34963;
/// A reader fills in every weight of every key, and their number grows with the square of the frames.
const MAX_WEIGHTS: usize = 10_002 * 10_000;

/// Each method adds an accessor, and gives its number.
#[derive(Default)]
pub struct Binary {
    pub bytes: Vec<u8>,
    pub views: Vec<Value>,
    pub accessors: Vec<Value>,
}

impl Binary {
    pub fn vertices(&mut self, vectors: &[[f32; 3]]) -> io::Result<usize> {
        let accessor = self.bounded(vectors)?;
        self.aim(VERTEX_TARGET);
        Ok(accessor)
    }

    pub fn indices(&mut self, triangles: &[[u32; 3]]) -> usize {
        let words = triangles
            .as_flattened()
            .iter()
            .map(|index| index.to_le_bytes());
        let accessor = self.add(words, UNSIGNED_INT, "SCALAR", 3 * triangles.len());
        self.aim(INDEX_TARGET);
        accessor
    }

    /// With its least and greatest values, which positions and times must state.
    pub fn bounded<const N: usize>(&mut self, items: &[[f32; N]]) -> io::Result<usize> {
        let accessor = self.floats(items)?;
        for (key, pick) in [("min", f32::min as fn(f32, f32) -> f32), ("max", f32::max)] {
            let extreme = |axis: usize| {
                items
                    .iter()
                    .map(|item| item[axis])
                    .reduce(pick)
                    .map(f64::from)
            };
            self.accessors[accessor][key] = (0..N).map(extreme).collect();
        }
        Ok(accessor)
    }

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
        Ok(self.add(
            numbers.iter().map(|number| number.to_le_bytes()),
            FLOAT,
            &kind,
            items.len(),
        ))
    }

    /// Numbers that are all 0, but 1 at some rising places.
    pub fn ones_at(&mut self, places: &[usize], count: usize) -> io::Result<usize> {
        if count > MAX_WEIGHTS {
            return Err(io::Error::other(
                "a cloth moves for at most 10,000 frames in a GLB file; `record` a shorter time",
            ));
        }
        let indices = self.view(places.iter().map(|&place| (place as u32).to_le_bytes()));
        let values = self.view(places.iter().map(|_| 1_f32.to_le_bytes()));
        let indices = json!({ "bufferView": indices, "componentType": UNSIGNED_INT });
        let sparse = json!({ "count": places.len(), "indices": indices, "values": { "bufferView": values } });
        self.accessors.push(
            json!({ "componentType": FLOAT, "type": "SCALAR", "count": count, "sparse": sparse }),
        );
        Ok(self.accessors.len() - 1)
    }

    fn add(
        &mut self,
        words: impl Iterator<Item = [u8; 4]>,
        component: u32,
        kind: &str,
        count: usize,
    ) -> usize {
        let view = self.view(words);
        self.accessors.push(
            json!({ "bufferView": view, "componentType": component, "type": kind, "count": count }),
        );
        self.accessors.len() - 1
    }

    fn view(&mut self, words: impl Iterator<Item = [u8; 4]>) -> usize {
        let start = self.bytes.len();
        self.bytes.extend(words.flatten());
        self.views.push(
            json!({ "buffer": 0, "byteOffset": start, "byteLength": self.bytes.len() - start }),
        );
        self.views.len() - 1
    }

    /// Says what the last view is for.
    fn aim(&mut self, target: u32) {
        if let Some(view) = self.views.last_mut() {
            view["target"] = target.into();
        }
    }
}

pub fn write_container(document: &Value, buffer: &[u8], out: &mut dyn Write) -> io::Result<()> {
    let mut text = serde_json::to_vec(document)?;
    text.resize(text.len().next_multiple_of(4), b' ');
    let chunks = [(b"JSON", &text[..]), (b"BIN\0", buffer)]
        .into_iter()
        .filter(|(_, bytes)| !bytes.is_empty());
    let length = u32::try_from(
        12 + chunks
            .clone()
            .map(|(_, bytes)| 8 + bytes.len())
            .sum::<usize>(),
    );
    let length = length
        .map_err(|_| io::Error::other("a GLB file holds at most 4 GiB; `record` a shorter time"))?;
    out.write_all([*b"glTF", 2_u32.to_le_bytes(), length.to_le_bytes()].as_flattened())?;
    for (kind, bytes) in chunks {
        out.write_all([(bytes.len() as u32).to_le_bytes(), *kind].as_flattened())?;
        out.write_all(bytes)?;
    }
    Ok(())
}

//! Where the bytes of a glTF file are: in the chunks of a GLB, in the text, or in files beside it.

use std::borrow::Cow;
use std::path::{Component, Path};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use diorama_base::source::{FileError, Files};
use percent_encoding::percent_decode_str;

use super::document::Buffer;
use crate::mesh::words::quoted;
use crate::mesh::{MAX_BYTES, MeshError};

/// The JSON, and a GLB's binary chunk.
pub fn split(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>), MeshError> {
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes, None));
    }
    let cut_off = || MeshError::damaged("it is cut off");
    let number = |offset: usize| {
        let word = bytes
            .get(offset..)
            .and_then(<[u8]>::first_chunk)
            .ok_or_else(cut_off)?;
        Ok::<_, MeshError>(u32::from_le_bytes(*word) as usize)
    };
    if number(4)? != 2 {
        return Err(other_version(&number(4)?.to_string()));
    }
    let length = number(8)?;
    let found = bytes.len();
    if length > found {
        return Err(MeshError::damaged(format!(
            "it is cut off: the header says {length} bytes, but there are {found}"
        )));
    }
    let mut offset = 12;
    let mut json = None;
    let mut binary = None;
    while offset < length {
        let end = (offset + 8).saturating_add(number(offset)?);
        match bytes.get(offset + 4..end).ok_or_else(cut_off)?.split_at(4) {
            (b"JSON", chunk) => json = json.or(Some(chunk)),
            (b"BIN\0", chunk) => binary = binary.or(Some(chunk)),
            _ => {}
        }
        offset = end;
    }
    Ok((
        json.ok_or_else(|| MeshError::damaged("it has no JSON chunk"))?,
        binary,
    ))
}

pub fn other_version(version: &str) -> MeshError {
    MeshError::new(
        format!("it has version {} of glTF", quoted(version)),
        "export it as glTF 2.0",
    )
}

/// The bytes of every buffer, or why it has none, which matters only if a surface needs it.
/// Those in other files count toward the limit on a file's size.
pub fn load<'b>(
    buffers: &[Buffer],
    mut chunk: Option<&'b [u8]>,
    files: &dyn Files,
    folder: &Path,
) -> Vec<Result<Cow<'b, [u8]>, MeshError>> {
    let mut room = MAX_BYTES;
    let mut load = |buffer: &Buffer| {
        let bytes = match &buffer.uri {
            None => Cow::Borrowed(
                chunk
                    .take()
                    .ok_or_else(|| MeshError::damaged("its bytes are missing"))?,
            ),
            Some(uri) if uri.starts_with("data:") => {
                let decoded = uri
                    .split_once(";base64,")
                    .and_then(|(_, data)| STANDARD_PAD_INDIFFERENT.decode(data).ok());
                decoded
                    .ok_or_else(|| MeshError::damaged("its bytes are not valid base64"))?
                    .into()
            }
            Some(uri) => beside(uri, files, folder, room)
                .map_err(|error| error.at(quoted(uri)))?
                .into(),
        };
        room = room.saturating_sub(bytes.len() as u64);
        match (buffer.byte_length, bytes.len()) {
            (stated, found) if stated > found => {
                let name = buffer
                    .uri
                    .as_deref()
                    .filter(|uri| !uri.starts_with("data:"))
                    .map_or("it".into(), quoted);
                Err(MeshError::damaged(format!(
                    "{name} is cut off, with {found} of {stated} bytes"
                )))
            }
            _ => Ok(bytes),
        }
    };
    let numbered = buffers.iter().enumerate();
    numbered
        .map(|(index, buffer)| {
            load(buffer).map_err(|error| error.at(format_args!("buffer {index}")))
        })
        .collect()
}

/// A file from elsewhere must not bring the user's other files into a report, so it reaches only into its own folder.
fn beside(uri: &str, files: &dyn Files, folder: &Path, limit: u64) -> Result<Vec<u8>, MeshError> {
    const HELP: &str = "keep the .bin file beside the .gltf file, or export a .glb";
    let name = percent_decode_str(uri)
        .decode_utf8_lossy()
        .replace('\\', "/");
    let is_inside = Path::new(&name)
        .components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    if name.contains(':') || !is_inside {
        return Err(MeshError::new(
            "it is outside the folder of the glTF file",
            HELP,
        ));
    }
    files
        .read(&folder.join(name), limit)
        .map_err(|error| match error {
            FileError::Missing => MeshError::new(error.to_string(), HELP),
            FileError::TooLarge { .. } => FileError::TooLarge { limit: MAX_BYTES }.into(),
            _ => error.into(),
        })
}

//! Finds the bytes of a glTF file: in the chunks of a GLB, in `data:` URIs, or in files beside it.
//!
//! This is our own code because of what `gltf` 1.4.1 does:
//!
//! - `Glb::from_slice` takes whatever follows the JSON chunk for the binary one. It refuses a chunk of an unknown type
//!   there, which the format tells a reader to skip, and padding after the stated length. A stated length below 12
//!   overflows.
//! - `import_buffers` reads from the disk, not through [`Files`], follows `file:` and `..` out of the folder, and gives
//!   up if a buffer is missing that only textures use. Its feature also brings the `image` crate.

use std::borrow::Cow;
use std::path::{Component, Path};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use diorama_base::source::{FileError, Files};
use percent_encoding::percent_decode_str;

use super::document::Buffer;
use crate::mesh::words::quoted;
use crate::mesh::{MAX_BYTES, MeshError};

/// The length of a GLB's header: the magic word, the version and the length of the file.
const GLB_HEADER_BYTES: usize = 12;

/// The two parts of a file that are read.
pub struct Chunks<'b> {
    pub json: &'b [u8],
    /// The binary chunk, which only a GLB can have.
    pub binary: Option<&'b [u8]>,
}

/// Splits a GLB into its chunks. Any other file is all JSON.
pub fn split(bytes: &[u8]) -> Result<Chunks<'_>, MeshError> {
    if !bytes.starts_with(b"glTF") {
        return Ok(Chunks {
            json: bytes,
            binary: None,
        });
    }
    let cut_off = || MeshError::damaged("it is cut off");
    let read_u32 = |offset: usize| {
        let word = bytes
            .get(offset..)
            .and_then(<[u8]>::first_chunk)
            .ok_or_else(cut_off)?;
        Ok::<_, MeshError>(u32::from_le_bytes(*word) as usize)
    };
    let version = read_u32(4)?;
    if version != 2 {
        return Err(other_version(&version.to_string()));
    }
    let length = read_u32(8)?;
    let found = bytes.len();
    if length > found {
        return Err(MeshError::damaged(format!(
            "it is cut off: the header says {length} bytes, but there are {found}"
        )));
    }
    let mut offset = GLB_HEADER_BYTES;
    let mut json = None;
    let mut binary = None;
    while offset < length {
        // A chunk is its length and its type, of four bytes each, and then its data.
        let end = (offset + 8).saturating_add(read_u32(offset)?);
        match bytes.get(offset + 4..end).ok_or_else(cut_off)?.split_at(4) {
            (b"JSON", chunk) => json = json.or(Some(chunk)),
            (b"BIN\0", chunk) => binary = binary.or(Some(chunk)),
            _ => {}
        }
        offset = end;
    }
    let json = json.ok_or_else(|| MeshError::damaged("it has no JSON chunk"))?;
    Ok(Chunks { json, binary })
}

/// The error for a file that is not glTF 2.0.
pub fn other_version(version: &str) -> MeshError {
    MeshError::new(
        format!("it has version {} of glTF", quoted(version)),
        "export it as glTF 2.0",
    )
}

/// The bytes of every buffer, or why it has none, which matters only if a surface needs it.
/// Those in other files count toward the limit on a file's size.
pub fn load_buffers<'b>(
    buffers: &[Buffer],
    mut chunk: Option<&'b [u8]>,
    files: &dyn Files,
    folder: &Path,
) -> Vec<Result<Cow<'b, [u8]>, MeshError>> {
    let mut bytes_left = MAX_BYTES;
    let mut load = |buffer: &Buffer| {
        let bytes: Cow<[u8]> = match &buffer.uri {
            None => chunk
                .take()
                .ok_or_else(|| MeshError::damaged("its bytes are missing"))?
                .into(),
            Some(uri) if uri.starts_with("data:") => decode_data_uri(uri)?.into(),
            Some(uri) => read_external(uri, files, folder, bytes_left)
                .map_err(|error| error.at(quoted(uri)))?
                .into(),
        };
        bytes_left = bytes_left.saturating_sub(bytes.len() as u64);
        check_length(buffer, bytes.len())?;
        Ok::<_, MeshError>(bytes)
    };
    let numbered = buffers.iter().enumerate();
    numbered
        .map(|(index, buffer)| {
            load(buffer).map_err(|error| error.at(format_args!("buffer {index}")))
        })
        .collect()
}

fn decode_data_uri(uri: &str) -> Result<Vec<u8>, MeshError> {
    uri.split_once(";base64,")
        .and_then(|(_, data)| STANDARD_PAD_INDIFFERENT.decode(data).ok())
        .ok_or_else(|| MeshError::damaged("its bytes are not valid base64"))
}

/// Refuses a buffer that has fewer bytes than the document says.
fn check_length(buffer: &Buffer, found: usize) -> Result<(), MeshError> {
    let stated = buffer.byte_length;
    if stated <= found {
        return Ok(());
    }
    let file = buffer
        .uri
        .as_deref()
        .filter(|uri| !uri.starts_with("data:"));
    let name = file.map_or("it".into(), quoted);
    Err(MeshError::damaged(format!(
        "{name} is cut off, with {found} of {stated} bytes"
    )))
}

/// Reads the file that a buffer names.
///
/// A glTF file from elsewhere must not bring the user's other files into a report, so it reaches only into its own
/// folder.
fn read_external(
    uri: &str,
    files: &dyn Files,
    folder: &Path,
    limit: u64,
) -> Result<Vec<u8>, MeshError> {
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

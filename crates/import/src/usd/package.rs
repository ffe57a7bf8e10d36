//! Reads the entries of a package: a `.usdz` file, which is a zip archive.

use std::io::{Cursor, Read};
use std::rc::Rc;

use diorama_base::source::FileError;
use zip::ZipArchive;

use super::{MAX_LAYER_BYTES, ReadError};

/// An open package. Clones share its bytes.
pub type Package = ZipArchive<Cursor<Rc<[u8]>>>;

/// The first USD file of a package. Zipping a folder by hand can put other entries before it.
pub fn root_layer(package: &Package) -> Option<&str> {
    let is_layer = |name: &str| {
        [".usd", ".usda", ".usdc", ".usdz"]
            .iter()
            .any(|ending| name.ends_with(ending))
    };
    package
        .file_names()
        .find(|name| is_layer(&name.to_lowercase()) && !name.starts_with("__MACOSX/"))
}

/// The bytes of one entry, which must be as many as the package says.
pub fn unpack(package: &mut Package, name: &str) -> Result<Vec<u8>, ReadError> {
    let index = package.index_for_name(name).ok_or(FileError::Missing)?;
    let entry = package
        .by_index(index)
        .map_err(|error| ReadError::new(error.to_string()))?;
    let size = entry.size();
    if size > MAX_LAYER_BYTES {
        return Err(FileError::TooLarge {
            limit: MAX_LAYER_BYTES,
        }
        .into());
    }
    let mut bytes = Vec::new();
    match entry.take(size + 1).read_to_end(&mut bytes) {
        Ok(length) if length as u64 == size => Ok(bytes),
        _ => Err(ReadError::damaged()),
    }
}

/// The entry of a package that `relative` names in the entry `from`.
pub fn resolve_entry(from: &str, relative: &str) -> String {
    let mut parts: Vec<&str> = from.split('/').collect();
    parts.pop();
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop();
            }
            name => parts.push(name),
        }
    }
    parts.join("/")
}

//! Source files: reading and decoding them, and naming places in their text.

use std::collections::HashMap;
use std::fmt;
use std::fs;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use serde::Serialize;

use crate::diagnostic::{Code, Diagnostic};

/// The largest model file, in bytes.
pub const MAX_MODEL_BYTES: u64 = 32 << 20;
/// The largest table file, in bytes.
pub const MAX_TABLE_BYTES: u64 = 512 << 20;

/// The index of a file in [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct FileId(pub u32);

/// A range of a file's text, in bytes. The end is exclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Span {
        Span {
            file,
            start: range.start as u32,
            end: range.end as u32,
        }
    }

    /// The smallest span that covers both, which must lie in one file.
    #[inline]
    pub fn to(self, other: Span) -> Span {
        Span {
            file: self.file,
            start: self.start.min(other.start),
            end: self.end.max(other.end),
        }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A place in a file as people and editors count it. All three count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: u32,
    /// The column in characters.
    pub column: u32,
    /// The column in UTF-16 code units, as the language server protocol counts.
    pub utf16_column: u32,
}

/// The text of every file that a model has read.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<Source>,
}

/// One file of [`Sources`].
#[derive(Clone, Debug)]
struct Source {
    path: PathBuf,
    text: Arc<str>,
    /// The byte offset of each line, so that a binary search finds the line of an offset.
    line_starts: Vec<u32>,
}

impl Sources {
    /// Adds a file whose text is already at hand.
    pub fn add(&mut self, path: impl Into<PathBuf>, text: impl Into<Arc<str>>) -> FileId {
        let text = text.into();
        self.files.push(Source {
            path: path.into(),
            line_starts: line_starts(&text),
            text,
        });
        FileId(self.files.len() as u32 - 1)
    }

    /// Reads and decodes a model file, and adds it.
    pub fn load(&mut self, files: &dyn Files, path: &Path) -> Result<FileId, FileError> {
        let bytes = files.read(path, MAX_MODEL_BYTES)?;
        // What TextEdit and WordPad save unless they are told otherwise.
        if bytes.starts_with(br"{\rtf") {
            return Err(FileError::RichText);
        }
        Ok(self.add(path, decode(&bytes, UTF_8)?))
    }

    pub fn path(&self, file: FileId) -> &Path {
        &self.files[file.0 as usize].path
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|source| source.path.as_path())
    }

    pub fn text(&self, file: FileId) -> &Arc<str> {
        &self.files[file.0 as usize].text
    }

    /// The text that a span covers.
    pub fn snippet(&self, span: Span) -> &str {
        self.text(span.file).get(span.range()).unwrap_or_default()
    }

    /// The line and column of a byte offset.
    pub fn position(&self, file: FileId, offset: u32) -> Position {
        let source = &self.files[file.0 as usize];
        let line = source.line_starts.partition_point(|&start| start <= offset) - 1;
        let line_start = source.line_starts[line] as usize;
        let end = source.text.floor_char_boundary(offset as usize);
        let before = &source.text[line_start..end];
        Position {
            line: line as u32,
            column: before.chars().count() as u32,
            utf16_column: before.encode_utf16().count() as u32,
        }
    }

    /// The line on which a span starts, counted from 1.
    pub fn line_number(&self, span: Span) -> u32 {
        self.files[span.file.0 as usize]
            .line_starts
            .partition_point(|&start| start <= span.start) as u32
    }
}

/// The byte offset at which each line starts. Lines end in LF, CRLF or a lone CR.
pub fn line_starts(text: &str) -> Vec<u32> {
    let bytes = text.as_bytes();
    let ends_line =
        |i: usize| bytes[i] == b'\n' || (bytes[i] == b'\r' && bytes.get(i + 1) != Some(&b'\n'));
    let later_starts = (0..bytes.len())
        .filter(|&i| ends_line(i))
        .map(|i| i as u32 + 1);
    std::iter::once(0).chain(later_starts).collect()
}

/// The lines of a text without their line ends, which are those of [`line_starts`]. The last line
/// may be empty.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.split("\r\n").flat_map(|part| part.split(['\n', '\r']))
}

/// Where files come from: the disk, or memory for editors and tests.
pub trait Files: Send + Sync {
    /// The whole file, unless it is longer than `limit` bytes.
    fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, FileError>;

    /// The canonical path: one spelling for all the paths that lead to the same file.
    fn identity(&self, path: &Path) -> PathBuf;
}

/// The files on disk.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, FileError> {
        // Asked before opening, because opening a pipe waits for a writer.
        let metadata = fs::metadata(path)?;
        if metadata.is_dir() {
            return Err(FileError::Folder);
        }
        if !metadata.is_file() {
            return Err(FileError::Device);
        }
        let mut bytes = Vec::new();
        if metadata.len() <= limit {
            bytes.reserve_exact(metadata.len() as usize);
            fs::File::open(path)?
                .take(limit + 1)
                .read_to_end(&mut bytes)?;
        }
        if metadata.len().max(bytes.len() as u64) > limit {
            return Err(FileError::TooLarge { limit });
        }
        Ok(bytes)
    }

    fn identity(&self, path: &Path) -> PathBuf {
        fs::canonicalize(path).unwrap_or_else(|_| normalize_lexically(path))
    }
}

/// Files held in memory.
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles {
    files: HashMap<PathBuf, Vec<u8>>,
}

impl MemoryFiles {
    /// Adds a file, or replaces the one at that path.
    pub fn with(mut self, path: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) -> MemoryFiles {
        self.files
            .insert(normalize_lexically(path.as_ref()), bytes.into());
        self
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &Path, limit: u64) -> Result<Vec<u8>, FileError> {
        match self.files.get(&normalize_lexically(path)) {
            None => Err(FileError::Missing),
            Some(bytes) if bytes.len() as u64 > limit => Err(FileError::TooLarge { limit }),
            Some(bytes) => Ok(bytes.clone()),
        }
    }

    fn identity(&self, path: &Path) -> PathBuf {
        normalize_lexically(path)
    }
}

/// Whether a path ends in `.flow` or `.scene`, in any letter case.
pub fn is_model(path: &Path) -> bool {
    path.extension().is_some_and(|extension| {
        extension.eq_ignore_ascii_case("flow") || extension.eq_ignore_ascii_case("scene")
    })
}

/// The path with its `.` and `..` resolved as text, without asking the file system.
fn normalize_lexically(path: &Path) -> PathBuf {
    let mut normalized = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normalized.file_name().is_some() => {
                normalized.pop();
            }
            other => normalized.push(other),
        }
    }
    normalized
}

/// The text of a file in `encoding`, or in the encoding that its byte order mark names. The mark is
/// dropped.
pub fn decode(bytes: &[u8], encoding: &'static Encoding) -> Result<String, FileError> {
    let (text, encoding, malformed) = encoding.decode(bytes);
    if let Some(nul) = text.find('\0') {
        return Err(FileError::Binary {
            line: line_starts(&text[..nul]).len(),
        });
    }
    if malformed {
        let valid_prefix = text
            .split(char::REPLACEMENT_CHARACTER)
            .next()
            .unwrap_or_default();
        return Err(FileError::Encoding {
            encoding: encoding.name(),
            line: line_starts(valid_prefix).len(),
        });
    }
    Ok(text.into_owned())
}

/// The error "cannot read `path`", with its cause and what to try.
pub fn unreadable(path: &Path, cause: &FileError) -> Diagnostic {
    let diagnostic = Diagnostic::error(
        Code::File,
        format!("cannot read `{}`: {cause}", path.display()),
    );
    Diagnostic {
        help: cause.help().map(str::to_owned),
        ..diagnostic
    }
}

/// Why a file gave no text. It prints as a clause that can follow "cannot read `path`: ".
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileError {
    Missing,
    Folder,
    /// The path names a device, a pipe or a socket.
    Device,
    /// The file has more than `limit` bytes.
    TooLarge {
        limit: u64,
    },
    /// The text has a NUL byte on this line, counted from 1.
    Binary {
        line: usize,
    },
    RichText,
    /// This line, counted from 1, is the first that is not valid in the encoding.
    Encoding {
        encoding: &'static str,
        line: usize,
    },
    /// Any other failure, in the operating system's words.
    System(String),
}

impl FileError {
    /// Advice on what to try.
    pub fn help(&self) -> Option<&'static str> {
        match self {
            FileError::Missing => Some("check the spelling and the folder"),
            FileError::Folder => Some("name a file inside it"),
            FileError::Device => Some("save the text in a file, and name that"),
            FileError::TooLarge { .. } => Some("split it into smaller files"),
            FileError::Binary { .. } | FileError::RichText => {
                Some("save it as plain text, in UTF-8 or in UTF-16 with a byte order mark")
            }
            FileError::Encoding { .. } => Some("save it as UTF-8"),
            FileError::System(_) => None,
        }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            FileError::Missing => f.write_str("there is no such file"),
            FileError::Folder => f.write_str("it is a folder"),
            FileError::Device => f.write_str("it is a device or a pipe, not a file"),
            FileError::TooLarge { limit } => {
                write!(f, "it is larger than the limit of {} MiB", limit >> 20)
            }
            FileError::Binary { line } => write!(
                f,
                "it is a binary file, not text: line {line} has a NUL byte"
            ),
            FileError::RichText => f.write_str("it is rich text (RTF)"),
            FileError::Encoding { encoding, line } => {
                write!(f, "line {line} is not valid {encoding}")
            }
            FileError::System(cause) => f.write_str(cause),
        }
    }
}

impl std::error::Error for FileError {}

impl From<io::Error> for FileError {
    fn from(error: io::Error) -> FileError {
        match error.kind() {
            io::ErrorKind::NotFound => FileError::Missing,
            _ => FileError::System(error.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_every_line_end_and_both_kinds_of_column() {
        let mut sources = Sources::default();
        let text = "a\r\nb\rc\né📦x";
        let file = sources.add("model.flow", text);
        let position = sources.position(file, text.len() as u32 - 1);
        assert_eq!(
            position,
            Position {
                line: 3,
                column: 2,
                utf16_column: 3
            }
        );
    }

    #[test]
    fn text_is_utf8_or_marked_utf16() {
        assert_eq!(decode(b"\xef\xbb\xbf\xc3\xa4", UTF_8).as_deref(), Ok("ä"));
        assert_eq!(decode(b"\xff\xfe\xe4\x00", UTF_8).as_deref(), Ok("ä"));
        assert_eq!(
            decode(b"a\n\xe4", UTF_8),
            Err(FileError::Encoding {
                encoding: "UTF-8",
                line: 2
            })
        );
        assert_eq!(
            decode(b"a\r\nb\0", UTF_8),
            Err(FileError::Binary { line: 2 })
        );
    }

    #[test]
    fn the_disk_refuses_what_is_missing_a_folder_or_too_large() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model.flow");
        assert_eq!(Disk.read(&path, 4), Err(FileError::Missing));
        assert_eq!(Disk.read(folder.path(), 4), Err(FileError::Folder));
        fs::write(&path, "four").unwrap();
        assert_eq!(Disk.read(&path, 4), Ok(b"four".to_vec()));
        assert_eq!(Disk.read(&path, 3), Err(FileError::TooLarge { limit: 3 }));
    }
}

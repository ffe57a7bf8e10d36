//! The asset resolver, through which `openusd` gets the files of a stage.
//!
//! It knows each only by a number. So every byte comes through [`Files`] and is checked first, a file's kind goes by
//! its content, and no character of a path can be taken for the syntax of a package.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::mpsc;

use diorama_base::source::{FileError, Files};
use indexmap::IndexMap;
use openusd::ar::{Asset, ResolvedPath, Resolver};
use openusd::sdf::AbstractData;
use openusd::usdc::CrateData;
use zip::ZipArchive;

use super::package::{Package, resolve_entry, root_layer, unpack};
use super::{MAX_LAYER_BYTES, MAX_LAYERS, ReadError, binary, text};

/// What stands before a file's number in its identifier.
const IDENTIFIER_PREFIX: &str = "/diorama-layer/";
/// What stands after it.
const IDENTIFIER_SUFFIX: &str = ".usd";
/// The most packages that may lie inside each other.
const MAX_PACKAGE_DEPTH: usize = 8;

/// A job for the thread that holds the files. `openusd` keeps its resolver for good, so that cannot borrow them.
pub type FileRequest = Box<dyn FnOnce(&dyn Files) + Send>;

/// The files of a stage, each read when it is first needed. Clones share them.
#[derive(Clone)]
pub struct Layers {
    requests: mpsc::Sender<FileRequest>,
    /// Every file that has been named. Its index here is its number, and the stage's own file is 0.
    known: Rc<RefCell<IndexMap<Location, Layer>>>,
    /// The layers that are no part of the composition, by their identifiers.
    clips: Rc<RefCell<HashMap<String, Rc<dyn AbstractData>>>>,
}

/// A file, and the entries to open one inside the other if it is a package.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Location {
    file: PathBuf,
    entries: Vec<String>,
}

/// What is known of one file.
struct Layer {
    /// The file's path as the model or the stage spells it.
    written: PathBuf,
    /// What it holds, or why it cannot be read, once that has been tried.
    content: Option<Result<Content, ReadError>>,
    /// Whether the stage can do without it.
    is_optional: bool,
}

/// The checked content of a file.
#[derive(Clone)]
enum Content {
    Text(Rc<str>),
    Binary(Rc<[u8]>),
    Package(Package),
}

impl Layers {
    pub fn new(requests: mpsc::Sender<FileRequest>) -> Layers {
        Layers {
            requests,
            known: Rc::default(),
            clips: Rc::default(),
        }
    }

    /// The name by which `openusd` knows the file at `path`.
    pub fn identifier(&self, path: &Path) -> String {
        identifier(self.file(path.to_owned()))
    }

    /// The identifier of the file that `asset` names in the layer with the identifier `from`.
    pub fn identifier_in(&self, asset: &str, from: &str) -> String {
        self.create_identifier(asset, Some(&ResolvedPath::new(from)))
    }

    /// Whether there is such a file. It is no error in the stage if there is none.
    pub fn exists(&self, identifier: &str) -> bool {
        let Some(index) = index_of(identifier) else {
            return false;
        };
        self.content(index);
        let is_missing = self.known.borrow().get_index(index).is_some_and(
            |(_, layer)| matches!(&layer.content, Some(Err(error)) if error.is_missing_file),
        );
        if is_missing {
            self.excuse(identifier);
        }
        !is_missing
    }

    /// Keeps a file that cannot be read from being an error in the stage.
    pub fn excuse(&self, identifier: &str) {
        let mut known = self.known.borrow_mut();
        if let Some((_, layer)) = index_of(identifier).and_then(|index| known.get_index_mut(index))
        {
            layer.is_optional = true;
        }
    }

    /// What a clip or a manifest holds. It is parsed once.
    pub fn data(&self, identifier: &str) -> Result<Rc<dyn AbstractData>, ReadError> {
        if let Some(data) = self.clips.borrow().get(identifier) {
            return Ok(data.clone());
        }
        let content = self
            .resolve(identifier)
            .and_then(|path| self.content(index_of(path.to_str()?)?));
        let data: Option<Rc<dyn AbstractData>> = match content {
            Some(Content::Text(text)) => openusd::usda::parse(&text)
                .ok()
                .map(|data| Rc::new(data) as _),
            Some(Content::Binary(bytes)) => CrateData::open(Cursor::new(bytes.to_vec()), true)
                .ok()
                .map(|data| Rc::new(data) as _),
            Some(Content::Package(_)) | None => None,
        };
        let unread = || {
            ReadError::new(format!(
                "it needs the clip `{identifier}`, which cannot be read"
            ))
        };
        let data = data.ok_or_else(|| self.read_or_syntax_error().unwrap_or_else(unread))?;
        self.clips
            .borrow_mut()
            .insert(identifier.to_owned(), data.clone());
        Ok(data)
    }

    /// `message`, with the files' names in the place of their numbers.
    pub fn with_names(&self, message: &str) -> String {
        let mut pieces = message.split(IDENTIFIER_PREFIX);
        let mut named = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            if let Some((number, rest)) = piece.split_once(IDENTIFIER_SUFFIX)
                && let Ok(index) = number.parse()
            {
                named.push_str(&self.name(index));
                named.push_str(rest);
            } else {
                named.push_str(IDENTIFIER_PREFIX);
                named.push_str(piece);
            }
        }
        named
    }

    /// What is wrong with the first file that could not be read or parsed. To find out, it parses every text again.
    pub fn read_or_syntax_error(&self) -> Option<ReadError> {
        self.read_error().or_else(|| {
            self.first_error(|content| {
                if let Ok(Content::Text(text)) = content {
                    text::syntax_error(text)
                } else {
                    None
                }
            })
        })
    }

    /// What is wrong with the first file that could not be read.
    pub fn read_error(&self) -> Option<ReadError> {
        self.first_error(|content| content.as_ref().err().cloned())
    }

    /// The first error that `judge` finds in a file that the stage needs.
    fn first_error(
        &self,
        judge: impl Fn(&Result<Content, ReadError>) -> Option<ReadError>,
    ) -> Option<ReadError> {
        let known = self.known.borrow();
        let mut layers = known
            .values()
            .enumerate()
            .filter(|(_, layer)| !layer.is_optional);
        let (index, error) =
            layers.find_map(|(index, layer)| Some((index, judge(layer.content.as_ref()?)?)))?;
        Some(if index == 0 {
            error
        } else {
            error.within(&format!("it needs `{}`", self.name(index)))
        })
    }

    /// A file's name for a message, such as `kit.usdz[parts/ball.usda]`.
    fn name(&self, index: usize) -> String {
        let known = self.known.borrow();
        let Some((location, layer)) = known.get_index(index) else {
            return String::new();
        };
        let mut name = layer.written.display().to_string();
        for entry in &location.entries {
            name = format!("{name}[{entry}]");
        }
        name
    }

    /// Runs a request on the thread that holds the files, and waits for its answer.
    fn ask<T: Send + 'static>(
        &self,
        request: impl FnOnce(&dyn Files) -> T + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = mpsc::channel();
        self.requests
            .send(Box::new(move |files| drop(reply.send(request(files)))))
            .ok()?;
        answer.recv().ok()
    }

    /// The number of the file at a path. Two spellings of one file get the same.
    fn file(&self, written: PathBuf) -> usize {
        let path = written.clone();
        let file = self
            .ask(move |files| files.identity(&path))
            .unwrap_or_default();
        self.add(
            Location {
                file,
                entries: Vec::new(),
            },
            written,
        )
    }

    /// The number of the file at a location, which is noted if it is new.
    fn add(&self, location: Location, written: PathBuf) -> usize {
        let mut known = self.known.borrow_mut();
        let entry = known.entry(location);
        let index = entry.index();
        entry.or_insert(Layer {
            written,
            content: None,
            is_optional: false,
        });
        index
    }

    /// The location of a file, and its path as it was written.
    fn location(&self, index: usize) -> Option<(Location, PathBuf)> {
        self.known
            .borrow()
            .get_index(index)
            .map(|(location, layer)| (location.clone(), layer.written.clone()))
    }

    /// The number of an entry in a package.
    fn entry(&self, package: usize, name: &str) -> Option<usize> {
        let (mut location, written) = self.location(package)?;
        location.entries.push(name.to_owned());
        Some(self.add(location, written))
    }

    /// The number of the file that `asset` names in the layer `from`.
    fn named(&self, asset: &str, from: usize) -> Option<usize> {
        if let Some((package, entry)) = asset
            .strip_suffix(']')
            .and_then(|open| open.rsplit_once('['))
        {
            return self.entry(self.named(package, from)?, entry);
        }
        // The arguments for a file's reader may follow its name.
        let asset = asset
            .split_once(":SDF_FORMAT_ARGS:")
            .map_or(asset, |(name, _)| name);
        let asset = asset.replace('\\', "/");
        let (mut location, written) = self.location(from)?;
        match location.entries.last_mut() {
            Some(entry) if Path::new(&asset).is_relative() => {
                *entry = resolve_entry(entry, &asset);
                Some(self.add(location, written))
            }
            _ => {
                let folder = written.with_file_name("");
                Some(self.file(folder.join(asset.trim_start_matches("./"))))
            }
        }
    }

    /// The content of a file, which is read and checked only once.
    fn content(&self, index: usize) -> Option<Content> {
        if let Some(content) = &self.known.borrow().get_index(index)?.1.content {
            return content.clone().ok();
        }
        let content = self.bytes(index)?.and_then(Content::of);
        self.known.borrow_mut().get_index_mut(index)?.1.content = Some(content.clone());
        content.ok()
    }

    /// Reads a file, or unpacks it from its package.
    fn bytes(&self, index: usize) -> Option<Result<Vec<u8>, ReadError>> {
        let (mut location, written) = self.location(index)?;
        if index >= MAX_LAYERS {
            return Some(Err(ReadError::new(format!(
                "a stage may be made of at most {MAX_LAYERS} files"
            ))));
        }
        let Some(entry) = location.entries.pop() else {
            return self.ask(move |files| {
                files
                    .read(&written, MAX_LAYER_BYTES)
                    .map_err(ReadError::from)
            });
        };
        if location.entries.len() >= MAX_PACKAGE_DEPTH {
            return Some(Err(ReadError::new(format!(
                "packages may lie at most {MAX_PACKAGE_DEPTH} deep in each other"
            ))));
        }
        Some(match self.content(self.add(location, written))? {
            Content::Package(mut package) => unpack(&mut package, &entry),
            _ => Err(FileError::Missing.into()),
        })
    }
}

impl Content {
    /// Tells the kind of a file by its first bytes, and checks it.
    fn of(bytes: Vec<u8>) -> Result<Content, ReadError> {
        if bytes.starts_with(openusd::usdc::MAGIC) {
            binary::check(&bytes)?;
            Ok(Content::Binary(bytes.into()))
        } else if bytes.starts_with(b"PK") {
            let package =
                ZipArchive::new(Cursor::new(bytes.into())).map_err(|_| ReadError::damaged())?;
            match root_layer(&package) {
                Some(_) => Ok(Content::Package(package)),
                None => Err(ReadError::new("it is a zip file with no USD file in it")),
            }
        } else {
            Ok(Content::Text(text::checked(&bytes)?.into()))
        }
    }
}

impl Resolver for Layers {
    fn create_identifier(&self, asset: &str, anchor: Option<&ResolvedPath>) -> String {
        if asset.is_empty() || index_of(asset).is_some() {
            return asset.to_owned();
        }
        let from = anchor
            .and_then(|anchor| index_of(anchor.to_str()?))
            .unwrap_or(0);
        self.named(asset, from).map(identifier).unwrap_or_default()
    }

    fn resolve(&self, name: &str) -> Option<ResolvedPath> {
        let mut index = index_of(name)?;
        while let Content::Package(package) = self.content(index)? {
            index = self.entry(index, root_layer(&package)?)?;
        }
        Some(ResolvedPath::new(identifier(index)))
    }

    fn resolve_for_new_asset(&self, _: &str) -> Option<ResolvedPath> {
        None
    }

    fn open_asset(&self, path: &ResolvedPath) -> io::Result<Box<dyn Asset>> {
        match path
            .to_str()
            .and_then(index_of)
            .and_then(|index| self.content(index))
        {
            Some(Content::Text(text)) => Ok(Box::new(Cursor::new(text.as_bytes().to_vec()))),
            Some(Content::Binary(bytes)) => Ok(Box::new(Cursor::new(bytes.to_vec()))),
            Some(Content::Package(_)) | None => Err(io::ErrorKind::NotFound.into()),
        }
    }
}

fn identifier(index: usize) -> String {
    format!("{IDENTIFIER_PREFIX}{index}{IDENTIFIER_SUFFIX}")
}

/// The number of the file with this identifier.
fn index_of(identifier: &str) -> Option<usize> {
    identifier
        .strip_prefix(IDENTIFIER_PREFIX)?
        .strip_suffix(IDENTIFIER_SUFFIX)?
        .parse()
        .ok()
}

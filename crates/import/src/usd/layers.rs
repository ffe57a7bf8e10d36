//! The files of a stage, as `openusd` gets to see them.
//!
//! It knows each only by a number. So every byte comes through [`Files`] and is checked first, a file's kind goes by
//! its content, and no character of a path can be taken for the syntax of a package.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::mpsc;

use diorama_base::source::{FileError, Files};
use indexmap::IndexMap;
use openusd::ar::{Asset, ResolvedPath, Resolver};
use openusd::sdf::AbstractData;
use openusd::usdc::CrateData;
use zip::ZipArchive;

use super::{Fault, MAX_LAYER_BYTES, MAX_LAYERS, binary, text};

const PREFIX: &str = "/diorama-layer/";
const SUFFIX: &str = ".usd";
const MAX_PACKAGE_DEPTH: usize = 8;

/// A job for the thread that holds the files. `openusd` keeps its resolver for good, so that cannot borrow them.
pub type Errand = Box<dyn FnOnce(&dyn Files) + Send>;

#[derive(Clone)]
pub struct Layers {
    errands: mpsc::Sender<Errand>,
    known: Rc<RefCell<IndexMap<Place, Layer>>>,
    /// The layers that are no part of the composition, by their identifiers.
    clips: Rc<RefCell<HashMap<String, Rc<dyn AbstractData>>>>,
}

/// A file, and the entries to open one inside the other if it is a package.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Place {
    file: PathBuf,
    entries: Vec<String>,
}

struct Layer {
    /// The file's path as the model or the stage spells it.
    written: PathBuf,
    content: Option<Result<Content, Fault>>,
    /// Whether the stage can do without it.
    is_optional: bool,
}

#[derive(Clone)]
enum Content {
    Text(Rc<str>),
    Binary(Rc<[u8]>),
    Package(ZipArchive<Cursor<Rc<[u8]>>>),
}

impl Layers {
    pub fn new(errands: mpsc::Sender<Errand>) -> Layers {
        Layers {
            errands,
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

    /// Whether there is such a file. It is no fault of the stage if there is none.
    pub fn exists(&self, identifier: &str) -> bool {
        let Some(index) = index_of(identifier) else {
            return false;
        };
        self.content(index);
        let missing = FileError::Missing.to_string();
        let is_missing =
            |layer: &Layer| matches!(&layer.content, Some(Err(fault)) if fault.reason == missing);
        if self
            .known
            .borrow()
            .get_index(index)
            .is_some_and(|(_, layer)| is_missing(layer))
        {
            self.excuse(identifier);
            return false;
        }
        true
    }

    /// Keeps a file that cannot be read from being a fault of the stage.
    pub fn excuse(&self, identifier: &str) {
        let mut known = self.known.borrow_mut();
        if let Some((_, layer)) = index_of(identifier).and_then(|index| known.get_index_mut(index))
        {
            layer.is_optional = true;
        }
    }

    /// What a clip or a manifest holds. It is parsed once.
    pub fn data(&self, identifier: &str) -> Result<Rc<dyn AbstractData>, Fault> {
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
            Fault::new(format!(
                "it needs the clip `{identifier}`, which cannot be read"
            ))
        };
        let data = data.ok_or_else(|| self.fault().unwrap_or_else(unread))?;
        self.clips
            .borrow_mut()
            .insert(identifier.to_owned(), data.clone());
        Ok(data)
    }

    /// `message`, with the files' names in the place of their numbers.
    pub fn with_names(&self, message: &str) -> String {
        let mut pieces = message.split(PREFIX);
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |named, piece| {
            match piece
                .split_once(SUFFIX)
                .map(|(number, rest)| (number.parse(), rest))
            {
                Some((Ok(index), rest)) => named + &self.name(index) + rest,
                _ => named + PREFIX + piece,
            }
        })
    }

    /// What is wrong with the first file that could not be read or parsed. To find out, it parses every text again.
    pub fn fault(&self) -> Option<Fault> {
        self.unread().or_else(|| {
            self.first_fault(|content| {
                if let Ok(Content::Text(text)) = content {
                    text::syntax_fault(text)
                } else {
                    None
                }
            })
        })
    }

    /// What is wrong with the first file that could not be read.
    pub fn unread(&self) -> Option<Fault> {
        self.first_fault(|content| content.as_ref().err().cloned())
    }

    fn first_fault(
        &self,
        judge: impl Fn(&Result<Content, Fault>) -> Option<Fault>,
    ) -> Option<Fault> {
        let known = self.known.borrow();
        let mut layers = known
            .values()
            .enumerate()
            .filter(|(_, layer)| !layer.is_optional);
        let (index, fault) =
            layers.find_map(|(index, layer)| Some((index, judge(layer.content.as_ref()?)?)))?;
        Some(if index == 0 {
            fault
        } else {
            fault.within(&format!("it needs `{}`", self.name(index)))
        })
    }

    fn name(&self, index: usize) -> String {
        let known = self.known.borrow();
        let Some((place, layer)) = known.get_index(index) else {
            return String::new();
        };
        place
            .entries
            .iter()
            .fold(layer.written.display().to_string(), |name, entry| {
                format!("{name}[{entry}]")
            })
    }

    fn ask<T: Send + 'static>(
        &self,
        errand: impl FnOnce(&dyn Files) -> T + Send + 'static,
    ) -> Option<T> {
        let (reply, answer) = mpsc::channel();
        self.errands
            .send(Box::new(move |files| drop(reply.send(errand(files)))))
            .ok()?;
        answer.recv().ok()
    }

    fn file(&self, written: PathBuf) -> usize {
        let path = written.clone();
        let file = self
            .ask(move |files| files.identity(&path))
            .unwrap_or_default();
        self.add(
            Place {
                file,
                entries: Vec::new(),
            },
            written,
        )
    }

    fn add(&self, place: Place, written: PathBuf) -> usize {
        let mut known = self.known.borrow_mut();
        let entry = known.entry(place);
        let index = entry.index();
        entry.or_insert(Layer {
            written,
            content: None,
            is_optional: false,
        });
        index
    }

    fn place(&self, index: usize) -> Option<(Place, PathBuf)> {
        self.known
            .borrow()
            .get_index(index)
            .map(|(place, layer)| (place.clone(), layer.written.clone()))
    }

    fn entry(&self, package: usize, name: &str) -> Option<usize> {
        let (mut place, written) = self.place(package)?;
        place.entries.push(name.to_owned());
        Some(self.add(place, written))
    }

    /// The file that `asset` names in the layer `from`.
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
        let (mut place, written) = self.place(from)?;
        match place.entries.last_mut() {
            Some(entry) if Path::new(&asset).is_relative() => {
                *entry = beside(entry, &asset);
                Some(self.add(place, written))
            }
            _ => Some(
                self.file(
                    written
                        .with_file_name("")
                        .join(asset.trim_start_matches("./")),
                ),
            ),
        }
    }

    fn content(&self, index: usize) -> Option<Content> {
        if let Some(content) = &self.known.borrow().get_index(index)?.1.content {
            return content.clone().ok();
        }
        let content = self.bytes(index)?.and_then(Content::of);
        self.known.borrow_mut().get_index_mut(index)?.1.content = Some(content.clone());
        content.ok()
    }

    fn bytes(&self, index: usize) -> Option<Result<Vec<u8>, Fault>> {
        let (mut place, written) = self.place(index)?;
        if index >= MAX_LAYERS {
            return Some(Err(Fault::new(format!(
                "a stage may be made of at most {MAX_LAYERS} files"
            ))));
        }
        let Some(entry) = place.entries.pop() else {
            return self
                .ask(move |files| files.read(&written, MAX_LAYER_BYTES).map_err(Fault::from));
        };
        if place.entries.len() >= MAX_PACKAGE_DEPTH {
            return Some(Err(Fault::new(format!(
                "packages may lie at most {MAX_PACKAGE_DEPTH} deep in each other"
            ))));
        }
        Some(match self.content(self.add(place, written))? {
            Content::Package(mut package) => unpacked(&mut package, &entry),
            _ => Err(FileError::Missing.into()),
        })
    }
}

impl Content {
    fn of(bytes: Vec<u8>) -> Result<Content, Fault> {
        if bytes.starts_with(openusd::usdc::MAGIC) {
            binary::check(&bytes)?;
            Ok(Content::Binary(bytes.into()))
        } else if bytes.starts_with(b"PK") {
            let package =
                ZipArchive::new(Cursor::new(bytes.into())).map_err(|_| Fault::damaged())?;
            match root_layer(&package) {
                Some(_) => Ok(Content::Package(package)),
                None => Err(Fault::new("it is a zip file with no USD file in it")),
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
    format!("{PREFIX}{index}{SUFFIX}")
}

fn index_of(identifier: &str) -> Option<usize> {
    identifier
        .strip_prefix(PREFIX)?
        .strip_suffix(SUFFIX)?
        .parse()
        .ok()
}

/// The first USD file of a package. Zipping a folder by hand can put other entries before it.
fn root_layer(package: &ZipArchive<Cursor<Rc<[u8]>>>) -> Option<&str> {
    let is_layer = |name: &str| {
        [".usd", ".usda", ".usdc", ".usdz"]
            .iter()
            .any(|ending| name.ends_with(ending))
    };
    package
        .file_names()
        .find(|name| is_layer(&name.to_lowercase()) && !name.starts_with("__MACOSX/"))
}

fn unpacked(package: &mut ZipArchive<Cursor<Rc<[u8]>>>, name: &str) -> Result<Vec<u8>, Fault> {
    let index = package.index_for_name(name).ok_or(FileError::Missing)?;
    let entry = package
        .by_index(index)
        .map_err(|error| Fault::new(error.to_string()))?;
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
        _ => Err(Fault::damaged()),
    }
}

/// The entry of a package that `relative` names in the entry `from`.
fn beside(from: &str, relative: &str) -> String {
    let mut parts: Vec<&str> = from.split('/').collect();
    parts.pop();
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    parts.join("/")
}

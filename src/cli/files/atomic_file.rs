//! Writes a file whole or not at all, and leaves it the same file: with its owner, mode and links.
//!
//! The content goes into a temporary file first. That is renamed to the target, which no crash can
//! cut in half. Where a new file cannot stand for the old one, the finished content is copied into
//! the old one instead.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use diorama_base::diagnostic::{Code, Diagnostic};
use tempfile::TempPath;

/// The start of the name of a temporary file.
const PREFIX: &str = ".diorama-";

/// A file being written. It takes its place, whole, at [`AtomicFile::commit`], and vanishes if it
/// is dropped before.
pub struct AtomicFile {
    /// The path as the user wrote it, for messages.
    name: PathBuf,
    file: File,
    delivery: Delivery,
}

/// How the content gets to its place.
enum Delivery {
    /// The target is a device or a pipe, and is written directly.
    Direct,
    /// There is no such file yet.
    Create {
        temporary: TempPath,
        target: PathBuf,
    },
    /// The temporary file has the owner and mode of the old one.
    Replace {
        temporary: TempPath,
        target: PathBuf,
        old: File,
    },
    /// The old file has other names, an owner whom we cannot give a file, or a folder that takes no
    /// new one.
    Overwrite { temporary: TempPath, old: File },
}

impl AtomicFile {
    pub fn new(path: &Path) -> Result<AtomicFile, Diagnostic> {
        let (file, delivery) = open(path).map_err(|error| unwritable(path, &error))?;
        Ok(AtomicFile {
            name: path.to_owned(),
            file,
            delivery,
        })
    }

    /// Puts the file in its place, given how writing it went.
    pub fn commit(self, written: io::Result<()>) -> Result<(), Diagnostic> {
        let AtomicFile {
            name,
            file,
            delivery,
        } = self;
        let failure = |error: io::Error| unwritable(&name, &error);
        match written {
            // The reader of a pipe has seen enough.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(()),
            written => written.map_err(failure)?,
        }
        match delivery {
            Delivery::Direct => Ok(()),
            Delivery::Create { temporary, target } => {
                drop(file);
                temporary
                    .persist(target)
                    .map_err(|refusal| failure(refusal.error))
            }
            Delivery::Replace {
                temporary,
                target,
                old,
            } => {
                // Some file systems report a full disk only now.
                file.sync_all().map_err(failure)?;
                match temporary.persist(target) {
                    Ok(()) => Ok(()),
                    // A file that is mounted by itself, as into a container, cannot be renamed
                    // over.
                    Err(refusal) => overwrite(&name, &old, &file, refusal.path),
                }
            }
            Delivery::Overwrite { temporary, old } => overwrite(&name, &old, &file, temporary),
        }
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// The file that a write to `path` reaches, through any symbolic links. It need not exist.
pub fn target_of(path: &Path) -> io::Result<PathBuf> {
    // As many as Linux follows.
    const MAX_LINKS: usize = 40;
    let mut path = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(io::ErrorKind::IsADirectory.into());
        };
        let folder = fs::canonicalize(folder)?;
        match fs::read_link(&path) {
            Ok(link) => path = folder.join(link),
            Err(_) => return Ok(folder.join(name)),
        }
    }
    Err(io::Error::other("its symbolic links go round in a circle"))
}

/// Opens the file that the content goes into first, and chooses how it will get to `path`.
fn open(path: &Path) -> io::Result<(File, Delivery)> {
    let existing = fs::metadata(path).ok();
    let names_folder = path
        .as_os_str()
        .to_string_lossy()
        .ends_with(std::path::is_separator);
    let is_special = existing
        .as_ref()
        .is_some_and(|metadata| !metadata.is_file());
    if names_folder || is_special {
        return Ok((File::create(path)?, Delivery::Direct));
    }
    let target = target_of(path)?;
    let folder = target.parent().unwrap_or(&target);
    let mut builder = tempfile::Builder::new();
    builder.prefix(PREFIX);
    let Some(metadata) = existing else {
        // Made so, it gets the mode of any new file, and not the private one of a temporary file.
        let (file, temporary) = builder
            .make_in(folder, |name| File::create_new(name))?
            .into_parts();
        return Ok((file, Delivery::Create { temporary, target }));
    };
    // This refuses a write-protected file, which a rename would replace.
    let old = File::options().write(true).open(&target)?;
    let Ok(beside) = builder.tempfile_in(folder) else {
        let (file, temporary) = builder.tempfile()?.into_parts();
        return Ok((file, Delivery::Overwrite { temporary, old }));
    };
    let (file, temporary) = beside.into_parts();
    if has_other_names(&metadata) || copy_identity(&old, &metadata, &file).is_err() {
        return Ok((file, Delivery::Overwrite { temporary, old }));
    }
    Ok((
        file,
        Delivery::Replace {
            temporary,
            target,
            old,
        },
    ))
}

/// Whether the file has other hard links, which a rename would leave with the old content.
#[cfg(unix)]
fn has_other_names(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(metadata) > 1
}

/// Here the standard library tells neither links nor owners, so the old file always stays.
#[cfg(not(unix))]
fn has_other_names(_: &Metadata) -> bool {
    true
}

/// Gives `new` the owner, group and mode of `old`.
fn copy_identity(
    #[allow(unused_variables)] old: &File,
    metadata: &Metadata,
    new: &File,
) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let own = new.metadata()?;
        if (own.uid(), own.gid()) != (metadata.uid(), metadata.gid()) {
            fchown(new, Some(metadata.uid()), Some(metadata.gid()))?;
        }
    }
    #[cfg(target_os = "linux")]
    copy_extended_attributes(old, new)?;
    // Last, since a change of owner clears bits of the mode.
    new.set_permissions(metadata.permissions())
}

/// Copies the extended attributes, which hold a file's access control list. Without that, its mode
/// would give the whole group what one user had.
#[cfg(target_os = "linux")]
fn copy_extended_attributes(old: &File, new: &File) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fsetxattr};
    // The kernel's limit, for a value and for the list of names.
    const MAX_BYTES: usize = 1 << 16;
    let mut names = vec![0; MAX_BYTES];
    let length = match flistxattr(old, &mut names[..]) {
        Err(rustix::io::Errno::NOTSUP) => return Ok(()),
        length => length?,
    };
    let mut value = vec![0; MAX_BYTES];
    for name in names[..length]
        .split(|byte| *byte == 0)
        .filter(|name| !name.is_empty())
    {
        let length = fgetxattr(old, name, &mut value[..])?;
        fsetxattr(new, name, &value[..length], XattrFlags::empty())?;
    }
    Ok(())
}

/// Copies `new`, the open file at `temporary`, into `old`.
fn overwrite(name: &Path, old: &File, new: &File, temporary: TempPath) -> Result<(), Diagnostic> {
    let failure = |error: io::Error| unwritable(name, &error);
    let old_length = old.metadata().map_err(failure)?.len();
    let new_length = new.metadata().map_err(failure)?.len();
    // What needs more room goes first. So a full disk stops the copy while it can still be taken
    // back.
    if let Err(error) = copy_part(new, old, old_length, new_length) {
        old.set_len(old_length).map_err(failure)?;
        return Err(failure(error));
    }
    let copied = copy_part(new, old, 0, old_length.min(new_length))
        .and_then(|()| old.set_len(new_length))
        .and_then(|()| old.sync_all());
    let Err(error) = copied else { return Ok(()) };
    let mut diagnostic = failure(error);
    if let Ok(kept) = temporary.keep() {
        let kept = kept.display();
        diagnostic = diagnostic.help(format!(
            "it may be damaged; the whole content is in `{kept}`"
        ));
    }
    Err(diagnostic)
}

/// Copies the bytes from `start` to `end` to the same offsets in another file.
fn copy_part(mut from: &File, mut to: &File, start: u64, end: u64) -> io::Result<()> {
    from.seek(SeekFrom::Start(start))?;
    to.seek(SeekFrom::Start(start))?;
    io::copy(&mut from.take(end.saturating_sub(start)), &mut to).map(|_| ())
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    let cause = match error.kind() {
        io::ErrorKind::NotFound => "there is no such folder".to_owned(),
        kind @ (io::ErrorKind::IsADirectory | io::ErrorKind::PermissionDenied) => kind.to_string(),
        _ => error.to_string(),
    };
    Diagnostic::error(
        Code::File,
        format!("cannot write `{}`: {cause}", path.display()),
    )
}

//! Files with a temporary name. Their maker locks them, or on Windows just keeps them open. Any
//! other is the leftover of a run that was killed, and may hold keys or plaintext.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::TempPath;

#[cfg(windows)]
use super::readers::Readers;
use crate::input::Input;
use crate::signals;

const PREFIX: &str = ".wbc-";
const RANDOM_LEN: usize = 6;
const SUFFIX: &str = ".tmp";

/// A new and empty file.
#[cfg(unix)]
pub(super) fn create(folder: &Path, mode: u32) -> io::Result<(File, TempPath)> {
    // Opening it ourselves keeps the temporary name out of error messages.
    let mut options = File::options();
    options.write(true).create_new(true);
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
    under_fresh_name(folder, |name| {
        let file = options.open(name)?;
        claim(&file);
        // Until it was locked, another run could take it for a leftover. This error draws a new name.
        (fs::exists(name)?.then_some(file)).ok_or(io::ErrorKind::AlreadyExists.into())
    })
}

/// A new and empty file beside `target`, which already has the access list that it will keep.
#[cfg(windows)]
pub(super) fn create(
    folder: &Path,
    target: &Path,
    readers: Readers,
) -> io::Result<(File, TempPath)> {
    use wbc_device::private_file;

    under_fresh_name(folder, |name| match readers {
        Readers::Owner => private_file::create(name),
        Readers::Usual if !target.exists() => File::create_new(name),
        Readers::Usual | Readers::Same => private_file::create_like(name, target),
    })
}

/// Has `link` give a name to a `file` that has none.
#[cfg(unix)]
pub(super) fn name(
    file: &File,
    folder: &Path,
    link: impl FnMut(&Path) -> io::Result<()>,
) -> io::Result<TempPath> {
    claim(file);
    Ok(under_fresh_name(folder, link)?.1)
}

/// Removes what killed runs left in `folder`, unless the command reads it. What cannot be removed
/// is another user's, and no reason to fail.
pub(super) fn remove_leftovers(folder: &Path, in_use: &[&Input]) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if is_temporary(&entry.file_name()) && entry.file_type().is_ok_and(|kind| kind.is_file()) {
            let _ = remove_if_left(&entry.path(), in_use);
        }
    }
}

#[cfg(unix)]
fn remove_if_left(path: &Path, in_use: &[&Input]) -> io::Result<()> {
    let file = same_file::Handle::from_path(path)?;
    if !in_use.iter().any(|input| input.is(&file)) {
        file.as_file().try_lock_shared()?;
        fs::remove_file(path)?;
    }
    Ok(())
}

/// A lock would not do here: it stays through the rename, and would make others' reads fail.
#[cfg(windows)]
fn remove_if_left(path: &Path, _is_open: &[&Input]) -> io::Result<()> {
    super::windows::remove_unless_open(path)
}

fn is_temporary(name: &OsStr) -> bool {
    let random = (name.to_str()).and_then(|name| name.strip_prefix(PREFIX)?.strip_suffix(SUFFIX));
    random.is_some_and(|random| {
        random.len() == RANDOM_LEN && random.bytes().all(|c| c.is_ascii_alphanumeric())
    })
}

/// On a file system that has no locks, no other run gets one either, and so none removes the file.
#[cfg(unix)]
fn claim(file: &File) {
    let _ = file.lock();
}

/// Has `make` put something under a fresh name, which a drop or a signal removes.
fn under_fresh_name<T>(
    folder: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    signals::held(|| {
        let mut builder = tempfile::Builder::new();
        builder.prefix(PREFIX).rand_bytes(RANDOM_LEN).suffix(SUFFIX);
        let made = builder.make_in(folder, make)?;
        signals::remove_on_signal(made.path());
        Ok(made.into_parts())
    })
}

#[test]
fn a_file_is_a_leftover_only_once_its_maker_has_gone() {
    let folder = tempfile::tempdir().unwrap();
    #[cfg(unix)]
    let (file, name) = create(folder.path(), 0o600).unwrap();
    #[cfg(windows)]
    let (file, name) = create(folder.path(), "new".as_ref(), Readers::Owner).unwrap();
    remove_leftovers(folder.path(), &[]);
    assert!(name.exists());
    drop(file);
    remove_leftovers(folder.path(), &[]);
    assert!(!name.exists());
}

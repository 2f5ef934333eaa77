//! The one way in which a key file is replaced.

use std::fs;
use std::io::{ErrorKind, Read, Write};
use std::path::Path;

use zeroize::Zeroizing;

use super::lock::lock;
use super::place::Place;
use super::readers::Readers;
use super::staged::{Durable, IfTaken, Staged};
use crate::args::is_standard_stream;
use crate::failure::{Failure, Result};
use crate::input::Input;

/// Enough of a longer file for the library to refuse it.
const MAX_READ_LEN: usize = (64 << 10) + 1;

/// Replaces a file with what `edit` makes of it, in one step. Each of several calls at once sees
/// the result of the one before.
pub(crate) fn rewrite_key_file(
    path: &Path,
    edit: impl FnOnce(&[u8]) -> Result<Zeroizing<Vec<u8>>>,
) -> Result<()> {
    let is_file = !is_standard_stream(path)
        && match fs::metadata(path) {
            // Another rotation may be between two renames. If so, the lock waits for it.
            Err(error) if cfg!(windows) && error.kind() == ErrorKind::NotFound => true,
            found => found?.is_file(),
        };
    let Some(Place::Named(target)) = is_file.then(|| Place::of(path)).transpose()? else {
        let failure = Failure::usage("only a key in a regular file can be rotated");
        return Err(failure.advice("in a secret store, add the line of `wbc keygen -o -`"));
    };
    let advice = "rotate it on the host, or as a user who may replace it";
    let stage = || {
        Staged::create(target.clone(), Readers::Same)
            .map_err(|failure| failure.if_irreplaceable(advice))
    };
    // Staging comes first, since it says best why a file cannot be replaced.
    #[cfg(unix)]
    let (mut new, _lock) = (stage()?, lock(&target, false, || {})?);
    // There a locked file cannot be read, and staging reads the old file's access list.
    #[cfg(windows)]
    let (_lock, mut new) = {
        let mut lock_path = target.as_os_str().to_owned();
        lock_path.push(".lock");
        (lock(lock_path.as_ref(), target.exists(), || {})?, stage()?)
    };
    let file = Input::open(&target, "the key")?;
    new.remove_leftovers(&[&file]);
    // Sized at once, since growing would leave copies of the secrets behind.
    let mut old = Zeroizing::new(Vec::with_capacity(MAX_READ_LEN + 1));
    file.file()
        .take(MAX_READ_LEN as u64)
        .read_to_end(&mut old)?;
    new.write_all(&edit(&old)?)?;
    // An editor takes no lock, and what it has saved meanwhile would be lost.
    file.check_unchanged()?;
    // Some of Windows' file systems cannot replace an open file in one step.
    drop(file);
    new.commit(IfTaken::Replace, Durable::Now)
}

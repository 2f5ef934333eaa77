//! A folder's files, through Rust's standard library.

extern crate std;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
pub(super) use std::fs::File;
use std::fs::{self, DirBuilder, OpenOptions};
pub use std::io::Error as IoError;
use std::io::{ErrorKind, Result, Write};
pub(super) use std::path::Path;
use std::path::PathBuf;

#[derive(Clone, Debug)]
pub(super) struct Files(PathBuf);

impl Files {
    pub(super) fn new(path: &Path) -> Result<Self> {
        std::path::absolute(path).map(Self)
    }

    pub(super) fn make(&self) -> Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder
            .recursive(true)
            .create(&self.0)
            .map_err(named(&self.0))
    }

    pub(super) fn names(&self) -> Result<Vec<String>> {
        let entries = fs::read_dir(&self.0).map_err(named(&self.0))?;
        entries
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into()))
            .collect()
    }

    /// The file and its length, if there is one.
    pub(super) fn open(&self, name: &str) -> Result<Option<(File, u64)>> {
        let path = self.0.join(name);
        match File::open(&path).and_then(|file| Ok((file.metadata()?.len(), file))) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            opened => opened
                .map(|(len, file)| Some((file, len)))
                .map_err(named(&path)),
        }
    }

    pub(super) fn create(&self, name: &str) -> Result<File> {
        let (path, mut options) = (self.0.join(name), OpenOptions::new());
        match crate::private_file::create(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                options.read(true).write(true).truncate(true).open(&path)
            }
            made => made,
        }
        .map_err(named(&path))
    }

    pub(super) fn append(&self, mut file: &File, bytes: &[u8]) -> Result<()> {
        file.write_all(bytes).map_err(named(&self.0))
    }

    pub(super) fn sync(&self, file: &File) -> Result<()> {
        file.sync_all().map_err(named(&self.0))
    }

    /// Only Unix can sync a folder. Windows syncs a name with its file.
    pub(super) fn sync_names(&self) -> Result<()> {
        match cfg!(unix) {
            true => self.sync(&File::open(&self.0)?),
            false => Ok(()),
        }
    }

    pub(super) fn rename(&self, from: &str, to: &str) -> Result<()> {
        let path = self.0.join(to);
        fs::rename(self.0.join(from), &path).map_err(named(&path))?;
        // A state that a power cut took back would make the device look like its own clone.
        if cfg!(windows) {
            let renamed = OpenOptions::new().write(true).open(&path);
            self.sync(&renamed.map_err(named(&path))?)?;
        }
        Ok(())
    }

    pub(super) fn remove(&self, name: &str) -> Result<()> {
        let mut path = self.0.join(name);
        // A big key may be open. Some of Windows' file systems then keep its name until it is closed,
        // and refuse to open it, or to remove it again.
        if cfg!(windows) {
            let aside = self.0.join(format!("{name}.removed"));
            fs::rename(&path, &aside).map_err(named(&path))?;
            path = aside;
        }
        fs::remove_file(&path).map_err(named(&path))
    }
}

/// Rust 1.89 cannot lock a file on Android, so every Unix has the same call as a build with no `std`.
#[cfg(unix)]
pub(super) fn set_lock(file: &File, is_held: bool) -> Result<()> {
    super::flock(file, is_held).map_err(|code| IoError::from_raw_os_error(code.raw_os_error()))
}

#[cfg(not(unix))]
pub(super) fn set_lock(file: &File, is_held: bool) -> Result<()> {
    if is_held { file.lock() } else { file.unlock() }
}

fn named(path: &Path) -> impl Fn(IoError) -> IoError {
    move |error| IoError::new(error.kind(), format!("{}: {error}", path.display()))
}

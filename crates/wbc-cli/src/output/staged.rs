//! A file that gets its name in one step, once it is whole and on the disk.
//!
//! This knows nothing of what the file holds, or of what it replaces.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};

use indicatif::HumanBytes;
use tempfile::TempPath;

#[cfg(unix)]
use super::access;
use super::readers::Readers;
use super::temporary;
#[cfg(windows)]
use super::windows::{self, DeletionMark};
use crate::failure::{Context, Failure, Result, Status};
use crate::input::Input;
use crate::signals;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Durable {
    Now,
    /// After [`Staged::sync_batch`]. Until then a power cut can leave it named but damaged.
    WithBatch,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum IfTaken {
    Fail,
    Replace,
}

/// Dropping it leaves nothing behind.
pub(super) struct Staged {
    file: File,
    /// Only where the system cannot make a file with no name, which even SIGKILL would not leave.
    temporary: Option<TempPath>,
    #[cfg(windows)]
    mark: Option<DeletionMark>,
    target: PathBuf,
    #[cfg(unix)]
    readers: Readers,
    /// Bytes written since the disk was last told to start.
    unsent: usize,
}

impl Staged {
    /// `target` is absolute, and no link. What would stop the commit is reported now.
    pub(super) fn create(target: PathBuf, readers: Readers) -> Result<Self> {
        let folder = folder_of(&target);
        let old = fs::metadata(&target).ok();
        if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
            return Err(Failure::new(Status::System, "the file is read-only"));
        }
        #[cfg(unix)]
        if let Some(old) = &old {
            access::check_replaceable(&target, old, folder)?;
        }
        #[cfg(windows)]
        windows::check_replaceable(&target)?;
        signals::begin_output();
        let named = |(file, name)| (file, Some(name));
        #[cfg(unix)]
        let made = {
            let is_private = readers == Readers::Owner || old.is_some();
            match unnamed::create(folder, if is_private { 0o600 } else { 0o666 }) {
                Some(file) => Ok((file, None)),
                None => temporary::create(folder, 0o600).map(named),
            }
        };
        #[cfg(windows)]
        let made = temporary::create(folder, &target, readers).map(named);
        let (file, temporary) = match old {
            None => made?,
            Some(_) => made
                .map_err(|error| Failure::new(Status::Irreplaceable, error.to_string()))
                .context(&format!(
                    "to replace it, a new file must be made in the folder {}",
                    folder.display()
                ))?,
        };
        Ok(Self {
            file,
            #[cfg(windows)]
            mark: temporary.as_deref().map(DeletionMark::put).transpose()?,
            temporary,
            target,
            #[cfg(unix)]
            readers,
            unsent: 0,
        })
    }

    pub(super) fn target(&self) -> &Path {
        &self.target
    }

    /// Removes what killed runs left in its folder. That reads the whole folder, so call it once.
    pub(super) fn remove_leftovers(&self, in_use: &[&Input]) {
        temporary::remove_leftovers(folder_of(&self.target), in_use);
    }

    pub(super) fn check_space(&self, len: u64) -> Result<()> {
        // A file system with no limit, such as ramfs, gives zeros. Some give nothing.
        let space = fs4::statvfs(folder_of(&self.target)).ok();
        let space = space.filter(|space| space.total_space() > 0);
        match space.map(|space| space.available_space()) {
            Some(free) if free < len => {
                let (len, free) = (HumanBytes(len), HumanBytes(free));
                let cause = format!("not enough space: {len} are needed, and {free} are free");
                Err(Failure::new(Status::System, cause))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn reserve(&self, len: u64) -> io::Result<()> {
        // Not every file system can. If the disk is too full, a write will say so.
        fs4::FileExt::allocate(&self.file, len).or_else(|_| self.file.set_len(0))
    }

    /// Puts on the disk every file that was committed [`Durable::WithBatch`] beside this one.
    pub(super) fn sync_batch(&self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        rustix::fs::syncfs(&self.file)?;
        Ok(())
    }

    pub(super) fn commit(mut self, if_taken: IfTaken, durable: Durable) -> Result<()> {
        // More may have been reserved than was written, if the input shrank meanwhile.
        let written = self.file.stream_position()?;
        if self.file.metadata()?.len() > written {
            self.file.set_len(written)?;
        }
        #[cfg(unix)]
        self.open_to_readers()?;
        if durable == Durable::WithBatch {
            join_batch(&self.file)?;
            return Ok(self.take_name(if_taken)?);
        }
        sync(&self.file)?;
        self.take_name(if_taken)?;
        // A name is durable only with its folder. Where that cannot be opened, the file is next best.
        let folder = File::open(folder_of(&self.target));
        sync(folder.as_ref().unwrap_or(&self.file)).context("it may not outlast a power cut")
    }

    #[cfg(unix)]
    fn open_to_readers(&self) -> io::Result<()> {
        if let Ok(old) = fs::metadata(&self.target) {
            return access::inherit(&self.file, &self.target, &old, self.readers);
        } else if self.readers == Readers::Usual && self.temporary.is_some() {
            // An empty file shows what the umask, or the folder's default ACL, allows.
            let (sample, _name) = temporary::create(folder_of(&self.target), 0o666)?;
            let usual = sample.metadata()?.permissions();
            // FAT has one mode for all files, and refuses to change it.
            if usual != self.file.metadata()?.permissions() {
                self.file.set_permissions(usual)?;
            }
        }
        Ok(())
    }

    #[cfg(windows)]
    fn take_name(&mut self, if_taken: IfTaken) -> io::Result<()> {
        let (temporary, mark) = (self.temporary.take().zip(self.mark.take())).expect("one commit");
        match if_taken {
            IfTaken::Fail => signals::held(|| {
                mark.lift()?;
                Ok(temporary.persist_noclobber(&self.target)?)
            }),
            IfTaken::Replace => windows::replace(&temporary, mark, &self.target),
        }
    }

    #[cfg(unix)]
    fn take_name(&mut self, if_taken: IfTaken) -> io::Result<()> {
        let link = |name: &Path| unnamed::link(&self.file, name);
        let temporary = match self.temporary.take() {
            Some(temporary) => temporary,
            None => match (link(&self.target), if_taken) {
                // Only a rename can replace.
                (Err(error), IfTaken::Replace) if error.kind() == ErrorKind::AlreadyExists => {
                    temporary::name(&self.file, folder_of(&self.target), link)?
                }
                (linked, _) => return linked,
            },
        };
        let renamed = match if_taken {
            IfTaken::Fail => temporary.persist_noclobber(&self.target),
            IfTaken::Replace => temporary.persist(&self.target),
        };
        renamed.map_err(|failure| failure.error)
    }
}

impl Write for Staged {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = self.file.write(bytes)?;
        self.unsent += len;
        if self.unsent >= 8 << 20 {
            self.unsent = 0;
            start_writing_back(&self.file);
        }
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn folder_of(target: &Path) -> &Path {
    target.parent().unwrap_or(target)
}

/// Lets the disk work while the cipher does, where the commit would wait for all of it. A fault is
/// left for [`sync`] to report.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
fn start_writing_back(file: &File) {
    #[cfg(target_os = "linux")]
    #[allow(unsafe_code)]
    // SAFETY: the call takes no pointer, and the descriptor is open.
    unsafe {
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
        libc::sync_file_range(descriptor, 0, 0, libc::SYNC_FILE_RANGE_WRITE);
    }
}

fn sync(file: &File) -> io::Result<()> {
    let synced = file.sync_all();
    // There that is `F_FULLFSYNC`, which network shares lack.
    #[cfg(target_os = "macos")]
    let synced = synced.or_else(|error| match error.raw_os_error() {
        Some(libc::ENOTSUP | libc::ENOTTY) => Ok(rustix::fs::fsync(file)?),
        _ => Err(error),
    });
    synced.or_else(|error| match error.kind() {
        // The file system has no such thing.
        ErrorKind::InvalidInput | ErrorKind::Unsupported => Ok(()),
        _ => Err(error),
    })
}

/// Only Linux can wait for a whole file system. On macOS a plain `fsync` is cheap, since it leaves
/// the data in the drive's cache, which the next [`sync`] empties.
#[cfg_attr(target_os = "linux", allow(unused_variables))]
fn join_batch(file: &File) -> io::Result<()> {
    #[cfg(target_os = "macos")]
    rustix::fs::fsync(file)?;
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    sync(file)?;
    Ok(())
}

#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::{Path, PathBuf};

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    /// `None` on a file system that has no such files, or with no `/proc` to link one from.
    pub(super) fn create(folder: &Path, mode: u32) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = open(folder, flags, Mode::from_raw_mode(mode)).ok()?.into();
        in_proc(&file).exists().then_some(file)
    }

    pub(super) fn link(file: &File, name: &Path) -> io::Result<()> {
        linkat(CWD, in_proc(file), CWD, name, AtFlags::SYMLINK_FOLLOW).map_err(Into::into)
    }

    fn in_proc(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(all(unix, not(target_os = "linux")))]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::path::Path;

    pub(super) fn create(_: &Path, _: u32) -> Option<File> {
        None
    }

    pub(super) fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// No table is surely too large for every disk, so the command line cannot show this.
#[test]
fn too_little_space_is_reported_before_any_work() {
    let folder = tempfile::tempdir().unwrap();
    let file = Staged::create(folder.path().join("tables"), Readers::Owner).unwrap();
    file.check_space(4096).unwrap();
    let failure = file.check_space(1 << 62).unwrap_err();
    assert_eq!(failure.status, Status::System);
    assert!(
        failure
            .cause
            .contains("not enough space: 4.00 EiB are needed")
    );
    drop(file);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

//! What Windows needs in place of a file with no name, and of a rename that always works.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_DISPOSITION_INFO, FILE_FLAG_DELETE_ON_CLOSE, FILE_FLAG_OPEN_REPARSE_POINT,
    FileDispositionInfo, SetFileInformationByHandle,
};

use crate::failure::{Failure, Status};
use crate::signals;

/// How long a file may be open before we stop expecting that it will be closed. A virus scanner, or
/// a run that only looks at the file, needs far less.
const PATIENCE: Duration = Duration::from_secs(2);
const PAUSE: Duration = Duration::from_millis(20);

/// Has the system delete a file once it is closed, however this process ends. Nobody can open the
/// file meanwhile.
///
/// It has a handle of its own, since a rename fails while any handle has the right to delete.
pub(super) struct DeletionMark(File);

impl DeletionMark {
    pub(super) fn put(path: &Path) -> io::Result<Self> {
        let mark = Self(File::options().access_mode(DELETE).open(path)?);
        mark.set(true).map(|()| mark)
    }

    pub(super) fn lift(self) -> io::Result<()> {
        self.set(false)
    }

    #[allow(unsafe_code)]
    fn set(&self, is_marked: bool) -> io::Result<()> {
        let info = FILE_DISPOSITION_INFO {
            DeleteFile: is_marked,
        };
        let (handle, len) = (self.0.as_raw_handle(), size_of_val(&info) as u32);
        let info = (&raw const info).cast();
        // SAFETY: the handle is open, and the pointer is to a live value of that class and length.
        match unsafe { SetFileInformationByHandle(handle, FileDispositionInfo, info, len) } {
            0 => Err(io::Error::last_os_error()),
            _ => Ok(()),
        }
    }
}

/// The new file gets the old one's access list. If that forbids deleting, it could not be removed either.
pub(super) fn check_replaceable(target: &Path) -> Result<(), Failure> {
    match File::options().access_mode(DELETE).open(target) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Err(Failure::new(
            Status::Irreplaceable,
            "to replace it, you need the right to delete it",
        )),
        _ => Ok(()),
    }
}

pub(super) fn remove_unless_open(path: &Path) -> io::Result<()> {
    removing().share_mode(0).open(path).map(drop)
}

/// A file that is opened so goes when its last user closes it. `remove_file` refuses one that is mapped.
fn removing() -> OpenOptions {
    let flags = FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT;
    (File::options().access_mode(DELETE).custom_flags(flags)).clone()
}

/// Gives the marked file `new` the name `target`, even if a run has the old file open.
pub(super) fn replace(new: &Path, mut mark: DeletionMark, target: &Path) -> io::Result<()> {
    let start = Instant::now();
    loop {
        let is_last_try = start.elapsed() > PATIENCE;
        let renamed = signals::held(|| {
            mark.lift()?;
            // NTFS does this over an open file too. FAT, shared folders and Wine refuse.
            fs::rename(new, target).or_else(|error| match is_last_try && is_in_use(&error) {
                true => replace_in_two_steps(new, target),
                false => Err(error),
            })
        });
        match renamed {
            Err(error) if is_in_use(&error) && is_last_try => {
                let failure =
                    Failure::new(Status::System, format!("it cannot be replaced: {error}"));
                let advice = "close any other program that has it open, and run again";
                return Err(io::Error::other(failure.advice(advice)));
            }
            Err(error) if is_in_use(&error) => mark = DeletionMark::put(new)?,
            done => return done,
        }
        sleep(PAUSE);
    }
}

/// A file that is open can still be moved aside. Its name there is not a temporary file's, which
/// the next run would remove: after a power cut between the steps, it may be a key's only copy.
fn replace_in_two_steps(new: &Path, target: &Path) -> io::Result<()> {
    let mut aside = target.as_os_str().to_owned();
    aside.push(format!(".{:08x}.old", fastrand::u32(..)));
    fs::rename(target, &aside)?;
    if let Err(error) = fs::rename(new, target) {
        return fs::rename(&aside, target).and(Err(error));
    }
    // The replacement has happened, whatever this says.
    let _ = removing().open(aside);
    Ok(())
}

fn is_in_use(error: &io::Error) -> bool {
    let code = error.raw_os_error().map(|code| code as u32);
    matches!(code, Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION))
}

//! Files by their paths.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use wbc_client::wbc_device::private_file;

pub fn open(path: &Path) -> PyResult<File> {
    File::open(path).map_err(|error| with_name(error, path))
}

/// Writes a new file that only its owner can read. It is whole and durable, or it is not there.
pub fn create_private(path: &Path, content: &[u8]) -> PyResult<()> {
    let folder = match path.parent() {
        Some(folder) if folder != Path::new("") => folder,
        _ => Path::new("."),
    };
    let create = || {
        #[cfg(target_os = "linux")]
        if link_when_whole(folder, path, content).is_ok() {
            return Ok(());
        }
        write_in_place(path, content)
    };
    create().map_err(|error| with_name(error, path))?;
    // Windows cannot open a folder, and nobody can open one that they may not list.
    if let Ok(folder) = File::open(folder) {
        let _ = folder.sync_all();
    }
    Ok(())
}

/// The file has no name until it is whole, so even a process that is killed leaves nothing.
#[cfg(target_os = "linux")]
fn link_when_whole(folder: &Path, path: &Path, content: &[u8]) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat};
    use std::os::fd::AsRawFd;

    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let mut file = File::from(rustix::fs::open(folder, flags, Mode::RUSR | Mode::WUSR)?);
    file.write_all(content)?;
    file.sync_all()?;
    let unnamed = format!("/proc/self/fd/{}", file.as_raw_fd());
    Ok(linkat(CWD, unnamed, CWD, path, AtFlags::SYMLINK_FOLLOW)?)
}

/// It takes no temporary name, under which a killed process would leave a hidden copy of a key.
fn write_in_place(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut file = private_file::create(path)?;
    let written = file.write_all(content).and_then(|()| file.sync_all());
    drop(file);
    written.inspect_err(|_| drop(fs::remove_file(path)))
}

/// The exception of Python's own `open`, with the error's number and the file's name.
fn with_name(error: io::Error, path: &Path) -> PyErr {
    let Some(code) = error.raw_os_error() else {
        return error.into();
    };
    // Only on Windows does Python read the fourth argument, and it then derives the first from it.
    let name = path.as_os_str().to_owned();
    PyOSError::new_err((code, error.kind().to_string(), name, code))
}

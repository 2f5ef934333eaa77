//! A fatal signal ends the run before anything more is committed, and leaves no temporary file.
//!
//! Ctrl-C also kills whatever feeds the input, which looks like the input's proper end. So the
//! main thread, which commits, must be the one that takes the signal, and it never returns from it.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub(crate) use system::{begin_output, held, install, remove_on_signal, settle};

//! Calls from the library back into Python, and what keeps them safe while Python exits.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::{io, thread};

use pyo3::ffi;
use pyo3::prelude::*;

/// A caller's object that the library calls. The clones share one reference, so exactly one Python
/// object must show it to the cycle collector, and must live for as long as they are in use.
pub type Callback = Arc<Py<PyAny>>;

/// Releases the GIL for the library's work.
pub fn detach<T: Send>(py: Python<'_>, work: impl FnOnce() -> T + Send) -> T {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    glibc::halt_this_thread_at_exit();
    py.detach(work)
}

/// Runs Python from within [`detach`]. The library takes no exception for a reason to try again.
pub fn call_back<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> io::Result<T> {
    // SAFETY: this may be called at any time, without the GIL.
    if is_exiting() && unsafe { ffi::PyGILState_GetThisThreadState() }.is_null() {
        halt();
    }
    // SAFETY: the interpreter is there. `attach` would panic once it has started to exit, but
    // Python then still runs the main thread's `__del__` methods, and halts any other thread.
    unsafe { Python::attach_unchecked(call) }.map_err(io::Error::other)
}

/// Before 3.12, [`call_back`] would run a subinterpreter's code in the main one. In every version, the
/// two would share this module's classes.
#[cfg(not(windows))]
pub fn require_main_interpreter(_: Python<'_>) -> PyResult<()> {
    // SAFETY: this thread is attached, so it has an interpreter.
    match unsafe { ffi::PyInterpreterState_GetID(ffi::PyInterpreterState_Get()) } {
        0 => Ok(()),
        _ => Err(pyo3::exceptions::PyImportError::new_err(
            "wbc cannot run in a subinterpreter: use threads or processes, \
             or under mod_wsgi set `WSGIApplicationGroup %{GLOBAL}`",
        )),
    }
}

/// The stable library of Python 3.9 for Windows cannot say which interpreter this is.
#[cfg(windows)]
pub fn require_main_interpreter(_: Python<'_>) -> PyResult<()> {
    Ok(())
}

pub fn is_exiting() -> bool {
    // SAFETY: this may be called at any time, without the GIL.
    unsafe { ffi::Py_IsInitialized() == 0 }
}

fn halt() -> ! {
    loop {
        thread::park();
    }
}

/// Before 3.14, an exiting Python ends each daemon thread with `pthread_exit`. Only glibc then
/// unwinds the stack, which aborts the process at a Rust frame. That can happen wherever Python code
/// runs above ours: in a callback, a `__fspath__` or a `__del__`. So the whole thread gets a clean-up
/// handler that halts it instead, as 3.14 does.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc {
    use std::ffi::{c_int, c_void};
    use std::ptr;

    /// `struct _pthread_cleanup_buffer` of `pthread.h`, which glibc fills.
    type Buffer = [usize; 4];

    unsafe extern "C" {
        fn _pthread_cleanup_push(buffer: *mut Buffer, run: Routine, argument: *mut c_void);
        fn _pthread_cleanup_pop(buffer: *mut Buffer, must_run: c_int);
    }

    type Routine = extern "C" fn(*mut c_void);

    extern "C" fn halt_if_exiting(_: *mut c_void) {
        if super::is_exiting() {
            super::halt();
        }
    }

    /// On the heap, since glibc runs a handler that is not on the stack before it unwinds any frame.
    struct Handler(*mut Buffer);

    impl Handler {
        fn push() -> Self {
            let buffer = Box::into_raw(Box::default());
            // SAFETY: the buffer stays valid until this thread pops it.
            unsafe { _pthread_cleanup_push(buffer, halt_if_exiting, ptr::null_mut()) };
            Self(buffer)
        }
    }

    impl Drop for Handler {
        fn drop(&mut self) {
            // SAFETY: this thread pushed the buffer, and is ending, so no later handler is in use.
            unsafe {
                _pthread_cleanup_pop(self.0, 0);
                drop(Box::from_raw(self.0));
            }
        }
    }

    pub fn halt_this_thread_at_exit() {
        thread_local!(static HANDLER: Handler = Handler::push());
        // This fails only in a thread that is already ending.
        let _ = HANDLER.try_with(|_| ());
    }
}

//! Ctrl-C, Ctrl-Break and the closing of the console, which Windows reports on a new thread.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, fs, process};

use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;

use crate::terminal::tell;

static TEMPORARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
static HAS_OUTPUT: AtomicBool = AtomicBool::new(false);
static TURN: Mutex<()> = Mutex::new(());

#[allow(unsafe_code)]
pub(crate) fn install() {
    // SAFETY: the handler is a function of the right type, which lives as long as the process.
    unsafe { SetConsoleCtrlHandler(Some(die), 1) };
}

/// Puts off an interrupt until `work` is done. After one, `work` never starts.
pub(crate) fn held<T>(work: impl FnOnce() -> T) -> T {
    let _turn = lock(&TURN);
    work()
}

/// Windows has no way to wait for an interrupt that is on its way.
pub(crate) fn settle() {}

/// From now on, an interrupt tells the user what became of the output.
pub(crate) fn begin_output() {
    HAS_OUTPUT.store(true, Ordering::SeqCst);
}

/// `path` is a file, or a folder whose files are listed later.
pub(crate) fn remove_on_signal(path: &Path) {
    lock(&TEMPORARIES).push(path.into());
    begin_output();
}

extern "system" fn die(_event: u32) -> i32 {
    let _turn = lock(&TURN);
    if HAS_OUTPUT.load(Ordering::SeqCst) {
        // Windows cannot remove the folder that a process is in.
        let _ = env::set_current_dir(env::temp_dir());
        for path in lock(&TEMPORARIES).iter().rev() {
            let _ = fs::remove_file(path).or_else(|_| fs::remove_dir(path));
        }
        tell("error", "interrupted; no partial file was kept");
    }
    // Wine's own handler would report success.
    process::exit(STATUS_CONTROL_C_EXIT)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

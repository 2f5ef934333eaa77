//! The `wbc` command as people use and misuse it.

use std::env;
use std::ffi::OsString;

mod bench;
mod vectors;

// The transcripts use bash, GNU coreutils, util-linux and Linux's devices.
#[cfg(target_os = "linux")]
mod cases;
#[cfg(target_os = "linux")]
mod files;
#[cfg(target_os = "linux")]
mod live;
#[cfg(target_os = "linux")]
mod manual;
#[cfg(target_os = "linux")]
mod signals;
#[cfg(target_os = "linux")]
mod transcript;
#[cfg(windows)]
mod windows;
#[cfg(target_os = "linux")]
mod wine;

/// The words that start the binary: an emulator, if the tests run under one, and its path.
fn launcher() -> Vec<OsString> {
    if let Some(program) = windows_program() {
        return vec!["wine".into(), program];
    }
    let runner = env::var_os("WBC_TEST_RUNNER");
    runner
        .into_iter()
        .chain([env!("CARGO_BIN_EXE_wbc").into()])
        .collect()
}

/// A `wbc.exe` that the tests run through Wine, in place of this system's own binary.
fn windows_program() -> Option<OsString> {
    env::var_os("WBC_TEST_EXE")
}

/// Says so if `what` is left out, past the harness, which hides what a passing test prints.
#[cfg(target_os = "linux")]
fn can_run(condition: bool, what: &str) -> bool {
    use std::io::Write;
    if !condition {
        let notice = format!("NOT RUN: {what}\n");
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
    }
    condition
}

/// An emulator has signal handlers, threads and files of its own.
#[cfg(target_os = "linux")]
fn is_native(what: &str) -> bool {
    can_run(launcher().len() == 1, &format!("{what}, under an emulator"))
}

fn wbc() -> assert_cmd::Command {
    let launcher = launcher();
    let mut command = assert_cmd::Command::new(&launcher[0]);
    command
        .args(&launcher[1..])
        .env_remove("WBC_KEY")
        .env_remove("WBC_BACKEND");
    command
}

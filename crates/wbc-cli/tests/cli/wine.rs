//! How the transcripts differ when they call the Windows command through Wine.

use crate::{can_run, windows_program};

/// What cannot be run so, and the texts that show it in a command.
const LEFT_OUT: [(&str, &[&str]); 9] = [
    (
        "Unix's devices, FIFOs and descriptors as outputs, which Windows lacks",
        &["-o /dev/", "-o /proc/", "/dev/stderr", "-o fifo"],
    ),
    (
        "modes and owners; windows.md has the access lists",
        &["stat -c", "setpriv"],
    ),
    (
        "symbolic links, which Wine hides",
        &["-o soft", "-o link", "echo link |", "ln -s missing"],
    ),
    (
        "files that bash redirects, which Wine shows as pipes; windows.rs has them",
        &[
            "<plain\n",
            ">>plain\n",
            "-o key <key\n",
            ":5 <sealed\n",
            "info - <sealed\n",
        ],
    ),
    (
        "a path through a file, which Windows refuses in other words",
        &["-o old/."],
    ),
    (
        "descriptors as inputs, which Windows lacks",
        &["--key <(", "<(cat"],
    ),
    ("terminals, which Wine redraws", &["script -qec"]),
    ("Unix's limits on a process", &["ulimit"]),
    ("locks that bash holds, which Wine does not see", &["flock"]),
];

pub(crate) fn leaves_out(command: &str) -> bool {
    let line = format!("{command}\n");
    LEFT_OUT.iter().any(|(what, signs)| {
        let is_unfit = windows_program().is_some() && signs.iter().any(|sign| line.contains(sign));
        !can_run(!is_unfit, &format!("under Wine, the cases of {what}"))
    })
}

/// Windows has another separator in paths, and other words and numbers for its own errors.
pub(crate) fn comparable(line: &str) -> String {
    if windows_program().is_none() {
        return line.into();
    }
    let line = line.replace('\\', "/");
    match line.rsplit_once(": ") {
        Some((start, cause)) if cause.contains("(os error ") => format!("{start}: (os error)"),
        _ => line,
    }
}

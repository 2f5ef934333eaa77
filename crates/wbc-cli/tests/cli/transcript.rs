//! Runs the `console` blocks of a Markdown file.
//!
//! A line that starts with `$ ` is a bash command. The lines after it are all that it prints, on
//! either stream, and then `[exit N]` unless it succeeds. `[..]` stands for any text within a line,
//! and a line of `...` for any lines. A command that fails must leave its folder as it was.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use tempfile::TempDir;

use crate::{windows_program, wine};

/// The lines of each fenced block in `language`.
pub(crate) fn blocks<'a>(markdown: &'a str, language: &str) -> Vec<Vec<&'a str>> {
    let (mut lines, mut blocks) = (markdown.lines(), Vec::new());
    while lines.any(|line| line.strip_prefix("```") == Some(language)) {
        blocks.push(lines.by_ref().take_while(|&line| line != "```").collect());
    }
    blocks
}

/// A working folder, and on the path `wbc` and, for root, a `guest-wbc` that runs as another user.
pub(crate) struct Shell {
    programs: TempDir,
    folder: TempDir,
}

impl Shell {
    pub(crate) fn new() -> Self {
        let (programs, folder) = (TempDir::new().unwrap(), TempDir::new().unwrap());
        let words = crate::launcher();
        let words = shlex::bytes::try_join(words.iter().map(|word| word.as_bytes())).unwrap();
        let as_guest = "setpriv --reuid 54321 --regid 54321 --clear-groups ";
        let start: &[u8] = match windows_program() {
            // Wine reads arguments and names in the locale's encoding.
            Some(_) => b"#!/bin/sh\nLC_ALL=C.UTF-8 exec ",
            None => b"#!/bin/sh\nexec ",
        };
        for (name, prefix) in [("wbc", ""), ("guest-wbc", as_guest)] {
            let script = programs.path().join(name);
            let text = [start, prefix.as_bytes(), &words, b" \"$@\"\n"];
            fs::write(&script, text.concat()).unwrap();
            fs::set_permissions(script, fs::Permissions::from_mode(0o755)).unwrap();
        }
        Self { programs, folder }
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Runs a block, and describes each command that did something else than it says.
    pub(crate) fn faults(&self, block: &[&str]) -> Vec<String> {
        let steps = block.chunk_by(|_, next| !next.starts_with("$ "));
        let fault = |step: &[&str]| {
            let command = step[0]
                .strip_prefix("$ ")
                .expect("a block starts with a command");
            if wine::leaves_out(command) {
                return None;
            }
            let (expected, printed) = (step[1..].iter().copied(), self.run(command));
            let expected: Vec<_> = expected.map(wine::comparable).collect();
            let found: Vec<_> = printed.lines().map(wine::comparable).collect();
            let agrees = lines_match(&expected, &found);
            (!agrees).then(|| format!("expected:\n{}\nbut got:\n{printed}", step.join("\n")))
        };
        steps.filter_map(fault).collect()
    }

    fn run(&self, command: &str) -> String {
        let before = contents(self.folder());
        let inherited = env::var_os("PATH").unwrap();
        let path = env::split_paths(&inherited);
        let output = assert_cmd::Command::new("bash")
            .args(["-o", "pipefail", "-c", &format!("exec 2>&1; {command}")])
            .current_dir(self.folder())
            .env(
                "PATH",
                env::join_paths([self.programs.path().into()].into_iter().chain(path)).unwrap(),
            )
            .env("LC_ALL", "C")
            .env("TERM", "xterm")
            .env(
                "VECTORS",
                concat!(env!("CARGO_MANIFEST_DIR"), "/../../vectors"),
            )
            .env_remove("WBC_KEY")
            .env_remove("WBC_BACKEND")
            .write_stdin("")
            .timeout(Duration::from_secs(300))
            .output()
            .unwrap();
        let mut printed = String::from_utf8_lossy(&output.stdout).into_owned();
        if !output.status.success() {
            printed += &format!("[exit {}]\n", output.status.code().unwrap_or(-1));
            if contents(self.folder()) != before {
                printed += "[and it changed its folder]\n";
            }
        }
        printed
    }
}

/// Every name in a folder, with a regular file's bytes.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, kind) = (entry.path(), entry.file_type().unwrap());
        // There `rotate` keeps an empty file to lock.
        if windows_program().is_some() && path.extension().is_some_and(|end| end == "lock") {
            continue;
        } else if kind.is_dir() {
            found.append(&mut contents(&path));
        }
        found.insert(
            path.clone(),
            kind.is_file().then(|| fs::read(path).unwrap()),
        );
    }
    found
}

fn lines_match(patterns: &[String], lines: &[String]) -> bool {
    match (patterns, lines) {
        // A failure is never among the lines that are left out.
        ([first, rest @ ..], _) if first == "..." => {
            let most = lines
                .iter()
                .take_while(|line| !line.starts_with("[exit "))
                .count();
            (0..=most).any(|skipped| lines_match(rest, &lines[skipped..]))
        }
        ([pattern, patterns @ ..], [line, lines @ ..]) => {
            line_matches(pattern, line) && lines_match(patterns, lines)
        }
        _ => patterns.is_empty() && lines.is_empty(),
    }
}

fn line_matches(pattern: &str, line: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once("[..]") else {
        return pattern.trim_end() == line.trim_end();
    };
    line.strip_prefix(start).is_some_and(|rest| {
        (0..=rest.len()).any(|at| {
            rest.get(at..)
                .is_some_and(|rest| line_matches(pattern, rest))
        })
    })
}

#[test]
fn a_transcript_can_fail() {
    let holds = |block: &[&str]| Shell::new().faults(block).is_empty();
    assert!(holds(&[
        "$ seq 9 12; exit 3",
        "...",
        "[..]1",
        "12",
        "[exit 3]"
    ]));
    assert!(!holds(&["$ echo one", "two"]));
    assert!(!holds(&["$ echo one >&2"]));
    assert!(!holds(&["$ false", "..."]));
    assert!(!holds(&["$ touch partial; false", "[exit 1]"]));
}

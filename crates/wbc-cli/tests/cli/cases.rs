//! The transcripts in `tests/cases`. Each block starts in a fresh copy of the same files.

use std::fs;
use std::process::Command;

use crate::transcript::{Shell, blocks};
use crate::{can_run, is_native};

const SET_UP: [&str; 5] = [
    "$ wbc keygen -q --cipher spnbox-8 -o key",
    "$ wbc compile --key key --device phone -o tables",
    "$ seq 1000 >plain",
    "$ wbc encrypt --tables tables --chunk-size 256 -o sealed plain",
    "$ echo precious >old",
];

fn run(markdown: &str) {
    let fixture = Shell::new();
    assert_eq!(fixture.faults(&SET_UP), [""; 0]);
    let cases = blocks(markdown, "console");
    assert!(!cases.is_empty());
    let run_case = |case: &Vec<&str>| {
        let shell = Shell::new();
        for file in fs::read_dir(fixture.folder()).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), shell.folder().join(file.file_name())).unwrap();
        }
        shell.faults(case)
    };
    let faults: Vec<String> = cases.iter().flat_map(run_case).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn round_trips() {
    run(include_str!("../cases/round-trips.md"));
}

#[test]
fn refused_data() {
    run(include_str!("../cases/refused-data.md"));
}

#[test]
fn key_files() {
    run(include_str!("../cases/key-files.md"));
}

#[test]
fn outputs() {
    run(include_str!("../cases/outputs.md"));
}

#[test]
fn usage() {
    run(include_str!("../cases/usage.md"));
}

#[test]
fn raw() {
    run(include_str!("../cases/raw.md"));
}

#[test]
fn descriptors() {
    run(include_str!("../cases/descriptors.md"));
}

#[test]
fn new_files() {
    run(include_str!("../cases/new-files.md"));
}

#[test]
fn key_forms() {
    run(include_str!("../cases/key-forms.md"));
}

#[test]
fn defaults() {
    run(include_str!("../cases/defaults.md"));
}

#[test]
fn rings() {
    run(include_str!("../cases/rings.md"));
}

#[test]
fn envelopes() {
    run(include_str!("../cases/envelopes.md"));
}

#[test]
fn fleets() {
    run(include_str!("../cases/fleets.md"));
}

#[test]
fn device_lists() {
    run(include_str!("../cases/device-lists.md"));
}

#[test]
fn little_memory() {
    if is_native("the cases of little memory") {
        run(include_str!("../cases/little-memory.md"));
    }
}

#[test]
fn changing_files() {
    run(include_str!("../cases/changing-files.md"));
}

#[test]
fn big_keys() {
    run(include_str!("../cases/big-keys.md"));
}

#[test]
fn frozen() {
    run(include_str!("../cases/frozen.md"));
}

#[test]
#[ignore = "the stage `windows` runs it, under Wine"]
fn windows() {
    run(include_str!("../cases/windows.md"));
}

#[test]
fn signals() {
    if is_native("the signal cases") {
        run(include_str!("../cases/signals.md"));
        run(include_str!("../cases/ignored-signals.md"));
    }
}

#[test]
fn other_users() {
    let is_root = rustix::process::geteuid().is_root();
    if is_native("the cases of other users")
        && can_run(is_root, "the cases of other users, which need root")
    {
        run(include_str!("../cases/other-users.md"));
    }
}

#[test]
fn mounts() {
    let probe = Command::new("unshare").args(["-rm", "true"]).output();
    let may_mount = probe.unwrap().status.success();
    if is_native("the cases of mounts")
        && can_run(may_mount, "the cases of mounts, which need `unshare -rm`")
    {
        run(include_str!("../cases/mounts.md"));
    }
}

//! The manual's samples. A `console` block is run here, a `rust` block is a doc test, and a `sh`
//! block builds, tests or measures, so a script in `.ci` runs it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::transcript::{Shell, blocks};

/// Commands that no test can run, by their start.
const NOT_RUN: [&str; 1] = [
    // It needs Docker, and may upgrade the toolchain.
    "cross ",
];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The name and text of each file in a folder of the repository.
fn files(folder: &str) -> Vec<(String, String)> {
    let paths = fs::read_dir(root().join(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| {
        let name = path.strip_prefix(root()).unwrap().display().to_string();
        (name, fs::read_to_string(path).unwrap())
    };
    paths.filter(|path| path.is_file()).map(read).collect()
}

fn pages() -> Vec<(String, String)> {
    let mut pages = ["", "docs", "docs/ciphers", "crates/wbc-cli"]
        .map(files)
        .concat();
    pages.retain(|(name, _)| name.ends_with(".md"));
    assert!(pages.len() > 10);
    pages
}

#[test]
fn every_transcript_is_true() {
    let mut faults = Vec::new();
    for (name, page) in pages() {
        let shell = Shell::new();
        let found = shell.faults(&blocks(&page, "console").concat());
        faults.extend(found.iter().map(|fault| format!("{name}: {fault}")));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_other_sample_is_run_elsewhere() {
    let scripts: String = [".ci", ".ci/slow"]
        .into_iter()
        .flat_map(files)
        .map(|(_, script)| script)
        .collect();
    let doc_tests = ["examples/src/lib.rs", "crates/wbc-gateway/src/lib.rs"]
        .map(|file| fs::read_to_string(root().join(file)).unwrap())
        .concat();
    let mut faults = Vec::new();
    for (name, page) in pages() {
        let is_run_whole = scripts.contains(&format!("run_samples {name}"));
        for line in blocks(&page, "sh").concat() {
            let command = line.split(" #").next().unwrap().trim();
            let is_run = is_run_whole || scripts.contains(command);
            if !is_run && !NOT_RUN.iter().any(|start| command.starts_with(start)) {
                faults.push(format!("{name}: no script in .ci runs `{command}`"));
            }
        }
        if !blocks(&page, "rust").is_empty() && !doc_tests.contains(&format!("../../{name}\"")) {
            faults.push(format!("{name}: its Rust is not a doc test"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn every_link_leads_to_a_file() {
    for (name, page) in pages() {
        for target in page
            .split("](")
            .skip(1)
            .filter(|target| !target.starts_with("http"))
        {
            let file = target.split([')', '#']).next().unwrap();
            assert!(
                root().join(&name).with_file_name(file).exists(),
                "{name}: {file}"
            );
        }
    }
}

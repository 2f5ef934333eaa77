//! Files that are open, and runs that are ended, as only a Windows program can arrange them.

use std::fs::{self, File};
use std::io::Write;
use std::os::windows::fs::OpenOptionsExt;
use std::process::{Child, Command, Stdio};
use std::thread;

use tempfile::TempDir;
use windows_sys::Win32::Storage::FileSystem::FILE_SHARE_READ;

/// More than a pipe holds, so that a write of it returns only once the command is at work.
const PLAINTEXT: &[u8] = &[7; 1 << 20];

struct Folder(TempDir);

impl Folder {
    fn with_a_key() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.run("keygen --cipher bigkey-1m -o key");
        folder
    }

    fn program(&self, arguments: &str) -> Command {
        let mut wbc = Command::new(env!("CARGO_BIN_EXE_wbc"));
        wbc.current_dir(&self.0).args(arguments.split(' '));
        wbc
    }

    fn command(&self, arguments: &str) -> assert_cmd::Command {
        self.program(arguments).into()
    }

    fn run(&self, arguments: &str) -> Vec<u8> {
        let ran = self.command(arguments).assert().success();
        ran.get_output().stdout.clone()
    }

    /// The command has read `input`, and waits for more.
    fn start(&self, arguments: &str, input: &[u8]) -> Child {
        let mut child = self
            .program(arguments)
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.as_mut().unwrap().write_all(input).unwrap();
        child
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap().map(Result::unwrap);
        let mut names: Vec<_> = entries
            .map(|entry| entry.file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }
}

#[test]
fn rotations_at_once_all_succeed_even_while_a_run_has_the_key_open() {
    for is_open in [false, false, false, false, true] {
        let folder = Folder::with_a_key();
        let reader = is_open.then(|| folder.start("encrypt --key key -o sealed", PLAINTEXT));
        let ids = thread::scope(|scope| {
            [(); 7]
                .map(|()| scope.spawn(|| folder.run("rotate -q key")))
                .map(|rotation| String::from_utf8(rotation.join().unwrap()).unwrap())
        });
        let ring = String::from_utf8(folder.run("info key")).unwrap();
        assert_eq!(ids.map(|id| ring.matches(id.trim()).count()), [1; 7]);
        if let Some(mut reader) = reader {
            assert!(reader.wait().unwrap().success());
            assert!(folder.run("decrypt --key key sealed") == PLAINTEXT);
            fs::remove_file(folder.0.path().join("sealed")).unwrap();
        }
        assert_eq!(folder.names(), ["key", "key.lock"]);
    }
}

#[test]
fn tables_are_replaced_while_a_run_has_them_in_memory_on_storage_or_mapped() {
    for (cipher, flag) in [
        ("bigkey-1m", "-q"),
        ("bigkey-1m", "--on-storage"),
        ("bigkey-64m", "--no-verify"),
    ] {
        let folder = Folder::with_a_key();
        let old = format!("--key key --cipher {cipher} --device old");
        folder.run(&format!("compile {old} -o tables"));
        let encrypt = format!("encrypt --tables tables {flag} -o sealed");
        let mut reader = folder.start(&encrypt, PLAINTEXT);
        folder.run("compile --key key --device new -o tables");
        assert!(folder.read("tables") == folder.run("compile --key key --device new -o -"));
        assert!(reader.wait().unwrap().success());
        assert!(folder.run(&format!("decrypt {old} sealed")) == PLAINTEXT);
        assert_eq!(folder.names(), ["key", "sealed", "tables"]);
    }
}

#[test]
fn a_file_that_another_program_will_not_share_is_left_as_it_was() {
    let folder = Folder::with_a_key();
    let (before, path) = (folder.read("key"), folder.0.path().join("key"));
    let editor = (File::options().read(true).share_mode(FILE_SHARE_READ)).open(path);
    let refusal = folder.command("rotate key").assert().code(1);
    let message = String::from_utf8_lossy(&refusal.get_output().stderr);
    assert!(message.contains("close any other program"), "{message}");
    drop(editor.unwrap());
    assert_eq!(folder.read("key"), before);
    assert_eq!(folder.names(), ["key", "key.lock"]);
}

#[test]
fn a_redirected_file_is_known_for_what_it_is() {
    let folder = Folder::with_a_key();
    let path = folder.0.path().join("plain");
    fs::write(&path, "text").unwrap();
    let status = |arguments: &str, stdin: Stdio, stdout: Stdio| {
        let mut wbc = folder.program(arguments);
        wbc.stdin(stdin)
            .stdout(stdout)
            .output()
            .unwrap()
            .status
            .code()
    };
    let read = || File::open(&path).unwrap().into();
    let append = File::options().append(true).open(&path).unwrap().into();
    assert_eq!(
        status("encrypt --key key -o plain", read(), Stdio::null()),
        Some(2)
    );
    assert_eq!(
        status("encrypt --key key plain", Stdio::null(), append),
        Some(2)
    );
    assert_eq!(folder.read("plain"), b"text");
}

/// `kill` is `TerminateProcess`, which runs none of the command's code.
#[test]
fn a_run_that_is_terminated_leaves_no_plaintext() {
    let folder = Folder::with_a_key();
    let mut encrypt = folder.command("encrypt --key key");
    let sealed = encrypt.write_stdin(PLAINTEXT).unwrap().stdout;
    let mut child = folder.start("decrypt --key key -o plain", &sealed[..sealed.len() - 1]);
    assert_eq!(folder.names().len(), 2);
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(folder.names(), ["key"]);
}

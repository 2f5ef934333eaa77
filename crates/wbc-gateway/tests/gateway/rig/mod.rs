//! A gateway with its keys and its backend, and ways to reach it.

mod backend;
mod devices;
mod process;

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::Value;
use tempfile::TempDir;
use wbc::Key;
pub(crate) use wbc_testkit::{PATIENCE, copy_folder, eventually};

pub(crate) use self::backend::{Backend, LARGE_LEN};
pub(crate) use self::devices::{SUITE, Sensor};
pub(crate) use self::process::{ADMIN_TOKEN, Process, Running, UPSTREAM_TOKEN, program};

/// The folder holds `ring.key` and `anchor.key`, and is each gateway's working folder.
pub(crate) struct Site {
    pub(crate) folder: TempDir,
    pub(crate) ring: Key,
    pub(crate) anchor: Key,
    pub(crate) backend: Backend,
}

impl Site {
    pub(crate) fn new() -> Self {
        let site = Self {
            folder: TempDir::new().unwrap(),
            ring: new_key(),
            anchor: new_key(),
            backend: Backend::start(),
        };
        site.write_key("ring.key", &site.ring);
        site.write_key("anchor.key", &site.anchor);
        site
    }

    pub(crate) fn path(&self, name: &str) -> std::path::PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn write_key(&self, name: &str, key: &Key) {
        key.write(std::fs::File::create(self.path(name)).unwrap())
            .unwrap();
    }
}

pub(crate) fn new_key() -> Key {
    Key::generate(SUITE.parse().unwrap()).unwrap()
}

pub(crate) type Answer = ureq::http::Response<Vec<u8>>;

/// One request on a connection of its own. It reads nothing until it has sent everything, as most clients do.
pub(crate) fn request(
    method: &str,
    url: &str,
    headers: &[(&str, &str)],
    body: &[u8],
) -> Result<Answer, ureq::Error> {
    let config = ureq::Agent::config_builder()
        .proxy(None)
        .http_status_as_error(false);
    let agent = config.timeout_global(Some(PATIENCE)).build().new_agent();
    let request = ureq::http::Request::builder().method(method).uri(url);
    let request = headers.iter().fold(request, |request, (name, value)| {
        request.header(*name, *value)
    });
    let (head, mut body) = agent.run(request.body(body).unwrap())?.into_parts();
    Ok(Answer::from_parts(head, body.with_config().read_to_vec()?))
}

impl Running {
    pub(crate) fn post(&self, path: &str, body: &[u8]) -> (u16, Vec<u8>) {
        let answer = request("POST", &format!("{}{path}", self.devices), &[], body).unwrap();
        (answer.status().as_u16(), answer.into_body())
    }

    pub(crate) fn admin_bytes(&self, method: &str, path: &str, body: &[u8]) -> (u16, Vec<u8>) {
        let token = [("Authorization", &*format!("Bearer {ADMIN_TOKEN}"))];
        let answer = request(method, &format!("{}{path}", self.admin), &token, body).unwrap();
        (answer.status().as_u16(), answer.into_body())
    }

    /// `Value::Null` sends no body.
    pub(crate) fn admin(&self, method: &str, path: &str, fields: Value) -> (u16, Value) {
        let body = if fields.is_null() {
            String::new()
        } else {
            fields.to_string()
        };
        let (status, body) = self.admin_bytes(method, path, body.as_bytes());
        (status, serde_json::from_slice(&body).unwrap())
    }

    /// The answer to an admin request that must succeed.
    pub(crate) fn ok(&self, method: &str, path: &str, fields: Value) -> Value {
        let (status, answer) = self.admin(method, path, fields);
        assert_eq!(status, 200, "{method} {path}: {answer}");
        answer
    }

    pub(crate) fn metric(&self, name: &str) -> u64 {
        let text = String::from_utf8(self.admin_bytes("GET", "/metrics", b"").1).unwrap();
        let value = text
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        value.map_or(0, |value| value.parse().unwrap())
    }

    /// Sends these bytes, and leaves the connection open.
    pub(crate) fn connect(&self, bytes: &[u8]) -> TcpStream {
        let mut socket = TcpStream::connect(&self.devices["http://".len()..]).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket.write_all(bytes).unwrap();
        socket
    }

    /// Sends the first `len` bytes of a call.
    pub(crate) fn begin_call(&self, call: &[u8], len: usize) -> TcpStream {
        let head = format!(
            "POST /call HTTP/1.1\r\nHost: gateway\r\nContent-Length: {}\r\n\r\n",
            call.len()
        );
        self.connect(&[head.as_bytes(), &call[..len]].concat())
    }
}

pub(crate) fn read_status(socket: &mut TcpStream) -> u16 {
    let mut start = [0; 12];
    socket.read_exact(&mut start).unwrap();
    str::from_utf8(&start[9..]).unwrap().parse().unwrap()
}

//! A fleet on either database, and the devices that talk to it.

use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use tempfile::TempDir;
use tokio::io::AsyncReadExt;
use wbc::lease::{self, Clock, Counters, NoRecords, PlainLease, SysRng};
use wbc::message::{MemoryStore, TagLen};
use wbc::{Key, Suite, Tables};
use wbc_client::{Device, Transport};
use wbc_fleet::{Accepted, Admission, Admit, Database, Fleet, Message, Packet, Result, Verdict};
use wbc_testkit::postgres::Postgres;
pub(crate) use wbc_testkit::{copy_folder, eventually};

use crate::own::Own;
pub(crate) use crate::own::{RUNTIME, wait};

pub(crate) fn plain(name: &str) -> Admit {
    Admit::plain(name, suite("aes-128"))
}

pub(crate) fn code<T>(outcome: Result<T>) -> &'static str {
    outcome.map_or_else(|error| error.code(), |_| "ok")
}

pub(crate) fn suite(name: &str) -> Suite {
    name.parse().unwrap()
}

pub(crate) fn secret(number: u8) -> Key {
    Key::from_secret(&[number; 32], suite("space-8"))
}

pub(crate) fn anchor() -> Key {
    secret(200)
}

/// One instance of a service. Its clock stands until the test moves it.
pub(crate) struct World {
    pub(crate) fleet: Fleet,
    pub(crate) address: String,
    pub(crate) time: Arc<AtomicU64>,
    pub(crate) cluster: Option<Arc<Postgres>>,
    pub(crate) folder: Arc<TempDir>,
}

impl World {
    pub(crate) fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        let address = format!("sqlite:{}", folder.path().join("fleet.db").display());
        Self::new(address, None, folder)
    }

    pub(crate) fn postgres(cluster: impl Into<Arc<Postgres>>) -> Self {
        let cluster = cluster.into();
        Self::new(
            cluster.new_database(),
            Some(cluster),
            TempDir::new().unwrap(),
        )
    }

    pub(crate) fn new(address: String, cluster: Option<Arc<Postgres>>, folder: TempDir) -> Self {
        // Far enough ahead of the system's clock, which a database reads while it connects.
        let time = Arc::new(AtomicU64::new(lease::system_clock().now() + 100_000));
        Self {
            fleet: connect(&address, &time),
            address,
            time,
            cluster,
            folder: folder.into(),
        }
    }

    /// Another instance on the same database.
    pub(crate) fn twin(&self) -> Self {
        self.twin_at(&self.address)
    }

    pub(crate) fn twin_at(&self, address: &str) -> Self {
        Self {
            fleet: connect(address, &self.time),
            address: address.into(),
            time: self.time.clone(),
            cluster: self.cluster.clone(),
            folder: self.folder.clone(),
        }
    }

    pub(crate) fn database(&self) -> &Database {
        self.fleet.database()
    }

    pub(crate) fn cluster(&self) -> &Postgres {
        self.cluster.as_ref().unwrap()
    }

    pub(crate) fn own_connection(&self) -> Own {
        Own::connect(&self.address)
    }

    /// Until the connections that a restart has broken are gone. This does not look for a restore.
    pub(crate) fn wait_for_database(&self) {
        eventually("it answers", || {
            (0..32).all(|_| wait(self.database().secrets()).is_ok())
        });
    }

    pub(crate) fn state(&self, name: &str) -> wbc_fleet::Device {
        wait(self.database().device(name)).unwrap().unwrap()
    }

    pub(crate) fn devices_on<const N: usize>(&self, secrets: [u8; N]) -> [u64; N] {
        let uses = wait(self.database().secrets()).unwrap();
        let on = |id| {
            uses.iter()
                .find(|used| used.secret == id)
                .map_or(0, |used| used.devices)
        };
        secrets.map(|number| on(secret(number).secret_id()))
    }

    /// Its records at the server are not started.
    pub(crate) fn unleased(&self, name: &str) -> Meter {
        wait(self.fleet.admit(Admit::unleased(name, suite("space-8")))).unwrap();
        let (mut file, records) = (Vec::new(), MemoryStore::new());
        secret(1).device(name).unwrap().compile(&mut file).unwrap();
        let tables = Tables::from_bytes(file).unwrap();
        tables.start_records(&records).unwrap();
        Meter {
            name: name.into(),
            tables,
            records,
        }
    }

    pub(crate) fn pass(&self, seconds: u64) {
        self.time.fetch_add(seconds, Relaxed);
    }

    /// The app of this name, newly started.
    pub(crate) fn app(&self, name: &str) -> Phone {
        self.app_in(name, &self.folder.path().join(name))
    }

    pub(crate) fn app_in(&self, name: &str, folder: &Path) -> Phone {
        let (line, anchors) = (
            Line(self.fleet.clone(), Arc::default()),
            [lease::anchor(&anchor()).unwrap()],
        );
        let device = Device::with_transport(line.clone(), name, &anchors, folder).unwrap();
        Phone { device, line }
    }

    pub(crate) fn phone(&self, name: &str) -> Phone {
        let phone = self.app(name);
        let admit = |key: &_| {
            let admit = Admit::bound(name, suite("space-8"), *key, Admission::Offer);
            wait(self.fleet.admit(admit.replacing(true))).map_err(io::Error::other)
        };
        phone.device.enrol(admit).unwrap();
        phone
    }

    pub(crate) fn sensor(&self, name: &str) -> Sensor {
        wait(self.fleet.admit(plain(name))).unwrap();
        let mut sensor = Sensor::new(name, &secret(1));
        sensor.join(&self.fleet).unwrap();
        sensor
    }

    pub(crate) fn open(&self, packet: &Packet) -> Result<Message> {
        wait((self.fleet).open_message(&packet.name, &packet.message, &packet.associated_data))
    }

    pub(crate) fn verdict(&self, packet: &Packet) -> &'static str {
        verdict(self.open(packet))
    }

    /// What the fleet says of a call that was caught on the network.
    pub(crate) fn replay(&self, call: &[u8]) -> &'static str {
        code(wait(self.fleet.accept_call(call)))
    }
}

fn connect(address: &str, time: &Arc<AtomicU64>) -> Fleet {
    let time = time.clone();
    let database = wait(Database::connect(address)).unwrap();
    let database = database.with_clock(Clock::new(move || time.load(Relaxed)));
    wait(async { Fleet::new(database, secret(1), Some(&anchor())) }).unwrap()
}

pub(crate) fn verdict(outcome: Result<Message>) -> &'static str {
    match outcome.map(|message| message.verdict) {
        Ok(Verdict::New) => "new",
        Ok(Verdict::Repeated) => "repeated",
        Ok(Verdict::TooLate) => "too late",
        Err(error) => error.code(),
    }
}

pub(crate) struct Phone {
    pub(crate) device: Device,
    line: Line,
}

impl Phone {
    pub(crate) fn ping(&self) -> &'static str {
        let reply = self.device.call("ping", b"hello");
        reply.map_or_else(
            |error| error.code(),
            |reply| {
                assert_eq!(reply.body, b"hello");
                "ok"
            },
        )
    }

    pub(crate) fn tap(&self) -> std::sync::MutexGuard<'_, Tap> {
        self.line.1.lock().unwrap()
    }

    /// A call that the network has held back.
    pub(crate) fn held_call(&self, body: &[u8]) -> Vec<u8> {
        self.tap().holds = true;
        self.device.call("held", body).unwrap_err();
        self.tap().holds = false;
        self.tap().last.clone()
    }
}

/// What the network has seen.
#[derive(Default)]
pub(crate) struct Tap {
    pub(crate) last: Vec<u8>,
    pub(crate) last_ask: Vec<u8>,
    pub(crate) refusals: Vec<&'static str>,
    holds: bool,
}

/// A gateway whose backend echoes.
#[derive(Clone)]
struct Line(Fleet, Arc<Mutex<Tap>>);

impl Line {
    async fn answer(&self, path: wbc_client::Path, request: &[u8]) -> Result<Vec<u8>> {
        match path {
            wbc_client::Path::Challenge => Ok(self
                .0
                .challenge(str::from_utf8(request).unwrap())
                .await?
                .into()),
            wbc_client::Path::Ask => self.0.ask(request).await,
            wbc_client::Path::Call => match self.0.accept_call(request).await? {
                Accepted::Answered(answer) => Ok(answer),
                Accepted::Call(mut call) => {
                    let mut reply = 200u16.to_be_bytes().to_vec();
                    AsyncReadExt::read_to_end(&mut call.body, &mut reply).await?;
                    Ok(call.reply.seal(&reply, &mut SysRng)?)
                }
            },
        }
    }
}

impl Transport for Line {
    fn post(
        &self,
        path: wbc_client::Path,
        body: &mut dyn Read,
        _: Option<u64>,
    ) -> io::Result<(u16, Box<dyn Read + Send>)> {
        let (mut request, mut tap) = (Vec::new(), self.1.lock().unwrap());
        body.read_to_end(&mut request)?;
        tap.last = request.clone();
        if path == wbc_client::Path::Ask {
            tap.last_ask = request.clone();
        }
        if tap.holds {
            return Err(io::ErrorKind::TimedOut.into());
        }
        let (status, answer) = match wait(self.answer(path, &request)) {
            Ok(answer) => (200, answer),
            Err(error) => {
                tap.refusals.push(error.code());
                let status = match (error.code(), error.kind()) {
                    ("NoLease", _) => 401,
                    (_, wbc::ErrorKind::Repeated) => 409,
                    (_, wbc::ErrorKind::TryAgain) => 503,
                    _ => 403,
                };
                (status, Vec::new())
            }
        };
        Ok((status, Box::new(Cursor::new(answer))))
    }
}

/// A device that takes no lease.
pub(crate) struct Meter {
    pub(crate) name: String,
    pub(crate) tables: Tables,
    records: MemoryStore,
}

impl Meter {
    pub(crate) fn reading(&self, payload: &[u8]) -> Packet {
        Packet {
            name: self.name.clone(),
            message: self
                .tables
                .seal_compact(&self.records, payload, b"")
                .unwrap(),
            associated_data: Vec::new(),
        }
    }

    /// Fails on a counter that the server has used before.
    pub(crate) fn hear(&self, message: &[u8]) {
        self.tables
            .open_compact(&self.records, message, b"")
            .unwrap();
    }
}

/// A microcontroller with an `aes-128` key.
pub(crate) struct Sensor {
    pub(crate) name: String,
    pub(crate) cipher: lease::Cipher,
    pub(crate) lease: PlainLease,
}

impl Sensor {
    pub(crate) fn new(name: &str, secret: &Key) -> Self {
        let key = secret
            .device_with(name, suite("aes-128"), &wbc::Options::new())
            .unwrap();
        Self {
            name: name.into(),
            cipher: cipher(key.export().unwrap(), name),
            lease: PlainLease::new(TagLen::default(), Counters::InMemory),
        }
    }

    pub(crate) fn join(&mut self, fleet: &Fleet) -> Result<[u8; lease::JOIN_LEN]> {
        let challenge = wait(fleet.challenge(&self.name))?;
        let join = self.lease.join(&&*self.cipher, &challenge, &mut SysRng)?;
        let joined = wait(fleet.join(&self.name, &join))?;
        self.lease.joined(&&*self.cipher, NoRecords, &joined)?;
        Ok(join)
    }

    pub(crate) fn reading(&mut self, payload: &[u8]) -> Packet {
        let buffer = &mut [0; 64];
        let message =
            (self.lease).seal_message(&&*self.cipher, NoRecords, payload, b"port 1", buffer);
        Packet {
            name: self.name.clone(),
            message: message.unwrap().into(),
            associated_data: b"port 1".into(),
        }
    }
}

pub(crate) fn cipher(key: &[u8; 16], name: &str) -> lease::Cipher {
    let endpoint =
        wbc_client::wbc_device::Endpoint::new("aes-128", name, wbc_core::Aes128::new(key));
    Arc::new(endpoint.unwrap())
}

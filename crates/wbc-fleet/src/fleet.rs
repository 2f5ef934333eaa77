//! The fleet's keys, and the steps that change a registration.

use std::fmt;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, Weak};
use std::time::{Duration, SystemTime};

use wbc::lease::{
    self, Ask, Challenge, JOINED_LEN, Lease, LeaseId, Outcome, Proof, Registration, Server, SysRng,
    TableId, Verdict,
};
use wbc::{Content, DeviceKey, FormatError, Key, Options, Senders};

use crate::asks::AskLimit;
use crate::gather::Gatherer;
use crate::sql::Pooled;
use crate::{Database, Error, Message, Packet, Result};

const SWEEP_PERIOD: Duration = Duration::from_secs(60);

/// Serves a fleet from its [`Database`]. Clones share everything, and are cheap.
///
/// Each step is durable before it returns, and one that is refused writes nothing. None waits
/// for ever: a database that does not answer within 10 seconds gives an error of the kind `TryAgain`.
#[derive(Clone)]
pub struct Fleet(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) database: Database,
    server: RwLock<Arc<Server<Key>>>,
    asks: Mutex<AskLimit>,
    pub(crate) messages: Gatherer<Packet, Message>,
    pub(crate) lookups: Gatherer<LeaseId, Lease>,
    pub(crate) marks: Gatherer<(Lease, Proof), Verdict>,
}

impl Fleet {
    /// A fleet whose tables come from `ring`. The ring's first secret is the *target*, to which devices move
    /// by themselves. Each secret of `anchors` answers the devices that have pinned it, and a fleet with no
    /// bound devices needs none.
    ///
    /// # Errors
    /// If an anchor's secret is in the ring too.
    ///
    /// # Panics
    /// Outside a tokio runtime, on which it deletes ended leases.
    pub fn new(database: Database, ring: Key, anchors: Option<&Key>) -> Result<Self> {
        let server = lease::server(ring, anchors, database.clock.clone())?;
        let server = RwLock::new(Arc::new(server));
        let shared = Arc::new(Shared {
            database,
            server,
            asks: Mutex::default(),
            messages: Gatherer::default(),
            lookups: Gatherer::default(),
            marks: Gatherer::default(),
        });
        tokio::spawn(sweep(Arc::downgrade(&shared)));
        Ok(Self(shared))
    }

    /// Makes new bound leases last this long, in place of an hour.
    #[must_use]
    pub fn with_lease_seconds(self, seconds: NonZeroU32) -> Self {
        self.configure(|server| server.lease_seconds = seconds);
        self
    }

    /// Answers this many asks of one name in a row, in place of 60, and then one every 5 seconds. Each instance
    /// counts for itself. The limit keeps a clone from crowding out the ask that would raise the alarm.
    #[must_use]
    pub fn with_ask_burst(self, burst: NonZeroU32) -> Self {
        self.asks().burst = burst.get();
        self
    }

    /// Gives compact messages tags of this length, which the devices must use too.
    #[must_use]
    pub fn with_tag_len(self, tag_len: wbc::message::TagLen) -> Self {
        self.configure(|server| server.tag_len = tag_len);
        self
    }

    /// Goes on with another ring and other anchors. Requests that are under way finish with the old ones.
    ///
    /// # Errors
    /// As [`Self::new`], and the old keys then stay.
    pub fn set_keys(&self, ring: Key, anchors: Option<&Key>) -> Result<()> {
        let mut next = lease::server(ring, anchors, self.database().clock.clone())?;
        self.configure(|server| {
            (next.lease_seconds, next.tag_len) = (server.lease_seconds, server.tag_len);
            *server = next;
        });
        Ok(())
    }

    /// The database, which lists and revokes devices.
    pub fn database(&self) -> &Database {
        &self.0.database
    }

    /// The ring in use.
    pub fn ring(&self) -> Key {
        self.server().ring().clone()
    }

    /// The challenge from which a device starts a handshake or a join. An unknown name gets one too.
    ///
    /// # Errors
    /// If the database fails.
    pub async fn challenge(&self, name: &str) -> Result<Challenge> {
        let found = self.database().snapshot(name).await?;
        Ok(self
            .server()
            .challenge(name, found.as_ref().map(|found| &found.registration)))
    }

    /// Answers a bound device's ask. A device that is not on the target secret is offered new tables.
    ///
    /// # Errors
    /// A refusal, [`Error::Clone`], [`Error::TooManyAsks`], or if the database fails.
    pub async fn ask(&self, ask: &[u8]) -> Result<Vec<u8>> {
        let name = Ask::parse(ask)?.name;
        let outcome = self.step(name, FormatError::NotAdmitted, |server, registration| {
            offer_target(server, registration);
            server.ask(registration, ask, &mut SysRng)
        });
        answer(name, outcome.await?)
    }

    /// Answers a plain device's join, which replaces its lease.
    ///
    /// # Errors
    /// A refusal, or if the database fails.
    pub async fn join(&self, name: &str, join: &[u8]) -> Result<[u8; JOINED_LEN]> {
        let step =
            |server: &Server<Key>, found: &mut Registration| server.join(found, join, &mut SysRng);
        self.step(name, FormatError::NotAdmitted, step).await
    }

    /// A licence for `content`, under the tables that the device has now. It ends at the time `end`, or never.
    ///
    /// # Errors
    /// [`Error::UnknownName`]. If the device is locked, revoked or not enrolled yet, or the database fails.
    pub async fn licence(
        &self,
        name: &str,
        content: &Content,
        end: Option<SystemTime>,
    ) -> Result<Vec<u8>> {
        let found = self.database().snapshot(name).await?;
        let found = found.ok_or_else(|| Error::UnknownName(name.into()))?;
        let device = self.derive(found.registration.licensed()?)?;
        Ok(match end {
            Some(end) => content.licence_until(&device, end),
            None => content.licence(&device),
        }?)
    }

    pub(crate) fn server(&self) -> Arc<Server<Key>> {
        self.0
            .server
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    pub(crate) fn derive(&self, tables: &TableId) -> Result<DeviceKey> {
        let server = self.server();
        let (secret, options) = (
            server.ring().pick(tables.secret)?,
            Options::new()
                .tag_len(server.tag_len)
                .senders(Senders::Peer),
        );
        Ok(secret.device_with(&tables.device, tables.suite.parse()?, &options)?)
    }

    /// Runs one of the protocol's steps on a device's registration. A name with none gets `unknown`.
    pub(crate) async fn step<T>(
        &self,
        name: &str,
        unknown: FormatError,
        step: impl Fn(&Server<Key>, &mut Registration) -> wbc::Result<T>,
    ) -> Result<T> {
        let is_counted = &AtomicBool::new(false);
        let step = &|registration: &mut Registration, read: &crate::rows::Snapshot| {
            let mut server = self.server();
            if read.answers_from > server.now() {
                Arc::make_mut(&mut server).answers_from = read.answers_from;
            }
            let outcome = step(&server, registration)?;
            let is_answer = registration.issued != read.registration.issued;
            if is_answer
                && !is_counted.swap(true, Relaxed)
                && !self.asks().allows(name, server.now())
            {
                return Err(Error::TooManyAsks(name.into()));
            }
            Ok(outcome)
        };
        let work = |mut to: Pooled| async move {
            to.get().change(name, || Err(unknown.into()), step).await
        };
        self.database().run(work).await
    }

    fn asks(&self) -> MutexGuard<'_, AskLimit> {
        self.0.asks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn configure(&self, change: impl FnOnce(&mut Server<Key>)) {
        change(Arc::make_mut(
            &mut self
                .0
                .server
                .write()
                .unwrap_or_else(PoisonError::into_inner),
        ));
    }
}

pub(crate) fn answer(name: &str, outcome: Outcome) -> Result<Vec<u8>> {
    match outcome {
        Outcome::Answer(answer) => Ok(answer),
        Outcome::Clone => Err(Error::Clone(name.into())),
    }
}

/// The offer is stored only if the ask that follows is answered.
fn offer_target(server: &Server<Key>, registration: &mut Registration) {
    let (now, target) = (server.now(), server.ring().secret_id());
    let offered = registration
        .open_offer(now)
        .map(|offer| (&offer.suite, offer.secret));
    let next = offered.or(registration
        .tables
        .as_ref()
        .map(|tables| (&tables.suite, tables.secret)));
    if let Some(suite) = next
        .filter(|next| next.1 != target)
        .map(|next| next.0.clone())
    {
        // Tables that a device cannot grow stay, until the operator rotates it to a suite that it can.
        let _offered = registration.rotate(&suite, target, now);
    }
}

async fn sweep(fleet: Weak<Shared>) {
    loop {
        tokio::time::sleep(SWEEP_PERIOD).await;
        let Some(fleet) = fleet.upgrade().map(Fleet) else {
            return;
        };
        fleet.asks().forget_rested(fleet.server().now());
        // A database that is down fails every request too, and the next sweep makes up for this one.
        let _swept = fleet.database().sweep().await;
    }
}

impl fmt::Debug for Fleet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fleet").finish_non_exhaustive()
    }
}

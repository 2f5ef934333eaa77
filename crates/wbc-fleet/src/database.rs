//! Migrating, and recovering from a restore.

use std::sync::Arc;

use tokio::sync::Mutex;
use wbc::FormatError;
use wbc::lease::{Clock, system_clock};

use crate::pool::Pool;
use crate::sql::{Connection, PATIENCE, Pooled, number, present};
use crate::{Error, Result};

/// For PostgreSQL and for SQLite. The schema's version is the number that have been applied.
const MIGRATIONS: &[[&str; 2]] = &[[
    include_str!("../migrations/postgres/1.sql"),
    include_str!("../migrations/sqlite/1.sql"),
]];
/// After a restore, asks wait for the next second, and for one more in case another server's clock is ahead.
const PAUSE_SECONDS: u64 = 2;

/// The fleet's database. It lists and revokes devices with no key, and a [`Fleet`](crate::Fleet) does the
/// rest. Clones share their connections.
///
/// It holds leases' secrets, so guard it and its backups. Whoever can write to it can admit a device.
#[derive(Clone, Debug)]
pub struct Database {
    pool: Pool,
    pub(crate) clock: Clock,
    recovering: Arc<Mutex<()>>,
}

impl Database {
    /// Connects to `sqlite:PATH` or `postgres://USER@HOST/NAME`, and makes or upgrades the fleet's tables,
    /// whose names start with `wbc_`. On Unix, a SQLite file is made for its owner alone.
    ///
    /// # Errors
    /// If the address is not valid, the database fails, or a later release has upgraded it.
    pub async fn connect(address: &str) -> Result<Self> {
        let database = Self {
            pool: Pool::connect(address).await?,
            clock: system_clock(),
            recovering: Arc::default(),
        };
        database.migrate().await?;
        database.recover(false).await?;
        Ok(database)
    }

    /// Takes the time from this clock, in seconds since 1970, in place of the system's.
    #[must_use]
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    /// Ends every lease and voids every challenge, so that no message is accepted a second time. Devices
    /// then take new leases by themselves.
    ///
    /// **Call it before anything serves from a restored SQLite file, a snapshot of a disk, or a copy of
    /// PostgreSQL's folder that started with no `recovery.signal`.** The fleet does it by itself after a
    /// failover, a recovery from a base backup or the loading of a dump, which PostgreSQL can tell.
    ///
    /// # Errors
    /// If the database fails.
    pub async fn restored(&self) -> Result<()> {
        self.recover(true).await
    }

    /// Deletes the leases that have ended, with their secrets, and returns their number. A
    /// [`Fleet`](crate::Fleet) does this every minute.
    ///
    /// # Errors
    /// If the database fails.
    pub async fn sweep(&self) -> Result<u64> {
        let (mut connection, now) = (self.connection().await?, [number(self.clock.now())]);
        let ended = connection
            .get()
            .execute("DELETE FROM wbc_leases WHERE expiry <= $1", &now)
            .await?;
        // SQLite's log would keep the deleted secrets until it is overwritten. This does not wait for a
        // reader, such as a backup, since requests would wait too.
        let truncate = "PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)";
        let truncated = connection.get().run(["", truncate]).await;
        // On its own, since a script stops at a failure, such as a full disk.
        let wait_again = "PRAGMA busy_timeout = 5000";
        connection.get().run(["", wait_again]).await?;
        truncated.map(|()| ended)
    }

    /// Checks that the database takes a durable write, which changes nothing. It also recovers from a restore
    /// that it can tell.
    ///
    /// # Errors
    /// If it does not answer or cannot be written, or the restore or the recovery is still under way.
    pub async fn check(&self) -> Result<()> {
        let work = |mut connection: Pooled| async move {
            let mut connection = connection.get();
            connection.check_sound().await?;
            let mut transaction = connection.begin().await?;
            // There and back, since SQLite writes nothing for a value that stays the same.
            for _ in 0..2 {
                let flip = "UPDATE wbc_state SET answers_from = ~answers_from";
                transaction.get().execute(flip, &[]).await?;
            }
            transaction.commit().await
        };
        self.run(work).await
    }

    /// Closes the connections, once those in use have come back.
    pub async fn close(&self) {
        self.pool.close().await;
    }

    pub(crate) async fn connection(&self) -> Result<Pooled> {
        self.pool.acquire().await
    }

    /// Runs `work` on a connection. If it finds the database restored, this recovers and runs it again.
    pub(crate) async fn run<T, F>(&self, work: impl Fn(Pooled) -> F) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        match work(self.connection().await?).await {
            Err(error) if error.is_restore() => {}
            outcome => return outcome,
        }
        // A large fleet's recovery outlasts the request that starts it, so it is a task of its own.
        let recovery = async {
            let (turn, database) = (self.recovering.clone().lock_owned().await, self.clone());
            tokio::spawn(async move { database.recover(false).await.inspect(|()| drop(turn)) })
                .await
        };
        match tokio::time::timeout(PATIENCE, recovery).await {
            Ok(Ok(recovered)) => recovered?,
            _ => return Err(FormatError::JustRestored.into()),
        }
        work(self.connection().await?).await
    }

    async fn migrate(&self) -> Result<()> {
        let mut connection = self.connection().await?;
        let mut connection = connection.get();
        // So that a user who may not make tables can serve.
        if version(&mut connection)
            .await
            .is_ok_and(|version| version == MIGRATIONS.len() as u64)
        {
            return Ok(());
        }
        let mut transaction = connection.begin().await?;
        let to = &mut transaction.get();
        // Instances that start together take turns. The lock's number spells "wbc".
        to.run(["SELECT pg_advisory_xact_lock(7823971)", ""])
            .await?;
        to.execute(
            "CREATE TABLE IF NOT EXISTS wbc_migrations (version BIGINT PRIMARY KEY)",
            &[],
        )
        .await?;
        let version = version(to).await?;
        let pending = MIGRATIONS
            .get(version as usize..)
            .ok_or(Error::NewerSchema(version))?;
        for (&script, version) in pending.iter().zip(version + 1..) {
            to.run(script).await?;
            to.execute("INSERT INTO wbc_migrations VALUES ($1)", &[number(version)])
                .await?;
        }
        transaction.commit().await
    }

    async fn recover(&self, is_told: bool) -> Result<()> {
        let mut connection = self.connection().await?;
        let mut connection = connection.get();
        match connection.check_sound().await {
            Err(error) if error.is_restore() => {}
            Ok(()) if is_told => {}
            outcome => return outcome,
        }
        let mut transaction = connection.begin().await?;
        let to = &mut transaction.get();
        // Of several instances that notice, the first one does it.
        to.run(["SELECT FROM wbc_state FOR UPDATE", ""]).await?;
        let sql = "UPDATE wbc_state SET origin = (SELECT origin FROM wbc_origin), answers_from = $1 \
                   WHERE $2 = 1 OR origin <> (SELECT origin FROM wbc_origin)";
        let values = [
            number(self.clock.now() + PAUSE_SECONDS),
            number(is_told.into()),
        ];
        if to.execute(sql, &values).await? == 1 {
            // The devices come first, so that no step that is under way can still add a lease.
            to.run([
                "UPDATE wbc_devices SET revision = (random() * 9e18)::bigint, \
                 challenge_key = sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())); \
                 DELETE FROM wbc_leases",
                "UPDATE wbc_devices SET revision = random(), challenge_key = randomblob(32); \
                 DELETE FROM wbc_leases",
            ])
            .await?;
        }
        transaction.commit().await
    }
}

async fn version(to: &mut Connection<'_>) -> Result<u64> {
    let mut rows = to
        .fetch("SELECT max(version) FROM wbc_migrations", &[])
        .await?;
    Ok(present(rows.pop())?.number()?.unwrap_or(0))
}

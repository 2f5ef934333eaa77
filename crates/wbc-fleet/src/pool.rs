//! Connecting to either database.

use std::fs::OpenOptions;
use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{Connection as _, PgConnection, PgPool, SqlitePool};

use crate::sql::{PATIENCE, Pooled, within};
use crate::{Error, Result};

const POSTGRES_CONNECTIONS: u32 = 16;
/// A connection that has been idle for longer is tested before it is used.
const TRUSTED_IDLE: Duration = Duration::from_secs(1);

/// A counter that was accepted must outlive a crash, and any stronger setting stays. Each statement finds
/// its rows by an index, so one plan serves however the tables grow, and locks them in a batch's order.
/// An instance that hangs in a transaction must not keep its locks.
pub const POSTGRES_SESSION: &str = "SELECT set_config('synchronous_commit', 'on', false) \
                                WHERE current_setting('synchronous_commit') = 'off'; \
                                SET plan_cache_mode = force_generic_plan; SET enable_seqscan = off; \
                                SET enable_hashjoin = off; SET enable_mergejoin = off; SET jit = off; \
                                SET default_transaction_isolation = 'read committed'; \
                                SET idle_in_transaction_session_timeout = '60s'";

#[derive(Clone, Debug)]
pub(crate) enum Pool {
    Postgres(PgPool),
    Sqlite(SqlitePool),
}

impl Pool {
    pub(crate) async fn connect(address: &str) -> Result<Self> {
        Ok(match address.split_once(':') {
            Some(("postgres" | "postgresql", _)) => Self::Postgres(postgres(address).await?),
            Some(("sqlite", path)) => {
                Self::Sqlite(sqlite(path.strip_prefix("//").unwrap_or(path)).await?)
            }
            _ => return Err(Error::Address),
        })
    }

    pub(crate) async fn acquire(&self) -> Result<Pooled> {
        Ok(match self {
            Self::Postgres(pool) => Pooled::Postgres(pool.acquire().await?),
            Self::Sqlite(pool) => Pooled::Sqlite(pool.acquire().await?),
        })
    }

    pub(crate) async fn close(&self) {
        match self {
            Self::Postgres(pool) => pool.close().await,
            Self::Sqlite(pool) => pool.close().await,
        }
    }
}

async fn postgres(address: &str) -> Result<PgPool> {
    let address: PgConnectOptions = address.parse().map_err(|_| Error::Address)?;
    // The pool would try again and again, and then hide why it failed.
    within(PATIENCE, async {
        PgConnection::connect_with(&address).await?.close().await
    })
    .await?;
    let options = PgPoolOptions::new()
        .max_connections(POSTGRES_CONNECTIONS)
        .acquire_timeout(PATIENCE)
        .after_connect(|connection, _| {
            Box::pin(async move {
                sqlx::raw_sql(POSTGRES_SESSION)
                    .execute(connection)
                    .await
                    .map(drop)
            })
        })
        // That would be one more round trip for each request.
        .test_before_acquire(false)
        .before_acquire(|connection, history| {
            Box::pin(async move {
                Ok(history.idle_for < TRUSTED_IDLE || connection.ping().await.is_ok())
            })
        })
        // The pool's own test has no time limit, so a server that vanished would keep every place in it.
        .after_release(|connection, _| {
            Box::pin(async move { within(PATIENCE, connection.ping()).await.map(|()| true) })
        });
    Ok(options.connect_lazy_with(address))
}

async fn sqlite(path: &str) -> Result<SqlitePool> {
    // A database in memory would forget its counters, and options in a URI could turn durability off.
    if path.is_empty() || path == ":memory:" || path.starts_with("file:") || path.contains('?') {
        return Err(Error::Address);
    }
    let mut new_file = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut new_file, 0o600);
    // Any failure shows when SQLite opens it. A file that exists is not opened here, since closing it
    // would drop the locks of this process's other connections.
    let _made = new_file.write(true).create_new(true).open(path).map(drop);
    let file = SqliteConnectOptions::new()
        .filename(path)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        .pragma("fullfsync", "ON")
        .pragma("secure_delete", "ON")
        .busy_timeout(PATIENCE / 2);
    // SQLite has one writer anyway, and a queue for the connection is fairer than polling its lock.
    let options = SqlitePoolOptions::new()
        .max_connections(1)
        .acquire_timeout(PATIENCE);
    Ok(options
        .test_before_acquire(false)
        .connect_with(file)
        .await?)
}

use std::sync::Arc;
use std::time::Duration;

use wbc_fleet::Fleet;

use crate::health::LastCheck;
use crate::metrics::Metrics;

/// Puts a [`Fleet`] behind HTTP. Clones share the fleet and the metrics.
#[derive(Clone, Debug)]
pub struct Gateway {
    pub(crate) fleet: Fleet,
    pub(crate) limits: Limits,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) last_check: Arc<LastCheck>,
}

/// What one client or one backend may cost. Start from the default, and set the fields that you need.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The most bytes in a call, as it is sent. By default 2 GiB.
    pub max_call_len: u64,
    /// How long a client may be silent or leave a reply unread, and how long it has to prove who it is. By
    /// default 30 seconds.
    pub client_timeout: Duration,
    /// How long the backend may be silent or leave a body unread. By default 60 seconds.
    pub backend_timeout: Duration,
    /// The most open connections on one listener of [`Gateway::serve`]. By default 4,096.
    pub max_connections: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_call_len: 2 << 30,
            client_timeout: Duration::from_secs(30),
            backend_timeout: Duration::from_secs(60),
            max_connections: 4096,
        }
    }
}

impl Gateway {
    /// A gateway with the default [`Limits`].
    pub fn new(fleet: Fleet) -> Self {
        Self {
            fleet,
            limits: Limits::default(),
            metrics: Arc::default(),
            last_check: Arc::default(),
        }
    }

    /// Uses these limits in the routes that it makes from now on.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }
}

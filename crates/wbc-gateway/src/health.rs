//! Whether the gateway can serve, for load balancers.

use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::StatusCode;
use tokio::sync::Mutex;

use crate::Gateway;

/// A check writes to the database and anyone may ask for one, so its outcome serves for this long.
const LIFE: Duration = Duration::from_secs(1);

/// Whether the last check succeeded, and when it ended.
pub(crate) type LastCheck = Mutex<Option<(bool, Instant)>>;

pub(crate) async fn health(State(gateway): State<Gateway>) -> (StatusCode, &'static str) {
    let mut last = gateway.last_check.clone().lock_owned().await;
    // A task of its own, so that the outcome is kept even if this client hangs up.
    let checking = tokio::spawn(async move {
        if let Some((is_well, _)) = last.filter(|(_, ended)| ended.elapsed() < LIFE) {
            return is_well;
        }
        let outcome = gateway.fleet.database().check().await;
        *last = Some((outcome.is_ok(), Instant::now()));
        (outcome.map_err(|error| gateway.report(&error.into(), None))).is_ok()
    });
    match checking.await {
        Ok(true) => (StatusCode::OK, "ok\n"),
        _ => (
            StatusCode::SERVICE_UNAVAILABLE,
            "the database does not answer, or cannot be written\n",
        ),
    }
}

//! The routes that devices use.

use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use wbc::lease::{Ask, check_name};

use crate::Gateway;
use crate::call;
use crate::health::health;
use crate::refusal::Refusal;
use crate::source::Source;

/// More than any name or ask.
const MAX_HANDSHAKE_LEN: u64 = 1024;

impl Gateway {
    /// `POST /challenge`, `/ask` and `/call`, and `GET /health`. Merge or nest them in your own router.
    ///
    /// Each authentic call goes to `backend` once, as `POST /<route>`, where a handler takes a
    /// [`DeviceCall`](crate::DeviceCall) or a [`Caller`](crate::Caller). The status and the body of its
    /// response are sealed for the device.
    pub fn device_routes<S: Clone + Send + Sync + 'static>(&self, backend: Router) -> Router<S> {
        // Without this, axum would build the backend's services again for each call.
        let backend: Router = backend.with_state(());
        let call = |State(gateway), body| call(gateway, backend, body);
        Router::new()
            .route("/challenge", post(challenge))
            .route("/ask", post(ask).layer(from_fn(to_its_end)))
            .route("/call", post(call))
            .route("/health", get(health))
            .with_state(self.clone())
    }

    /// A device learns only the status of a refusal.
    fn respond(
        &self,
        path: &'static str,
        name: Option<&str>,
        outcome: Result<Body, Refusal>,
    ) -> Response {
        let response = match outcome {
            // The second header keeps nginx from holding a reply back.
            Ok(body) => {
                let headers = [
                    (CONTENT_TYPE.as_str(), "application/octet-stream"),
                    ("x-accel-buffering", "no"),
                ];
                (headers, body).into_response()
            }
            Err(refusal) => {
                self.report(&refusal, name);
                refusal.status().into_response()
            }
        };
        self.metrics
            .requests
            .add((path, response.status().as_u16()));
        response
    }
}

async fn challenge(State(gateway): State<Gateway>, body: Body) -> Response {
    let outcome = async {
        let name = Source::new(body, MAX_HANDSHAKE_LEN, gateway.limits)
            .whole()
            .await?;
        let name = str::from_utf8(&name).or(Err(wbc::Error::from(wbc::FormatError::Name)))?;
        check_name(name).map_err(wbc::Error::from)?;
        Ok(gateway.fleet.challenge(name).await?.to_vec().into())
    };
    gateway.respond("/challenge", None, outcome.await)
}

async fn ask(State(gateway): State<Gateway>, body: Body) -> Response {
    let ask = match Source::new(body, MAX_HANDSHAKE_LEN, gateway.limits)
        .whole()
        .await
    {
        Ok(ask) => ask,
        Err(refusal) => return gateway.respond("/ask", None, Err(refusal)),
    };
    let outcome = gateway
        .fleet
        .ask(&ask)
        .await
        .map(Body::from)
        .map_err(Refusal::from);
    let name = outcome
        .is_err()
        .then(|| Ask::parse(&ask).ok())
        .flatten()
        .map(|ask| ask.name);
    gateway.respond("/ask", name, outcome)
}

async fn call(gateway: Gateway, backend: Router, body: Body) -> Response {
    let started = Instant::now();
    let source = Source::new(body, gateway.limits.max_call_len, gateway.limits);
    let start = source.start();
    let outcome = call::serve(&gateway, backend, source).await;
    gateway.metrics.time_call(started.elapsed());
    let name = outcome.is_err().then(|| start.claimed_name()).flatten();
    gateway.respond("/call", name.as_deref(), outcome)
}

/// hyper drops a handler whose client hangs up, though the database may still store its change. A clone
/// alarm or a revocation would then be missing from the log.
pub(crate) async fn to_its_end(request: Request, next: Next) -> Response {
    let handled = tokio::spawn(next.run(request)).await;
    handled.unwrap_or_else(|_| StatusCode::SERVICE_UNAVAILABLE.into_response())
}

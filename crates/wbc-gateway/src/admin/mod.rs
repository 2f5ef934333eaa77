//! The routes that the backend and the operator use. `openapi.json` describes them.

mod admission;
mod devices;
mod licences;
mod problem;
mod sensors;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::middleware::{Next, from_fn, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};

pub use self::devices::device_json;
pub use self::licences::Contents;
use self::problem::Problem;
use crate::health::health;
use crate::routes::to_its_end;
use crate::{Gateway, Token};

const MAX_JSON_LEN: usize = 64 << 10;

impl Gateway {
    /// The routes that admit, list, rotate and revoke devices, issue licences for `contents`, carry sensors'
    /// packets and give the metrics. Each demands the `token`. Serve them where only your backend can connect.
    pub fn admin_routes<S: Clone + Send + Sync + 'static>(
        &self,
        token: Token,
        contents: Option<Contents>,
    ) -> Router<S> {
        let list_limit = DefaultBodyLimit::max(wbc::DeviceList::MAX_FILE_LEN as usize);
        let licence = |gateway, name, order| licences::issue(gateway, contents, name, order);
        let openapi = (
            [(CONTENT_TYPE, "application/json")],
            include_str!("../../openapi.json"),
        );
        Router::new()
            .route(
                "/devices",
                get(devices::list)
                    .post(admission::admit_list)
                    .layer(list_limit),
            )
            .route(
                "/devices/{name}",
                get(devices::show)
                    .put(admission::admit)
                    .delete(devices::revoke),
            )
            .route("/devices/{name}/rotation", post(devices::rotate))
            // This covers only the routes above, whose changes are logged.
            .route_layer(from_fn(to_its_end))
            .route("/devices/{name}/licences", post(licence))
            .route("/devices/{name}/challenge", post(sensors::challenge))
            .route("/devices/{name}/join", post(sensors::join))
            .route("/devices/{name}/open", post(sensors::open))
            .route("/devices/{name}/seal", post(sensors::seal))
            .route("/devices/{name}/new-key", post(sensors::new_key))
            .route("/secrets", get(devices::secrets))
            .route("/metrics", get(metrics))
            .route("/health", get(health))
            .route("/openapi.json", get(openapi))
            .layer(DefaultBodyLimit::max(MAX_JSON_LEN))
            .route_layer(from_fn_with_state((self.clone(), token), guard))
            .with_state(self.clone())
    }
}

async fn guard(
    State((gateway, token)): State<(Gateway, Token)>,
    request: Request,
    next: Next,
) -> Response {
    if !request
        .headers()
        .get(AUTHORIZATION)
        .is_some_and(|header| token.is_in(header))
    {
        gateway.metrics.refusals.add("AdminToken");
        let text = "send the admin token, as Authorization: Bearer TOKEN";
        let problem = Problem::new(StatusCode::UNAUTHORIZED, "AdminToken", text);
        return ([(WWW_AUTHENTICATE, "Bearer")], problem).into_response();
    }
    let path = request.uri().path().to_owned();
    let response = next.run(request).await;
    if let Some(problem) = response.extensions().get::<Problem>() {
        problem.report(&gateway, &path);
    }
    response
}

async fn metrics(State(gateway): State<Gateway>) -> impl IntoResponse {
    (
        [(CONTENT_TYPE, "text/plain; version=0.0.4")],
        gateway.metrics.to_string(),
    )
}

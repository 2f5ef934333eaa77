//! Admitting one device, or a list of them.

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use serde_json::json;
use wbc::DeviceList;
use wbc_fleet::{Admission, Admit, Error};

use super::devices::show;
use super::problem::{Answer, Fields, Name, Parameters, Problem, Upload, parse};
use crate::Gateway;

const DEFAULT_SUITE: &str = "bigkey-64m";
/// A list goes into the database in parts, so that devices' calls are served between them.
const PART_LEN: usize = 100;

#[derive(Clone, Copy, Default, Deserialize, PartialEq)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    #[default]
    Bound,
    Plain,
    Unleased,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Tables {
    Enrol,
    EnrolAnyTime,
    Delivered,
}

/// The JSON for one device, or the query for a list. Only a list has columns.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Terms {
    public_key: Option<String>,
    column: Option<String>,
    key_column: Option<String>,
    #[serde(default)]
    kind: Kind,
    suite: Option<String>,
    secret: Option<String>,
    tables: Option<Tables>,
    #[serde(default)]
    replace: bool,
    #[serde(default)]
    start_records: bool,
}

impl Terms {
    fn check(&self, has_key: bool, key_field: &str) -> Result<(), Problem> {
        let is_bound = self.kind == Kind::Bound;
        let fault = if is_bound && !has_key {
            &format!("a bound device needs {key_field}")
        } else if !is_bound && (has_key || self.tables.is_some()) {
            &format!("only a bound device has {key_field} or tables")
        } else if !is_bound && self.suite.is_none() {
            "a plain or an unleased device needs a suite"
        } else if self.start_records && self.kind != Kind::Unleased {
            "only an unleased device has records to start"
        } else {
            return Ok(());
        };
        Err(Problem::invalid(fault))
    }

    fn admit(&self, name: &str, key: Option<&str>) -> Result<Admit, Problem> {
        wbc::lease::check_name(name).map_err(Error::from)?;
        let suite = parse("suite", self.suite.as_deref().unwrap_or(DEFAULT_SUITE))?;
        let admission = match self.tables {
            None | Some(Tables::Enrol) => Admission::Offer,
            Some(Tables::EnrolAnyTime) => Admission::OfferWithoutEnd,
            Some(Tables::Delivered) => Admission::Delivered,
        };
        let admit = match (key, self.kind) {
            (Some(key), _) => Admit::bound(name, suite, parse("public_key", key)?, admission),
            (None, Kind::Plain) => Admit::plain(name, suite),
            (None, _) => Admit::unleased(name, suite),
        };
        let admit = admit.replacing(self.replace);
        Ok(match &self.secret {
            Some(secret) => admit.under(parse("secret", secret)?),
            None => admit,
        })
    }

    /// Checks every line before any device is admitted.
    fn read_list(&self, file: &[u8]) -> Result<(DeviceList, Vec<Admit>), Problem> {
        self.check(self.key_column.is_some(), "key_column")?;
        // No key is admitted twice, so ten minutes by default would spend a whole factory's keys.
        if self.key_column.is_some() && self.tables.is_none() {
            return Err(Problem::invalid(
                "a list of bound devices needs tables, which for a factory is enrol-any-time",
            ));
        }
        let columns = match (&self.public_key, &self.column, &self.key_column) {
            (Some(_), ..) => {
                return Err(Problem::invalid("a list has key_column, and no public_key"));
            }
            (_, None, Some(_)) => {
                return Err(Problem::invalid("column must name the column of the names"));
            }
            (_, names, keys) => Vec::from_iter(names.iter().chain(keys).map(String::as_str)),
        };
        let list = DeviceList::read(file, &columns).map_err(|error| match error.advice() {
            Some(advice) => Problem::invalid(format_args!(
                "{error}; {}",
                advice.replace("--column", "column")
            )),
            None => Problem::invalid(error),
        })?;
        let admits = list.iter().map(|device| {
            let key = self.key_column.is_some().then(|| device.cell(1));
            self.admit(device.id(), key)
                .map_err(|problem| problem.at(format_args!("line {}", device.line())))
        });
        let admits = admits.collect::<Result<_, _>>()?;
        Ok((list, admits))
    }
}

pub(super) async fn admit(
    gateway: State<Gateway>,
    name: Name,
    Fields(terms): Fields<Terms>,
) -> Answer {
    if terms.column.is_some() || terms.key_column.is_some() {
        return Err(Problem::invalid("only a list has columns"));
    }
    terms.check(terms.public_key.is_some(), "public_key")?;
    gateway
        .fleet
        .admit(terms.admit(&name.0, terms.public_key.as_deref())?)
        .await?;
    if terms.start_records {
        gateway.fleet.start_records(&name.0).await?;
    }
    tracing::info!(device = ?name.0, "admitted");
    show(gateway, name).await
}

pub(super) async fn admit_list(
    State(gateway): State<Gateway>,
    Parameters(terms): Parameters<Terms>,
    Upload(file): Upload,
) -> Answer {
    let starts_records = terms.start_records;
    let reading = tokio::task::spawn_blocking(move || terms.read_list(&file));
    let (list, admits) = reading
        .await
        .map_err(|error| Error::from(std::io::Error::from(error)))??;
    for (first, part) in (0..).step_by(PART_LEN).zip(admits.chunks(PART_LEN)) {
        let stopped = |error| {
            Problem::from(error).at(format_args!(
                "the list stopped once at least its first {first} devices were admitted, \
                 and it is safe to send all of it again"
            ))
        };
        gateway.fleet.admit_all(part).await.map_err(stopped)?;
        for index in (first..first + part.len()).filter(|_| starts_records) {
            gateway
                .fleet
                .start_records(list.device(index).id())
                .await
                .map_err(stopped)?;
        }
    }
    tracing::info!(devices = admits.len(), "admitted a list");
    Ok(Json(json!({ "admitted": admits.len() })))
}

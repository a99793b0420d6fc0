use std::error::Error;

use base64::prelude::{Engine, BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{json, Value};

/// How a call ended. Nulls in a result are left out on the wire.
pub type Outcome = Result<Value, Failure>;

pub fn done() -> Outcome {
    Ok(json!({}))
}

#[derive(Debug)]
pub enum Failure {
    /// The client returned an error.
    Client { message: String, kind: String, code: Option<i32> },
    /// The build has no API for the call, or for one of its options or fields.
    Unsupported(String),
    /// The driver is at fault, or the call makes no sense.
    Driver(String),
    /// No failure: a callback answers the call, through `Harness::completed`.
    AnsweredLater,
}

impl Failure {
    pub fn client(error: &(dyn Error + 'static), kind: impl ToString, code: Option<i32>) -> Self {
        let mut texts: Vec<_> =
            std::iter::successors(Some(error), |&error| error.source()).map(ToString::to_string).collect();
        texts.dedup();
        Self::Client { message: texts.join(": "), kind: kind.to_string(), code }
    }

    pub fn no_api(name: &str) -> Self {
        Self::Unsupported(format!("this build has no API for {name:?}"))
    }

    pub fn unknown(what: &str, value: impl std::fmt::Display) -> Self {
        Self::Driver(format!("unknown {what} {value}"))
    }

    pub(crate) fn no_thread(error: std::io::Error) -> Self {
        Self::Driver(format!("cannot start a thread: {error}"))
    }

    pub(crate) fn reason(self) -> String {
        match self {
            Self::Driver(reason) => reason,
            other => format!("{other:?}"),
        }
    }
}

#[derive(Deserialize)]
pub struct Subscription {
    pub topic: String,
    pub expression: String,
    #[serde(default)]
    filter: String,
}

impl Subscription {
    pub fn is_sql(&self) -> bool {
        self.filter == "sql"
    }
}

/// The harness's answer to a callback.
#[derive(Deserialize)]
pub struct Answer {
    pub outcome: String,
    pub suspend_ms: Option<i64>,
}

impl Answer {
    pub(crate) fn plain(outcome: &str) -> Self {
        Self { outcome: outcome.into(), suspend_ms: None }
    }
}

pub fn encode_body(body: &[u8]) -> String {
    BASE64_STANDARD.encode(body)
}

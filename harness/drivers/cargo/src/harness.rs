//! What the driver holds for one client, and that client's callbacks to the harness.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use base64::prelude::{Engine, BASE64_STANDARD};
use serde::Deserialize;
use serde_json::{json, Value};

use crate::connection::Connection;
use crate::faults::own_code;
use crate::{Answer, Failure, Outcome};

pub type Message = Arc<dyn Any + Send + Sync>;

static LAST_REF: AtomicU64 = AtomicU64::new(0);
static MESSAGES: Mutex<BTreeMap<String, Message>> = Mutex::new(BTreeMap::new());

pub fn received(name: &str) -> Result<Message, Failure> {
    MESSAGES.lock().unwrap().get(name).cloned().ok_or_else(|| Failure::unknown("ref", name))
}

#[derive(Default)]
pub struct Session {
    pub kind: String,
    pub bulk: bool,
    refs: Mutex<BTreeSet<String>>,
    processed: Mutex<Vec<String>>,
}

impl Session {
    pub fn new(kind: String, bulk: bool) -> Self {
        Self { kind, bulk, ..Self::default() }
    }

    /// Records the bodies of described messages for the next drain, without their padding.
    pub fn record(&self, descriptions: &[Value]) {
        self.processed.lock().unwrap().extend(descriptions.iter().map(|description| {
            let body = BASE64_STANDARD.decode(description["body_base64"].as_str().unwrap_or_default());
            String::from_utf8_lossy(&body.unwrap_or_default()).trim_end_matches('.').to_owned()
        }));
    }

    pub fn take_processed(&self) -> Vec<String> {
        mem::take(&mut self.processed.lock().unwrap())
    }

    pub fn release(&self, descriptions: &[Value]) {
        for name in descriptions.iter().filter_map(|description| description["ref"].as_str()) {
            self.refs.lock().unwrap().remove(name);
            MESSAGES.lock().unwrap().remove(name);
        }
    }

    /// A client that leaks its listener keeps the session too, so this empties it.
    pub fn forget(&self) {
        let refs = mem::take(&mut *self.refs.lock().unwrap());
        MESSAGES.lock().unwrap().retain(|name, _| !refs.contains(name));
        self.take_processed();
    }
}

/// The way back to the harness from one call, for the client's callbacks to keep.
#[derive(Clone)]
pub struct Harness {
    pub client: String,
    pub(crate) session: Arc<Session>,
    pub(crate) connection: Arc<Connection>,
    pub(crate) answer: Arc<dyn Fn(Outcome) + Send + Sync>,
    pub(crate) ask_when_sent: bool,
}

impl Harness {
    /// Adds a ref to the description of a message, by which later calls get the given value.
    pub fn remember(&self, mut description: Value, message: impl Any + Send + Sync) -> Value {
        let name = format!("m{}", LAST_REF.fetch_add(1, Ordering::Relaxed) + 1);
        description["ref"] = json!(name);
        MESSAGES.lock().unwrap().insert(name.clone(), Arc::new(message));
        self.session.refs.lock().unwrap().insert(name);
        description
    }

    /// Answers an async send from the client's completion callback.
    pub fn completed(&self, outcome: impl FnOnce() -> Outcome) {
        if self.ask_when_sent {
            self.ask("sent", &["ok"], || None);
        }
        (self.answer)(own_code(outcome));
    }

    pub fn consume(&self, describe: impl FnOnce() -> Vec<Value>) -> Answer {
        if !self.session.bulk {
            return self.ask("consume", &["fail", "ok", "throw", "suspend", "partial"], || Some(describe()));
        }
        self.unless_fault("fail", || {
            let descriptions = describe();
            self.session.record(&descriptions);
            self.session.release(&descriptions);
            Ok(Answer::plain("ok"))
        })
    }

    pub fn execute(&self) -> String {
        self.ask("execute", RESOLUTIONS, || None).outcome
    }

    pub fn check(&self, describe: impl FnOnce() -> Value) -> String {
        self.ask("check", RESOLUTIONS, || Some(vec![describe()])).outcome
    }

    /// The first outcome is the one to take if the harness cannot be asked.
    fn ask(&self, callback: &str, outcomes: &[&str], describe: impl FnOnce() -> Option<Vec<Value>>) -> Answer {
        self.unless_fault(outcomes[0], || {
            let question = json!({"callback": callback, "client": self.client, "messages": describe()});
            let Some(line) = self.connection.ask(question) else { return Ok(Answer::plain(outcomes[0])) };
            let answer = Answer::deserialize(&line).ok().filter(|answer| outcomes.contains(&answer.outcome.as_str()));
            answer.ok_or_else(|| Failure::Driver(format!("{callback} cannot take the answer {line}")))
        })
    }

    fn unless_fault(&self, outcome_after_fault: &str, action: impl FnOnce() -> Result<Answer, Failure>) -> Answer {
        own_code(action).unwrap_or_else(|fault| {
            self.connection.write(json!({"driver_error": fault.reason(), "client": self.client}));
            Answer::plain(outcome_after_fault)
        })
    }
}

const RESOLUTIONS: &[&str] = &["unknown", "commit", "rollback"];

//! Routes the harness's lines: each call to its client, each answer to the callback that waits.

use std::any::Any;
use std::collections::HashMap;
use std::panic::Location;
use std::sync::{Arc, Condvar, Mutex};
use std::{env, io, mem, process, thread};

use serde_json::{json, Value};
use tokio::runtime::Handle;

use crate::connection::{Connection, Incoming};
use crate::harness::{received, Session};
use crate::{bulk, done, faults, usage, Failure, Fields, Harness, Outcome};

/// A client that was built. Each call has a thread of its own, so it may block.
pub trait Client: Send + Sync {
    fn start(&self) -> Result<(), Failure>;

    fn call(&self, call: &mut Call) -> Outcome;

    /// The runtime in which an application would drop the client.
    fn runtime(&self) -> Handle;

    /// Whether the client's API lets other calls run during `start`.
    fn takes_early_calls(&self) -> bool {
        false
    }
}

type Build = fn(&mut Call) -> Result<Arc<dyn Client>, Failure>;

pub struct Call {
    pub name: String,
    pub arguments: Fields,
    pub harness: Harness,
}

impl Call {
    /// The value that was remembered for the argument `ref`.
    pub fn received<Message: Any + Send + Sync>(&mut self) -> Result<Arc<Message>, Failure> {
        let name: String = self.arguments.required("ref")?;
        received(&name)?.downcast().map_err(|_| Failure::Driver(format!("{} cannot use the message {name}", self.name)))
    }

    /// Makes the call and answers it.
    pub(crate) fn attempt(mut self, action: impl FnOnce(&mut Call) -> Outcome) {
        match faults::calling_client(|| action(&mut self)) {
            Some(Err(Failure::AnsweredLater)) => {}
            Some(outcome) => (self.harness.answer)(outcome),
            // The end of the program stops the runtime under the calls that still run.
            None if self.harness.connection.is_exiting() => {}
            // The panic would end an application that made the call from `main`.
            None => process::exit(101),
        }
    }
}

/// Unoptimised futures are large.
pub(crate) fn new_thread() -> thread::Builder {
    thread::Builder::new().stack_size(32 << 20)
}

#[derive(Default)]
struct Slot {
    is_starting: bool,
    client: Option<Arc<dyn Client>>,
}

#[derive(Default)]
struct Entry {
    session: Arc<Session>,
    slot: Mutex<Slot>,
    changed: Condvar,
}

impl Entry {
    fn publish(&self, client: Option<Arc<dyn Client>>) {
        let mut slot = self.slot.lock().unwrap();
        if mem::take(&mut slot.is_starting) {
            slot.client = client;
        }
        self.changed.notify_all();
    }

    fn await_client(&self) -> Option<Arc<dyn Client>> {
        self.changed.wait_while(self.slot.lock().unwrap(), |slot| slot.is_starting).unwrap().client.clone()
    }

    fn forget(&self) {
        self.session.forget();
        let client = self.slot.lock().unwrap().client.take();
        if let Some(runtime) = client.as_ref().map(|client| client.runtime()) {
            let _context = runtime.enter();
            drop(client);
        }
    }
}

struct Dispatcher {
    connection: Arc<Connection>,
    build: Build,
    /// A closed client stays until `forget`, so that a later call gets its own answer.
    clients: Mutex<HashMap<String, Arc<Entry>>>,
}

/// Answers the harness's calls. Returns after the call `exit`, and ends the process if the connection ends before.
#[track_caller]
pub fn serve(name: &str, version: &str, capabilities: &[&str], build: Build) {
    faults::watch_panics(Location::caller().file());
    let capabilities = [capabilities, &["exit", "usage", "bulk", "default_identity", "acting"]].concat();
    let hello =
        json!({"protocol": 1, "client": name, "version": version, "pid": process::id(), "capabilities": capabilities});
    if let Err(error) = converse(hello, build) {
        eprintln!("the connection to the harness in RMQCONFORM_HARNESS failed: {error}");
        process::exit(1);
    }
}

fn converse(hello: Value, build: Build) -> io::Result<()> {
    let connection = Arc::new(Connection::open(&env::var("RMQCONFORM_HARNESS").map_err(io::Error::other)?)?);
    let dispatcher = Arc::new(Dispatcher { connection: connection.clone(), build, clients: Mutex::default() });
    connection.write(json!({"hello": hello}));
    for line in connection.lines() {
        if let Err(fault) = dispatcher.accept(&line?) {
            connection.write(json!({"driver_error": fault.reason()}));
        }
    }
    if !connection.is_exiting() {
        process::exit(0);
    }
    let clients = mem::take(&mut *dispatcher.clients.lock().unwrap());
    clients.values().for_each(|entry| entry.forget());
    Ok(())
}

impl Dispatcher {
    /// Never blocks: every call runs on another thread.
    fn accept(self: &Arc<Self>, text: &str) -> Result<(), Failure> {
        let unreadable = |error| Failure::Driver(format!("cannot read a line: {error}"));
        let line: Value = serde_json::from_str(text).map_err(unreadable)?;
        if let Some(callback) = line["answer"].as_u64() {
            return self.connection.pass_to_callback(callback, Incoming::Answer(line));
        }
        let text = |key| line[key].as_str().unwrap_or_default().to_owned();
        let (name, client, inside) = (text("call"), text("client"), line["inside"].as_u64());
        if name == "start" {
            let session = Arc::new(Session::new(text("kind"), line["options"]["bulk"] == true));
            let slot = Mutex::new(Slot { is_starting: true, client: None });
            self.clients.lock().unwrap().insert(client.clone(), Arc::new(Entry { session, slot, ..Entry::default() }));
        }
        let entry = self.clients.lock().unwrap().get(&client).cloned();
        let (connection, id) = (self.connection.clone(), line["id"].clone());
        let harness = Harness {
            client,
            session: entry.as_ref().map(|entry| entry.session.clone()).unwrap_or_default(),
            connection: connection.clone(),
            answer: Arc::new(move |outcome| connection.answer(&id, outcome)),
            ask_when_sent: line["ask"] == true,
        };
        let (answer, dispatcher) = (harness.answer.clone(), self.clone());
        let call = Call { name, arguments: serde_json::from_value(line).map_err(unreadable)?, harness };
        let work = move || call.attempt(|call| dispatcher.perform(call, entry));
        let scheduled = match inside {
            Some(callback) => self.connection.pass_to_callback(callback, Incoming::Call(Box::new(work))),
            None => new_thread().spawn(work).map(drop).map_err(Failure::no_thread),
        };
        scheduled.unwrap_or_else(|fault| answer(Err(fault)));
        Ok(())
    }

    fn perform(&self, call: &mut Call, entry: Option<Arc<Entry>>) -> Outcome {
        match (call.name.as_str(), entry) {
            ("ping", _) | ("forget", None) => done(),
            ("usage", _) => usage::measure(),
            ("exit", _) => {
                self.connection.exit(|| (call.harness.answer)(done()));
                Err(Failure::AnsweredLater)
            }
            // A listener only borrows its messages, and a receive returns values that the client no longer holds.
            ("edit", _) => received(&call.arguments.required::<String>("ref")?).map(|_| json!({"changed": []})),
            (_, None) => Err(Failure::unknown("client", &call.harness.client)),
            ("forget", Some(entry)) => {
                self.clients.lock().unwrap().remove(&call.harness.client);
                entry.forget();
                done()
            }
            ("start", Some(entry)) => self.start(call, &entry),
            (_, Some(entry)) => call_client(entry.await_client(), call),
        }
    }

    fn start(&self, call: &mut Call, entry: &Entry) -> Outcome {
        let mut built = None;
        let outcome = faults::calling_client(|| {
            let client = built.insert((self.build)(call)?);
            if client.takes_early_calls() {
                entry.publish(Some(client.clone()));
            }
            client.start()
        });
        entry.publish(built);
        outcome.unwrap_or_else(|| std::panic::resume_unwind(Box::new("the client panicked")))?;
        done()
    }
}

fn call_client(client: Option<Arc<dyn Client>>, call: &mut Call) -> Outcome {
    match (call.name.as_str(), client) {
        ("close", None) => done(),
        (_, None) => Err(Failure::Unsupported("the start failed and gave no client object to call".into())),
        ("send_many", Some(client)) => bulk::send_many(&*client, call),
        ("drain", Some(client)) => bulk::drain(&*client, call),
        (_, Some(client)) => match call.arguments.or_default("reuse")? {
            true => Err(Failure::Unsupported("a send consumes its message, so it cannot be reused".into())),
            false => client.call(call),
        },
    }
}

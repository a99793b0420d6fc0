use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{mpsc, Arc, Mutex};
use std::{env, panic, process, thread};

use serde_json::{json, Value};

use crate::{done, Answer, Failure, Fields, Outcome};

/// A started client. Each call has a thread of its own, so it may block.
pub trait Client: Send + Sync {
    fn call(&self, call: &mut Call) -> Outcome;
}

/// Stands for a client whose start has failed, or has not yet returned.
struct NotStarted;

impl Client for NotStarted {
    fn call(&self, call: &mut Call) -> Outcome {
        match call.name.as_str() {
            "close" => done(),
            _ => Err(Failure::Driver(format!("the client {} has not started", call.harness.client))),
        }
    }
}

type Start = fn(&mut Call) -> Result<Arc<dyn Client>, Failure>;

pub struct Call {
    pub name: String,
    pub arguments: Fields,
    pub harness: Harness,
}

/// The way back to the harness from one call, for the client's callbacks to keep.
#[derive(Clone)]
pub struct Harness {
    pub client: String,
    call_id: Value,
    connection: Arc<Connection>,
}

struct Connection {
    output: Mutex<TcpStream>,
    clients: Mutex<HashMap<String, Arc<dyn Client>>>,
    last_callback: AtomicU64,
    waiting: Mutex<HashMap<u64, mpsc::Sender<Answer>>>,
}

/// Unoptimised futures are large.
const CALL_STACK_BYTES: usize = 32 << 20;

/// Answers the harness's calls, and exits when the connection ends.
pub fn serve(name: &str, version: &str, capabilities: &[&str], start: Start) -> ! {
    let hello = json!({"hello": {"protocol": 1, "client": name, "version": version, "capabilities": capabilities}});
    if let Err(error) = converse(hello, start) {
        eprintln!("the connection to the harness in RMQCONFORM_HARNESS failed: {error}");
        process::exit(1);
    }
    process::exit(0)
}

fn converse(hello: Value, start: Start) -> io::Result<()> {
    let socket = TcpStream::connect(env::var("RMQCONFORM_HARNESS").map_err(io::Error::other)?)?;
    socket.set_nodelay(true)?;
    let connection = Arc::new(Connection {
        output: Mutex::new(socket.try_clone()?),
        clients: Mutex::default(),
        last_callback: AtomicU64::default(),
        waiting: Mutex::default(),
    });
    connection.write(hello);
    for line in BufReader::new(socket).lines() {
        let line: Value = serde_json::from_str(&line?)?;
        if let Some(callback) = line["answer"].as_u64() {
            if let Some(waiter) = connection.waiting.lock().unwrap().remove(&callback) {
                waiter.send(serde_json::from_value(line)?).map_err(io::Error::other)?;
            }
            continue;
        }
        let text = |key| line[key].as_str().unwrap_or_default().to_owned();
        let harness = Harness { client: text("client"), call_id: line["id"].clone(), connection: connection.clone() };
        let mut call = Call { name: text("call"), arguments: serde_json::from_value(line)?, harness };
        thread::Builder::new().stack_size(CALL_STACK_BYTES).spawn(move || {
            // A panic in a call would end an application that made it from `main`, so it ends the driver.
            match panic::catch_unwind(panic::AssertUnwindSafe(|| dispatch(&mut call, start))) {
                Ok(outcome) => call.harness.answer(outcome),
                Err(_) => process::exit(101),
            }
        })?;
    }
    Ok(())
}

fn dispatch(call: &mut Call, start: Start) -> Outcome {
    let Harness { client: name, connection, .. } = call.harness.clone();
    if call.name == "start" {
        connection.clients.lock().unwrap().insert(name.clone(), Arc::new(NotStarted));
        let client = start(call)?;
        connection.clients.lock().unwrap().insert(name, client);
        return done();
    }
    let client = connection.clients.lock().unwrap().get(&name).cloned();
    client.ok_or_else(|| Failure::unknown("client", name))?.call(call)
}

impl Connection {
    fn write(&self, mut line: Value) {
        drop_nulls(&mut line);
        let text = format!("{line}\n");
        // A write fails only when the connection has ended, which the reader sees too.
        let _ = self.output.lock().unwrap().write_all(text.as_bytes());
    }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

impl Harness {
    pub fn answer(&self, outcome: Outcome) {
        let (key, value) = match outcome {
            Ok(result) => ("result", result),
            Err(Failure::Client { message, kind, code }) => {
                ("error", json!({"message": message, "type": kind, "code": code}))
            }
            Err(Failure::Unsupported(reason)) => ("unsupported", json!(reason)),
            Err(Failure::Driver(reason)) => ("driver_error", json!(reason)),
            Err(Failure::AnsweredLater) => return,
        };
        self.connection.write(json!({"id": self.call_id, key: value}));
    }

    /// Makes a callback, and blocks until the harness answers.
    pub fn ask(&self, callback: &str, messages: Option<Vec<Value>>) -> Answer {
        let id = self.connection.last_callback.fetch_add(1, Ordering::Relaxed) + 1;
        let (sender, receiver) = mpsc::channel();
        self.connection.waiting.lock().unwrap().insert(id, sender);
        self.connection.write(json!({"callback": callback, "id": id, "client": self.client, "messages": messages}));
        // Clients call listeners on runtime workers, whose other tasks must go on.
        tokio::task::block_in_place(|| receiver.recv()).expect("a waiter is dropped only after its answer")
    }
}

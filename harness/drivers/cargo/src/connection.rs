//! The connection to the harness, and the callbacks that wait for an answer on it.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{mpsc, Mutex};

use serde_json::{json, Value};

use crate::{Failure, Outcome};

/// What a waiting callback gets.
pub enum Incoming {
    /// A call to run on the callback's thread.
    Call(Box<dyn FnOnce() + Send>),
    Answer(Value),
}

pub struct Connection {
    socket: TcpStream,
    writing: Mutex<()>,
    last_callback: AtomicU64,
    unanswered: Mutex<HashMap<u64, mpsc::Sender<Incoming>>>,
    exiting: AtomicBool,
}

impl Connection {
    pub fn open(address: &str) -> io::Result<Self> {
        let socket = TcpStream::connect(address)?;
        socket.set_nodelay(true)?;
        Ok(Self {
            socket,
            writing: Mutex::default(),
            last_callback: AtomicU64::default(),
            unanswered: Mutex::default(),
            exiting: AtomicBool::default(),
        })
    }

    pub fn lines(&self) -> impl Iterator<Item = io::Result<String>> + '_ {
        BufReader::new(&self.socket).lines().take_while(|_| !self.is_exiting())
    }

    pub fn write(&self, mut line: Value) {
        drop_nulls(&mut line);
        let text = format!("{line}\n");
        let _turn = self.writing.lock().unwrap();
        // A write fails only when the connection has ended, which the reader sees too.
        let _ = (&self.socket).write_all(text.as_bytes());
    }

    pub fn answer(&self, id: &Value, outcome: Outcome) {
        let (key, value) = match outcome {
            Ok(result) => ("result", result),
            Err(Failure::Client { message, kind, code }) => {
                ("error", json!({"message": message, "type": kind, "code": code}))
            }
            Err(Failure::Unsupported(reason)) => ("unsupported", json!(reason)),
            Err(Failure::Driver(reason)) => ("driver_error", json!(reason)),
            Err(Failure::AnsweredLater) => return,
        };
        self.write(json!({"id": id, key: value}));
    }

    /// Makes a callback, and blocks until the harness answers. There is no answer after the call `exit`.
    pub fn ask(&self, mut question: Value) -> Option<Value> {
        let id = self.last_callback.fetch_add(1, Ordering::Relaxed) + 1;
        let (sender, receiver) = mpsc::channel();
        self.unanswered.lock().unwrap().insert(id, sender);
        if self.is_exiting() {
            return None;
        }
        question["id"] = json!(id);
        self.write(question);
        // Clients call listeners on runtime workers, whose other tasks must go on.
        tokio::task::block_in_place(|| loop {
            match receiver.recv().ok()? {
                Incoming::Call(work) => work(),
                Incoming::Answer(answer) => return Some(answer),
            }
        })
    }

    pub fn pass_to_callback(&self, id: u64, incoming: Incoming) -> Result<(), Failure> {
        let mut unanswered = self.unanswered.lock().unwrap();
        let sender = match incoming {
            Incoming::Call(_) => unanswered.get(&id).cloned(),
            Incoming::Answer(_) => unanswered.remove(&id),
        };
        let passed = sender.and_then(|sender| sender.send(incoming).ok());
        passed.ok_or_else(|| Failure::Driver(format!("no callback with the id {id} waits for an answer")))
    }

    /// Answers the call, then releases the callbacks and ends the connection.
    pub fn exit(&self, answer: impl FnOnce()) {
        // The reader must not end the program before the answer is written.
        let mut unanswered = self.unanswered.lock().unwrap();
        self.exiting.store(true, Ordering::SeqCst);
        answer();
        unanswered.clear();
        let _ = self.socket.shutdown(Shutdown::Both);
    }

    pub fn is_exiting(&self) -> bool {
        let _not_during_exit = self.unanswered.lock().unwrap();
        self.exiting.load(Ordering::SeqCst)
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

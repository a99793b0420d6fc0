//! The calls that send and receive many messages. They make the client's ordinary calls in a loop.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{mpsc, Arc, Condvar, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{json, Value};

use crate::dispatch::new_thread;
use crate::{encode_body, Call, Client, Failure, Harness, Outcome};

const MOST_IN_FLIGHT: usize = 64;
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(10);

/// Makes one ordinary call as a part of a bulk call.
fn make_part(
    client: &dyn Client,
    whole: &Harness,
    name: &str,
    arguments: Value,
    answer: impl Fn(Outcome) + Send + Sync + 'static,
) {
    let harness = Harness { answer: Arc::new(answer), ask_when_sent: false, ..whole.clone() };
    let arguments = serde_json::from_value(arguments).expect("the arguments are an object");
    Call { name: name.into(), arguments, harness }.attempt(|part| client.call(part));
}

/// Runs the work on several threads, which it numbers from 0, and waits for them.
fn in_threads(count: usize, work: impl Fn(usize) -> Result<(), Failure> + Sync) -> Result<(), Failure> {
    let work = &work;
    thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|number| new_thread().spawn_scoped(scope, move || work(number))).collect();
        threads.into_iter().try_for_each(|thread| thread.map_err(Failure::no_thread)?.join().expect("a bulk thread"))
    })
}

#[derive(Default)]
struct SendResults {
    in_flight: usize,
    ended: HashSet<usize>,
    failed: Vec<Value>,
    repeated: Vec<usize>,
    /// A failure that is not the client's. It becomes the answer to the whole call.
    refusal: Option<Failure>,
}

impl SendResults {
    fn note(&mut self, index: usize, outcome: Outcome) {
        if !self.ended.insert(index) {
            return self.repeated.push(index);
        }
        self.in_flight -= 1;
        match outcome {
            Ok(result) => match result["receipts"][0]["status"].as_str().unwrap_or("NO_RECEIPT") {
                "SEND_OK" => {}
                status => self.failed.push(json!({"index": index, "status": status})),
            },
            Err(Failure::Client { message, .. }) => self.failed.push(json!({"index": index, "error": message})),
            Err(refusal) => self.refusal = Some(refusal),
        }
    }
}

pub fn send_many(client: &dyn Client, call: &mut Call) -> Outcome {
    let Call { arguments, harness, .. } = call;
    let (template, prefix): (Value, String) = (arguments.required("message")?, arguments.required("prefix")?);
    let (first, count): (usize, usize) = (arguments.or_default("first")?, arguments.required("count")?);
    let body_size: usize = arguments.or_default("body_size")?;
    let groups: usize = arguments.or_default("message_groups")?;
    let threads = arguments.or_default::<usize>("threads")?.max(1);
    let mode: String = arguments.optional("mode")?.unwrap_or("sync".into());
    let slots = match mode.as_str() {
        "sync" => threads,
        "async" => MOST_IN_FLIGHT,
        other => return Err(Failure::unknown("mode", other)),
    };
    let shared = Arc::new((Mutex::new(SendResults::default()), Condvar::new()));
    let (results, send_ended) = &*shared;
    let await_fewer_than = |most| send_ended.wait_while(results.lock().unwrap(), |now| now.in_flight >= most).unwrap();
    in_threads(threads, |thread| {
        for index in first..first + count {
            let group = index.checked_rem(groups);
            if group.unwrap_or(index) % threads != thread {
                continue;
            }
            let mut body = format!("{prefix}{index}").into_bytes();
            body.resize(body.len().max(body_size), b'.');
            let mut message = template.clone();
            message["body_base64"] = json!(encode_body(&body));
            if let Some(group) = group {
                message["message_group"] = json!(format!("g{group}"));
            }
            await_fewer_than(slots).in_flight += 1;
            let shared = shared.clone();
            make_part(client, harness, "send", json!({"mode": mode, "messages": [message]}), move |outcome| {
                shared.0.lock().unwrap().note(index, outcome);
                shared.1.notify_all();
            });
        }
        Ok(())
    })?;
    let mut results = await_fewer_than(1);
    results.refusal.take().map_or_else(|| Ok(json!({"failed": results.failed, "repeated": results.repeated})), Err)
}

pub fn drain(client: &dyn Client, call: &mut Call) -> Outcome {
    let Call { arguments, harness, .. } = call;
    let session = &harness.session;
    if !session.bulk {
        return Err(Failure::Driver("drain needs a consumer that started with the option bulk".into()));
    }
    let receive = json!({
        "max": arguments.optional("max")?.unwrap_or(32),
        "invisible_ms": arguments.optional("invisible_ms")?.unwrap_or(30_000),
        "timeout_ms": 100,
    });
    let deadline = Instant::now() + Duration::from_millis(arguments.or_default("wait_ms")?);
    let threads = if session.kind.ends_with("push") { 0 } else { arguments.optional("threads")?.unwrap_or(1) };
    let errors = AtomicUsize::new(0);
    // Gives no result if the client returned an error.
    let make = |name, arguments| {
        let (sender, receiver) = mpsc::channel();
        make_part(client, harness, name, arguments, move |outcome| drop(sender.send(outcome)));
        match receiver.recv().unwrap_or(Err(Failure::AnsweredLater)) {
            Err(Failure::Client { .. }) => {
                errors.fetch_add(1, Ordering::Relaxed);
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    };
    let round = || {
        let Some(result) = make("receive", receive.clone())? else {
            thread::sleep(PAUSE_AFTER_ERROR);
            return Ok(());
        };
        let messages = result["messages"].as_array().expect("a receive gives messages");
        session.record(messages);
        if session.kind != "pull" {
            messages.iter().try_for_each(|message| make("ack", json!({"ref": message["ref"]})).map(drop))?;
        } else if !messages.is_empty() {
            make("commit", json!({}))?;
        }
        session.release(messages);
        Ok::<_, Failure>(())
    };
    in_threads(threads, |_| loop {
        round()?;
        if Instant::now() >= deadline {
            return Ok(());
        }
    })?;
    Ok(json!({"bodies": session.take_processed(), "errors": errors.into_inner()}))
}

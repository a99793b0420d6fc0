//! The driver of the Rust remoting client.

// The client's futures nest deeply.
#![recursion_limit = "512"]

mod consumer;
mod errors;
mod messages;
mod producer;
mod pull;
mod push;
mod setup;

use std::sync::Arc;

use rmqconform_driver::{serve, Call, Client, Failure};

use crate::setup::Setup;

const CAPABILITIES: &[&str] = &[
    "remoting",
    "producer",
    "push",
    "pull",
    "send_async",
    "send_oneway",
    "send_batch",
    "transaction",
    "request_reply",
    "delay_level",
    "delay_time",
    "priority",
    "retry_not_stored",
    "orderly",
    "broadcast",
    "pop",
    "batch_listener",
    "suspend",
    "sql_filter",
    "tls",
    "namespace",
    "credentials",
    "vip",
    "fast_persist",
    #[cfg(feature = "recall")]
    "recall",
    #[cfg(feature = "attempt_timeout")]
    "attempt_timeout",
];

fn main() {
    serve("rust-remoting", &std::env::args().nth(1).unwrap_or_default(), CAPABILITIES, start)
}

fn start(call: &mut Call) -> Result<Arc<dyn Client>, Failure> {
    let start_kind = match call.arguments.required::<String>("kind")?.as_str() {
        "producer" => producer::start,
        "push" => push::start,
        "pull" => pull::start,
        other => return Err(Failure::no_api(other)),
    };
    let setup = Setup::new(call)?;
    start_kind(call, setup)
}

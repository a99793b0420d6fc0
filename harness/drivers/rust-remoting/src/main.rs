//! The driver of the Rust remoting client.

// The client's futures nest deeply.
#![recursion_limit = "512"]

mod consumer;
mod errors;
mod messages;
mod producer;
mod pull;
mod push;
mod runtime;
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
    "cache_limits",
    "in_flight_limits",
    "tls",
    "namespace",
    "credentials",
    "vip",
    "fast_persist",
    "trace",
    // The start of a push consumer or a transaction producer borrows it mutably, so calls on those wait.
    "early_calls",
    #[cfg(feature = "recall")]
    "recall",
    #[cfg(feature = "attempt_timeout")]
    "attempt_timeout",
    #[cfg(feature = "auto_batch")]
    "auto_batch",
    #[cfg(feature = "avoid_failed_brokers")]
    "avoid_failed_brokers",
    #[cfg(feature = "close_wait")]
    "close_wait",
    #[cfg(feature = "short_heartbeats")]
    "short_heartbeats",
];

fn main() {
    serve("rust-remoting", &std::env::args().nth(1).unwrap_or_default(), CAPABILITIES, build)
}

fn build(call: &mut Call) -> Result<Arc<dyn Client>, Failure> {
    let setup = Setup::new(call)?;
    let build_kind = match call.arguments.required::<String>("kind")?.as_str() {
        "producer" => producer::build,
        "push" => push::build,
        "pull" => pull::build,
        other => return Err(Failure::no_api(other)),
    };
    build_kind(call, setup)
}

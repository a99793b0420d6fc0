//! The harness's side of the Rust drivers: the protocol of docs/drivers.md, with no client in it.

mod connection;
mod fields;
mod protocol;
mod refs;

pub use connection::{serve, Call, Client, Harness};
pub use fields::Fields;
pub use protocol::{done, encode_body, Answer, Failure, Outcome, Subscription};
pub use refs::Refs;

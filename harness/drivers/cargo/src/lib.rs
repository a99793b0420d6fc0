//! The harness's side of the Rust drivers: the protocol of docs/drivers.md, with no client in it.

mod bulk;
mod connection;
mod dispatch;
mod faults;
mod fields;
mod harness;
mod protocol;
mod usage;

pub use dispatch::{serve, Call, Client};
pub use fields::Fields;
pub use harness::Harness;
pub use protocol::{done, encode_body, Answer, Failure, Outcome, Subscription};
pub use tokio::runtime::Handle;
pub use usage::count_tasks_of;

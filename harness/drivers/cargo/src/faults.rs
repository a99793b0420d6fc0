//! Tells a panic of the driver's from one of the client's.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use crate::Failure;

thread_local! {
    static DRIVER_PANICKED: Cell<bool> = const { Cell::new(false) };
}

/// The driver's own sources are the files beside this one and beside its `main.rs`.
pub fn watch_panics(main_file: &'static str) {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        let folder = info.location().and_then(|location| Path::new(location.file()).parent());
        DRIVER_PANICKED.set([main_file, file!()].iter().any(|own| Path::new(own).parent() == folder));
        print(info);
    }));
}

/// Runs code that calls the client. Gives `None` if the client panicked.
pub fn calling_client<T>(action: impl FnOnce() -> Result<T, Failure>) -> Option<Result<T, Failure>> {
    match panic::catch_unwind(AssertUnwindSafe(action)) {
        Ok(outcome) => Some(outcome),
        Err(payload) => DRIVER_PANICKED.take().then(|| Err(fault(payload))),
    }
}

/// Runs code that only converts values, so any panic in it is the driver's fault.
pub fn own_code<T>(action: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    panic::catch_unwind(AssertUnwindSafe(action)).unwrap_or_else(|payload| Err(fault(payload)))
}

fn fault(payload: Box<dyn Any + Send>) -> Failure {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    Failure::Driver(format!("the driver panicked: {}", text.unwrap_or("see its output")))
}

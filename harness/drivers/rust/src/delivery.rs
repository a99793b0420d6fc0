use std::sync::Mutex;

use rmqconform_driver::Harness;
use rocketmq::model::common::Endpoints;
use rocketmq::model::message::{AckMessageEntry, MessageView};
use serde_json::Value;

use crate::messages::describe;

/// A received message. The client leaves it to its caller to keep the handle that a renewal returns.
pub struct Delivery {
    view: MessageView,
    pub renewed_handle: Mutex<Option<String>>,
}

impl AckMessageEntry for Delivery {
    fn topic(&self) -> String {
        AckMessageEntry::topic(&self.view)
    }

    fn message_id(&self) -> String {
        AckMessageEntry::message_id(&self.view)
    }

    fn receipt_handle(&self) -> String {
        self.renewed_handle.lock().unwrap().clone().unwrap_or_else(|| self.view.receipt_handle())
    }

    fn endpoints(&self) -> &Endpoints {
        self.view.endpoints()
    }
}

pub fn describe_received(harness: &Harness, view: MessageView) -> Value {
    harness.remember(describe(&view), Delivery { view, renewed_handle: Mutex::default() })
}

/// A message that a callback borrows cannot be acked, so its ref names nothing.
pub fn describe_borrowed(harness: &Harness, view: &MessageView) -> Value {
    harness.remember(describe(view), ())
}

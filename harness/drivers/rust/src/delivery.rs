use std::sync::{Arc, Mutex};

use rmqconform_driver::Refs;
use rocketmq::model::common::Endpoints;
use rocketmq::model::message::{AckMessageEntry, MessageView};
use serde_json::{json, Value};

use crate::messages::describe;

/// Only a simple consumer's messages can be acked. The rest hold `None`.
pub static DELIVERIES: Refs<Option<Arc<Delivery>>> = Refs::empty();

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

pub fn describe_received(view: MessageView) -> Value {
    with_ref(describe(&view), Some(Arc::new(Delivery { view, renewed_handle: Mutex::default() })))
}

pub fn describe_for_callback(view: &MessageView) -> Option<Vec<Value>> {
    Some(vec![with_ref(describe(view), None)])
}

fn with_ref(mut description: Value, delivery: Option<Arc<Delivery>>) -> Value {
    description["ref"] = json!(DELIVERIES.remember(delivery));
    description
}

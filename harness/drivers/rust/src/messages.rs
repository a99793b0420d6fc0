use std::collections::HashMap;

use rmqconform_driver::{encode_body, Failure, Fields};
use rocketmq::model::common::SendReceipt;
use rocketmq::model::message::{Message, MessageBuilder, MessageView};
use serde_json::{json, Value};

use crate::failure;

pub fn new_message(mut fields: Fields, in_transaction: bool) -> Result<impl Message, Failure> {
    let (topic, body) = (fields.required::<String>("topic")?, fields.body()?);
    let group = fields.optional::<String>("message_group")?;
    let deliver_at = fields.optional("deliver_at_ms")?.map(whole_seconds).transpose()?;
    // Only the special builders give a message its type.
    let mut builder = match (in_transaction, &group, deliver_at) {
        (true, _, _) => MessageBuilder::transaction_message_builder(topic, body),
        (false, Some(group), _) => MessageBuilder::fifo_message_builder(topic, body, group),
        (false, None, Some(seconds)) => MessageBuilder::delay_message_builder(topic, body, seconds),
        (false, None, None) => MessageBuilder::builder().set_topic(topic).set_body(body),
    };
    if let Some(group) = group {
        builder = builder.set_message_group(group);
    }
    if let Some(seconds) = deliver_at {
        builder = builder.set_delivery_timestamp(seconds);
    }
    if let Some(tag) = fields.optional::<String>("tag")? {
        builder = builder.set_tag(tag);
    }
    if let Some(keys) = fields.optional::<Vec<String>>("keys")? {
        builder = builder.set_keys(keys);
    }
    if let Some(properties) = fields.optional::<HashMap<String, String>>("properties")? {
        builder = builder.set_properties(properties);
    }
    #[cfg(feature = "priority")]
    if let Some(priority) = fields.optional("priority")? {
        builder = builder.set_priority(priority);
    }
    #[cfg(feature = "lite_send")]
    if let Some(lite_topic) = fields.optional::<String>("lite_topic")? {
        builder = builder.set_lite_topic(lite_topic);
    }
    fields.finish()?;
    builder.build().map_err(failure)
}

fn whole_seconds(millis: i64) -> Result<i64, Failure> {
    match millis % 1000 {
        0 => Ok(millis / 1000),
        _ => Err(Failure::Unsupported("this client takes a delivery time in whole seconds".into())),
    }
}

pub fn receipt(message_id: &str, transaction_id: &str) -> Value {
    json!({
        "status": "SEND_OK",
        "message_id": Some(message_id).filter(|id| !id.is_empty()),
        "transaction_id": Some(transaction_id).filter(|id| !id.is_empty()),
    })
}

pub fn describe_receipt(sent: &SendReceipt) -> Value {
    #[allow(unused_mut)]
    let mut description = receipt(sent.message_id(), sent.transaction_id());
    #[cfg(feature = "recall")]
    {
        description["recall_handle"] = json!(sent.recall_handle());
    }
    description
}

/// There is no `born_ms`, because the client gives that time only in seconds.
pub fn describe(view: &MessageView) -> Value {
    #[allow(unused_mut)]
    let mut description = json!({
        "message_id": view.message_id(),
        "topic": view.topic(),
        "body_base64": encode_body(view.body()),
        "tag": view.tag(),
        "keys": view.keys(),
        "properties": view.properties(),
        "message_group": view.message_group(),
        "deliver_at_ms": view.delivery_timestamp().map(|seconds| seconds.saturating_mul(1000)),
        "attempt": view.delivery_attempt(),
    });
    #[cfg(feature = "priority")]
    {
        description["priority"] = json!(view.priority());
    }
    #[cfg(feature = "lite_send")]
    {
        description["lite_topic"] = json!(view.lite_topic());
    }
    description
}

use std::collections::{BTreeMap, HashMap};

use rmqconform_driver::{encode_body, Failure, Fields, Harness, Outcome};
use rocketmq_client_rust::SendResult;
use rocketmq_model::common::message::message_client_id_setter::MessageClientIDSetter;
use rocketmq_model::common::message::message_ext::MessageExt;
use rocketmq_model::common::message::message_queue::MessageQueue;
use rocketmq_model::common::message::message_single::Message;
use rocketmq_model::common::message::MessageTrait;
use serde_json::{json, Value};

/// How the queue of a message is chosen.
pub enum Target {
    Any,
    Queue(MessageQueue),
    HashOf(String),
}

pub fn new_message(mut fields: Fields) -> Result<(Message, Target), Failure> {
    let topic: String = fields.required("topic")?;
    let target = match (fields.optional::<Fields>("queue")?, fields.optional("message_group")?) {
        (None, None) => Target::Any,
        (Some(mut queue), None) => Target::Queue(queue_of(&topic, &mut queue)?),
        (None, Some(group)) => Target::HashOf(group),
        (Some(_), Some(_)) => return Err(Failure::Driver("a message names both a queue and a group".into())),
    };
    let mut builder = Message::builder().topic(topic).body(fields.body()?).flag_bits(fields.or_default("flag")?);
    if let Some(tag) = fields.optional::<String>("tag")? {
        builder = builder.tags(tag);
    }
    if let Some(keys) = fields.optional("keys")? {
        builder = builder.keys(keys);
    }
    if let Some(level) = fields.optional("delay_level")? {
        builder = builder.delay_level(level);
    }
    if let Some(millis) = fields.optional("deliver_at_ms")? {
        builder = builder.deliver_time_ms(millis);
    }
    if let Some(priority) = fields.optional("priority")? {
        builder = builder.try_priority(priority).map_err(refused)?;
    }
    let properties: HashMap<String, String> = fields.or_default("properties")?;
    fields.finish()?;
    let mut message = builder.build().map_err(refused)?;
    for (name, value) in properties {
        MessageTrait::put_user_property(&mut message, name.into(), value.into()).map_err(refused)?;
    }
    Ok((message, target))
}

fn refused<Refusal: std::error::Error + 'static>(error: Refusal) -> Failure {
    Failure::client(&error, std::any::type_name::<Refusal>(), None)
}

pub fn queue_of(topic: &str, fields: &mut Fields) -> Result<MessageQueue, Failure> {
    Ok(MessageQueue::from_parts(topic, fields.required::<String>("broker")?, fields.required("queue")?))
}

fn describe_queue(queue: &MessageQueue) -> Value {
    json!({"topic": queue.topic(), "broker": queue.broker_name(), "queue": queue.queue_id()})
}

pub fn queues(queues: Vec<MessageQueue>) -> Outcome {
    Ok(json!({"queues": queues.iter().map(describe_queue).collect::<Vec<_>>()}))
}

pub fn sent(result: Option<&SendResult>) -> Outcome {
    let receipts = result.map(|result| {
        let mut receipt = result.message_queue.as_ref().map_or(json!({}), describe_queue);
        receipt["status"] = json!(result.send_status.to_string());
        receipt["message_id"] = json!(result.msg_id);
        receipt["offset_message_id"] = json!(result.offset_msg_id);
        receipt["queue_offset"] = json!(result.queue_offset);
        receipt["transaction_id"] = json!(result.transaction_id);
        #[cfg(feature = "recall")]
        {
            receipt["recall_handle"] = json!(result.recall_handle);
        }
        receipt
    });
    Ok(json!({"receipts": receipts.as_slice()}))
}

/// Covers what a reply and a consumed message have in common.
pub fn describe_content(message: &dyn MessageTrait) -> Value {
    json!({
        "topic": message.topic(),
        "body_base64": encode_body(message.get_body().map_or(&[], |body| body)),
        "tag": message.tags(),
        "keys": message.get_keys_ref().map(|keys| keys.as_str().split(' ').filter(|key| !key.is_empty()).collect::<Vec<_>>()),
        "properties": message.get_properties().iter().collect::<BTreeMap<_, _>>(),
        "flag": message.get_flag(),
        "deliver_at_ms": Some(message.get_deliver_time_ms()).filter(|millis| *millis != 0),
        "priority": Some(message.priority()).filter(|priority| *priority >= 0),
    })
}

pub fn describe(harness: &Harness, message: &MessageExt) -> Value {
    let mut description = describe_content(message);
    // In this client `msg_id` is the offset id, and the id that the send returned has its own getter.
    description["message_id"] = json!(MessageClientIDSetter::get_uniq_id(message).as_ref().unwrap_or(message.msg_id()));
    description["offset_message_id"] = json!(message.msg_id());
    description["attempt"] = json!(i64::from(message.reconsume_times()) + 1);
    description["born_ms"] = json!(message.born_timestamp());
    description["broker"] = json!(Some(message.broker_name()).filter(|name| !name.is_empty()));
    description["queue"] = json!(message.queue_id());
    description["queue_offset"] = json!(message.queue_offset());
    harness.remember(description, message.message_inner().clone())
}

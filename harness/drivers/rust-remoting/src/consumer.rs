//! What the push and pull consumers have in common.

use chrono::{DateTime, Local};
use rmqconform_driver::{Failure, Fields, Subscription};
use rocketmq_client_rust::MessageSelector;
use rocketmq_model::common::consumer::consume_from_where::ConsumeFromWhere;
use rocketmq_protocol::protocol::heartbeat::message_model::MessageModel;
use serde_json::Value;

pub fn message_model(options: &mut Fields) -> Result<MessageModel, Failure> {
    Ok(if options.or_default("broadcast")? { MessageModel::Broadcasting } else { MessageModel::Clustering })
}

/// Where a new group starts, with the time if that is the place. The client reads it as local time.
pub fn starting_point(from: Value) -> Result<(ConsumeFromWhere, Option<String>), Failure> {
    match (from.as_str(), from.as_i64().and_then(DateTime::from_timestamp_millis)) {
        (Some("first"), _) => Ok((ConsumeFromWhere::ConsumeFromFirstOffset, None)),
        (Some("last"), _) => Ok((ConsumeFromWhere::ConsumeFromLastOffset, None)),
        (_, Some(time)) => {
            let text = time.with_timezone(&Local).format("%Y%m%d%H%M%S").to_string();
            Ok((ConsumeFromWhere::ConsumeFromTimestamp, Some(text)))
        }
        _ => Err(Failure::unknown("starting point", from)),
    }
}

pub fn sql_selector(subscription: &Subscription) -> Option<MessageSelector> {
    Some(MessageSelector::by_sql(subscription.expression.as_str()))
}

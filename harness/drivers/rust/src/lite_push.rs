use std::sync::{Arc, RwLock};

use rmqconform_driver::{done, Call, Client, Failure, Fields, Handle, Outcome, Subscription};
use rocketmq::conf::ClientOption;
use rocketmq::{LitePushConsumer, LitePushConsumerTrait, OffsetOption, OffsetPolicy};

use crate::push::{consumer_option, listener};
use crate::{failure, wait};

struct LitePush(RwLock<LitePushConsumer>);

pub fn build(call: &mut Call, client_option: ClientOption, options: Fields) -> Result<Arc<dyn Client>, Failure> {
    let option = consumer_option(call, options)?;
    let subscriptions: Vec<Subscription> = call.arguments.required("subscriptions")?;
    let bound = subscriptions.first().ok_or(Failure::Driver("a lite consumer needs a topic to bind to".into()))?;
    if !matches!(bound.expression.as_str(), "" | "*") {
        return Err(Failure::Unsupported("a lite consumer takes no filter".into()));
    }
    let consumer =
        LitePushConsumer::new(client_option, option, bound.topic.clone(), listener(call)).map_err(failure)?;
    Ok(Arc::new(LitePush(RwLock::new(consumer))))
}

impl Client for LitePush {
    fn start(&self) -> Result<(), Failure> {
        wait(self.0.write().unwrap().start())
    }

    fn runtime(&self) -> Handle {
        crate::runtime()
    }

    fn call(&self, call: &mut Call) -> Outcome {
        match call.name.as_str() {
            "close" => wait(self.0.write().unwrap().shutdown())?,
            "subscribe_lite" => {
                let (consumer, name) = (self.0.read().unwrap(), call.arguments.required("lite_topic")?);
                match call.arguments.optional("offset")? {
                    Some(choice) => wait(consumer.subscribe_lite_with_offset(name, offset_option(choice)?))?,
                    None => wait(consumer.subscribe_lite(name))?,
                }
            }
            "unsubscribe_lite" => {
                wait(self.0.read().unwrap().unsubscribe_lite(call.arguments.required("lite_topic")?))?
            }
            other => return Err(Failure::no_api(other)),
        }
        done()
    }
}

fn offset_option(mut choice: Fields) -> Result<OffsetOption, Failure> {
    if let Some(offset) = choice.optional("offset")? {
        return Ok(OffsetOption::from_offset(offset));
    }
    if let Some(count) = choice.optional("tail")? {
        return Ok(OffsetOption::from_tail_n(count));
    }
    if let Some(millis) = choice.optional("timestamp_ms")? {
        return Ok(OffsetOption::from_timestamp(millis));
    }
    Ok(OffsetOption::from_policy(match choice.required::<String>("policy")?.as_str() {
        "min" => OffsetPolicy::Min,
        "max" => OffsetPolicy::Max,
        "last" => OffsetPolicy::Last,
        other => return Err(Failure::unknown("offset policy", other)),
    }))
}

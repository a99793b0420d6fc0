use std::sync::{Arc, Mutex};

use rmqconform_driver::{done, Answer, Call, Client, Failure, Handle, Harness, Outcome, Subscription};
use rocketmq_client_rust::{
    ConsumeConcurrentlyContext, ConsumeConcurrentlyStatus, ConsumeOrderlyContext, ConsumeOrderlyStatus,
    DefaultMQPushConsumer, MQPushConsumer, MessageListenerConcurrently, MessageListenerOrderly,
};
use rocketmq_model::common::message::message_ext::MessageExt;

use crate::consumer::{message_model, sql_selector, starting_point};
use crate::errors::{ClientError, ClientResult};
use crate::messages::describe;
use crate::runtime::Runtime;
use crate::setup::Setup;

struct Push {
    consumer: Mutex<DefaultMQPushConsumer>,
    runtime: Runtime,
}

pub fn build(call: &mut Call, setup: Setup) -> Result<Arc<dyn Client>, Failure> {
    let Setup { runtime, mut options, .. } = setup;
    let mut builder = DefaultMQPushConsumer::builder(runtime.handle.clone())
        .client_config(setup.config)
        .consumer_group(setup.group)
        .rpc_hook(setup.signer)
        .message_model(message_model(&mut options)?)
        .client_rebalance(!options.or_default::<bool>("pop")?);
    if let Some((place, time)) = options.optional("from")?.map(starting_point).transpose()? {
        builder = builder.consume_from_where(place);
        if let Some(time) = time {
            builder = builder.consume_timestamp(time);
        }
    }
    if let Some(size) = options.optional("batch_size")? {
        builder = builder.consume_message_batch_max_size(size);
    }
    if let Some(threads) = options.optional("threads")? {
        builder = builder.consume_thread_min(threads).consume_thread_max(threads);
    }
    if let Some(messages) = options.optional("cache_messages")? {
        builder = builder.pull_threshold_for_queue(messages);
    }
    if let Some(mib) = options.optional("cache_mib")? {
        builder = builder.pull_threshold_size_for_queue(mib);
    }
    if let Some(retries) = options.optional("max_retries")? {
        builder = builder.max_reconsume_times(retries);
    }
    #[cfg(feature = "close_wait")]
    if let Some(millis) = options.optional("close_wait_ms")? {
        builder = builder.await_termination_millis_when_shutdown(millis);
    }
    let orderly: bool = options.or_default("orderly")?;
    options.finish()?;

    let mut consumer = runtime.run(async { builder.build() });
    let listener = Listener(call.harness.clone());
    if orderly {
        consumer.register_message_listener_orderly(listener);
    } else {
        consumer.register_message_listener_concurrently(listener);
    }
    for subscription in call.arguments.or_default::<Vec<Subscription>>("subscriptions")? {
        runtime.wait(subscribe(&mut consumer, subscription))?;
    }
    Ok(Arc::new(Push { consumer: Mutex::new(consumer), runtime }))
}

async fn subscribe(consumer: &mut DefaultMQPushConsumer, subscription: Subscription) -> ClientResult<()> {
    if subscription.is_sql() {
        consumer.subscribe_with_selector(&subscription.topic, sql_selector(&subscription)).await
    } else {
        consumer.subscribe(subscription.topic, subscription.expression).await
    }
}

impl Client for Push {
    fn start(&self) -> Result<(), Failure> {
        self.runtime.wait(self.consumer.lock().unwrap().start())
    }

    fn runtime(&self) -> Handle {
        self.runtime.tokio()
    }

    fn call(&self, call: &mut Call) -> Outcome {
        let mut consumer = self.consumer.lock().unwrap();
        match call.name.as_str() {
            "close" => self.runtime.run(consumer.shutdown()),
            "pause" => self.runtime.run(consumer.suspend()),
            "resume" => self.runtime.run(consumer.resume()),
            "subscribe" => self.runtime.wait(subscribe(&mut consumer, call.arguments.subscription()?))?,
            "unsubscribe" => self.runtime.run(consumer.unsubscribe(&call.arguments.required::<String>("topic")?)),
            other => return Err(Failure::no_api(other)),
        }
        done()
    }
}

struct Listener(Harness);

impl Listener {
    fn ask(&self, messages: &[&MessageExt]) -> ClientResult<Answer> {
        let answer = self.0.consume(|| messages.iter().map(|message| describe(&self.0, message)).collect());
        if answer.outcome == "throw" {
            return Err(ClientError::illegal_argument("the scenario told the listener to throw"));
        }
        Ok(answer)
    }
}

impl MessageListenerConcurrently for Listener {
    fn consume_message(
        &self,
        messages: &[&MessageExt],
        _: &ConsumeConcurrentlyContext,
    ) -> ClientResult<ConsumeConcurrentlyStatus> {
        Ok(match self.ask(messages)?.outcome.as_str() {
            "ok" => ConsumeConcurrentlyStatus::ConsumeSuccess,
            _ => ConsumeConcurrentlyStatus::ReconsumeLater,
        })
    }
}

impl MessageListenerOrderly for Listener {
    fn consume_message(
        &self,
        messages: &[&MessageExt],
        context: &mut ConsumeOrderlyContext,
    ) -> ClientResult<ConsumeOrderlyStatus> {
        let answer = self.ask(messages)?;
        if answer.outcome == "ok" {
            return Ok(ConsumeOrderlyStatus::Success);
        }
        if let Some(millis) = answer.suspend_ms.filter(|_| answer.outcome == "suspend") {
            context.set_suspend_current_queue_time_millis(millis);
        }
        Ok(ConsumeOrderlyStatus::SuspendCurrentQueueAMoment)
    }
}

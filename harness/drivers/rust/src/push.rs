use std::sync::Arc;

use rmqconform_driver::{Call, Client, Failure, Fields, Handle, Outcome, Subscription};
use rocketmq::conf::{ClientOption, PushConsumerOption};
use rocketmq::model::common::ConsumeResult;
use rocketmq::{MessageListener, PushConsumer};

use crate::delivery::describe_borrowed;
use crate::{failure, filter_of, wait, Open};

pub fn build(call: &mut Call, client_option: ClientOption, options: Fields) -> Result<Arc<dyn Client>, Failure> {
    let mut option = consumer_option(call, options)?;
    for subscription in call.arguments.or_default::<Vec<Subscription>>("subscriptions")? {
        option.subscribe(&subscription.topic, filter_of(&subscription));
    }
    let consumer = PushConsumer::new(client_option, option, listener(call)).map_err(failure)?;
    Ok(Arc::new(Open::new(consumer)))
}

pub fn consumer_option(call: &mut Call, mut options: Fields) -> Result<PushConsumerOption, Failure> {
    let mut option = PushConsumerOption::default();
    option.set_consumer_group(call.arguments.required::<String>("group")?);
    // Unlike the other gRPC clients, this one is told by its user that the group is FIFO.
    if options.or_default("orderly")? {
        option.set_fifo(true);
    }
    if let Some(workers) = options.optional("threads")? {
        option.set_consumer_worker_count_each_queue(workers);
    }
    options.finish()?;
    Ok(option)
}

pub fn listener(call: &Call) -> MessageListener {
    let harness = call.harness.clone();
    Box::new(move |view| match harness.consume(|| vec![describe_borrowed(&harness, view)]).outcome.as_str() {
        "ok" => ConsumeResult::SUCCESS,
        _ => ConsumeResult::FAILURE,
    })
}

impl Client for Open<PushConsumer> {
    fn start(&self) -> Result<(), Failure> {
        Open::start(self, |consumer| wait(consumer.start()))
    }

    fn runtime(&self) -> Handle {
        crate::runtime()
    }

    fn call(&self, call: &mut Call) -> Outcome {
        match call.name.as_str() {
            "close" => self.close(PushConsumer::shutdown),
            other => Err(Failure::no_api(other)),
        }
    }
}

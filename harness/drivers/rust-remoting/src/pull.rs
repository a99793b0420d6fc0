use std::sync::Arc;

use rmqconform_driver::{done, Call, Client, Failure, Handle, Outcome, Subscription};
use rocketmq_client_rust::DefaultLitePullConsumer;
use rocketmq_model::common::message::message_queue::MessageQueue;
use serde_json::json;

use crate::consumer::{message_model, sql_selector, starting_point};
use crate::errors::failure;
use crate::messages::{describe, queue_of, queues};
use crate::runtime::Runtime;
use crate::setup::Setup;

struct Pull {
    consumer: DefaultLitePullConsumer,
    runtime: Runtime,
}

pub fn build(call: &mut Call, setup: Setup) -> Result<Arc<dyn Client>, Failure> {
    let Setup { runtime, mut options, .. } = setup;
    let trace = setup.config.enable_trace;
    let mut builder = DefaultLitePullConsumer::builder(runtime.handle.clone())
        // The builder's own switch overrides the configuration's.
        .use_tls(setup.config.use_tls)
        .client_options(setup.config.into())
        .consumer_group(setup.group)
        .message_model(message_model(&mut options)?)
        .auto_commit(options.or_default("auto_commit")?);
    if trace {
        builder = builder.enable_msg_trace();
    }
    if let Some(signer) = setup.signer {
        builder = builder.rpc_hook(signer);
    }
    if let Some((place, time)) = options.optional("from")?.map(starting_point).transpose()? {
        builder = builder.consume_from_where(place);
        if let Some(time) = time {
            builder = builder.consume_timestamp(time);
        }
    }
    if let Some(size) = options.optional("batch_size")? {
        builder = builder.pull_batch_size(size);
    }
    options.finish()?;

    let consumer = runtime.run(async { builder.build() }).map_err(|error| failure(&error))?;
    let pull = Pull { consumer, runtime };
    for subscription in call.arguments.or_default::<Vec<Subscription>>("subscriptions")? {
        pull.subscribe(subscription)?;
    }
    Ok(Arc::new(pull))
}

impl Pull {
    fn subscribe(&self, subscription: Subscription) -> Result<(), Failure> {
        if subscription.is_sql() {
            self.runtime.wait(self.consumer.subscribe_with_selector(&subscription.topic, sql_selector(&subscription)))
        } else {
            self.runtime.wait(self.consumer.subscribe_with_expression(&subscription.topic, &subscription.expression))
        }
    }

    fn assigned<Queues: FromIterator<MessageQueue>>(&self) -> Result<Queues, Failure> {
        Ok(self.runtime.wait(self.consumer.assignment())?.into_iter().collect())
    }
}

impl Client for Pull {
    fn start(&self) -> Result<(), Failure> {
        self.runtime.wait(self.consumer.start())
    }

    fn runtime(&self) -> Handle {
        self.runtime.tokio()
    }

    fn takes_early_calls(&self) -> bool {
        true
    }

    fn call(&self, call: &mut Call) -> Outcome {
        let (Self { consumer, runtime }, arguments) = (self, &mut call.arguments);
        match call.name.as_str() {
            "receive" => {
                let messages = runtime.run(consumer.poll_with_timeout(arguments.required("timeout_ms")?));
                let messages: Vec<_> = messages.iter().map(|message| describe(&call.harness, message)).collect();
                return Ok(json!({"messages": messages}));
            }
            "queues" => {
                return queues(runtime.wait(consumer.fetch_message_queues(&arguments.required::<String>("topic")?))?)
            }
            "close" => runtime.run(consumer.shutdown()),
            "commit" => runtime.run(consumer.commit_with_set(self.assigned()?, true)),
            "seek" => {
                let queue = queue_of(&arguments.required::<String>("topic")?, arguments)?;
                runtime.wait(consumer.seek(&queue, arguments.required("offset")?))?
            }
            "pause" => runtime.run(consumer.pause(self.assigned()?)),
            "resume" => runtime.run(consumer.resume(self.assigned()?)),
            "subscribe" => self.subscribe(arguments.subscription()?)?,
            "unsubscribe" => runtime.run(consumer.unsubscribe(&arguments.required::<String>("topic")?)),
            other => return Err(Failure::no_api(other)),
        }
        done()
    }
}

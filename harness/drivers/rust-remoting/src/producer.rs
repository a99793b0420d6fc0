use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, RwLock};

use rmqconform_driver::{done, Call, Client, Failure, Fields, Handle, Harness, Outcome};
use rocketmq_client_rust::{
    DefaultMQProducer, LocalTransactionState, MessageQueueSelector, MessageUtil, SelectMessageQueueByHash, SendResult,
    TransactionListener, TransactionMQProducer,
};
use rocketmq_model::common::compression::compression_type::CompressionType;
use rocketmq_model::common::message::message_ext::MessageExt;
use rocketmq_model::common::message::message_queue::MessageQueue;
use rocketmq_model::common::message::message_single::Message;
use rocketmq_model::common::message::MessageTrait;
use serde_json::json;

use crate::errors::{failure, ClientError};
use crate::messages::{describe, describe_content, new_message, queues, sent, Target};
use crate::runtime::Runtime;
use crate::setup::Setup;

/// A transaction producer has no clones, so as in any program its shutdown waits for the sends in flight.
struct Producer<Kind> {
    producer: RwLock<Kind>,
    runtime: Runtime,
}

/// The two builders have the same methods but no common trait.
macro_rules! configure {
    ($kind:ty, $setup:ident) => {{
        let mut builder = <$kind>::builder($setup.runtime.handle.clone())
            .client_config($setup.config)
            .producer_group($setup.group)
            .retry_another_broker_when_not_store_ok($setup.options.or_default("retry_not_stored")?);
        if let Some(signer) = $setup.signer {
            builder = builder.rpc_hook(signer);
        }
        if let Some(millis) = $setup.request_timeout_ms {
            builder = builder.send_msg_timeout(millis);
        }
        if let Some(attempts) = $setup.options.optional::<u32>("max_attempts")? {
            let retries = attempts.saturating_sub(1);
            builder = builder.retry_times_when_send_failed(retries).retry_times_when_send_async_failed(retries);
        }
        if let Some(count) = $setup.options.optional("in_flight_messages")? {
            builder = builder.enable_backpressure_for_async_mode(true).back_pressure_for_async_send_num(count);
        }
        if let Some(mib) = $setup.options.optional::<u32>("in_flight_mib")? {
            builder = builder.enable_backpressure_for_async_mode(true).back_pressure_for_async_send_size(mib << 20);
        }
        if let Some(codec) = $setup.options.optional::<String>("compression")? {
            builder = builder.compress_type(CompressionType::try_of(&codec).map_err(|_| Failure::no_api(&codec))?);
        }
        builder
    }};
}

pub fn build(call: &mut Call, mut setup: Setup) -> Result<Arc<dyn Client>, Failure> {
    if setup.options.or_default("transactions")? {
        let builder = configure!(TransactionMQProducer, setup).transaction_listener(Transactions(call.harness.clone()));
        setup.options.finish()?;
        let producer = setup.runtime.run(async { builder.build() });
        return Ok(Arc::new(Producer { producer: RwLock::new(producer), runtime: setup.runtime }));
    }
    let builder = configure!(DefaultMQProducer, setup);
    #[cfg(feature = "attempt_timeout")]
    let builder = match setup.options.optional("attempt_timeout_ms")? {
        Some(millis) => builder.send_msg_max_timeout_per_request(millis),
        None => builder,
    };
    #[cfg(feature = "auto_batch")]
    let builder = match setup.options.optional("auto_batch_ms")? {
        Some(millis) => builder.auto_batch(true).batch_max_delay_ms(millis),
        None => builder,
    };
    setup.options.finish()?;
    let producer = setup.runtime.run(async { builder.build() });
    #[cfg(feature = "auto_batch")]
    let producer = setup.runtime.run(async { with_accumulator(producer) });
    Ok(Arc::new(Producer { producer: RwLock::new(producer), runtime: setup.runtime }))
}

/// The builder's `auto_batch` has no effect until the application makes this call.
#[cfg(feature = "auto_batch")]
fn with_accumulator(mut producer: DefaultMQProducer) -> DefaultMQProducer {
    if producer.auto_batch() {
        producer.init_produce_accumulator();
    }
    producer
}

impl Client for Producer<DefaultMQProducer> {
    fn start(&self) -> Result<(), Failure> {
        let mut producer = self.producer.read().unwrap().clone();
        let started = self.runtime.wait(producer.start());
        *self.producer.write().unwrap() = producer;
        started
    }

    fn runtime(&self) -> Handle {
        self.runtime.tokio()
    }

    fn takes_early_calls(&self) -> bool {
        true
    }

    fn call(&self, call: &mut Call) -> Outcome {
        // Clones share one producer, and let a close overtake a send.
        let mut producer = self.producer.read().unwrap().clone();
        let arguments = &mut call.arguments;
        match call.name.as_str() {
            "close" => {
                self.runtime.run(producer.shutdown());
                done()
            }
            "send" => match arguments.required::<String>("mode")?.as_str() {
                "sync" => self.send(&mut producer, arguments.only_message()?),
                "async" => self.send_async(&mut producer, arguments.only_message()?, call.harness.clone()),
                "oneway" => self.send_oneway(&mut producer, arguments.only_message()?),
                "batch" => self.send_batch(&mut producer, arguments.required("messages")?),
                other => Err(Failure::Driver(format!("a producer without transactions has no {other:?} send"))),
            },
            "queues" => {
                let topic: String = arguments.required("topic")?;
                queues(self.runtime.wait(producer.fetch_publish_message_queues(&topic))?)
            }
            "request" => {
                let reply =
                    self.request(&mut producer, arguments.required("message")?, arguments.required("timeout_ms")?)?;
                // Only a consumed message can be replied to, so this ref names nothing.
                Ok(json!({"messages": [call.harness.remember(reply, ())]}))
            }
            "reply" => {
                let request = call.received::<Message>()?;
                let reply = MessageUtil::create_reply_message(&request, &call.arguments.body()?);
                self.runtime.wait(async { producer.send(reply?).await })?;
                done()
            }
            #[cfg(feature = "recall")]
            "recall" => {
                let (topic, handle): (String, String) =
                    (arguments.required("topic")?, arguments.required("recall_handle")?);
                Ok(json!({"message_id": self.runtime.wait(producer.recall_message(topic, handle))?}))
            }
            other => Err(Failure::no_api(other)),
        }
    }
}

// The sends of some builds borrow the producer mutably.
impl Producer<DefaultMQProducer> {
    fn send(&self, producer: &mut DefaultMQProducer, outgoing: Fields) -> Outcome {
        let result = match new_message(outgoing)? {
            (message, Target::Any) => self.runtime.wait(producer.send(message)),
            (message, Target::Queue(queue)) => self.runtime.wait(producer.send_to_queue(message, queue)),
            (message, Target::HashOf(group)) => self.runtime.wait(producer.send_with_selector(message, by_hash, group)),
        };
        sent(result?.as_ref())
    }

    fn send_async(&self, producer: &mut DefaultMQProducer, outgoing: Fields, harness: Harness) -> Outcome {
        let called_back = Arc::new(AtomicBool::new(false));
        let mark = Arc::clone(&called_back);
        let on_sent = move |result: Option<&SendResult>, error: Option<&ClientError>| {
            mark.store(true, Ordering::SeqCst);
            harness.completed(|| error.map_or_else(|| sent(result), |error| Err(failure(error))));
        };
        let submitted = match new_message(outgoing)? {
            (message, Target::Any) => self.runtime.wait(producer.send_with_callback(message, on_sent)),
            (message, Target::Queue(queue)) => {
                self.runtime.wait(producer.send_to_queue_with_callback(message, queue, on_sent))
            }
            (message, Target::HashOf(group)) => self.runtime.wait(producer.send_with_selector_callback(
                message,
                by_hash,
                group,
                Some(Arc::new(on_sent)),
            )),
        };
        // The client gives some errors to the callback and to the caller. That is one completion.
        if !called_back.load(Ordering::SeqCst) {
            submitted?;
        }
        Err(Failure::AnsweredLater)
    }

    fn send_oneway(&self, producer: &mut DefaultMQProducer, outgoing: Fields) -> Outcome {
        match new_message(outgoing)? {
            (message, Target::Any) => self.runtime.wait(producer.send_oneway(message)),
            (message, Target::Queue(queue)) => self.runtime.wait(producer.send_oneway_to_queue(message, queue)),
            (message, Target::HashOf(group)) => {
                self.runtime.wait(producer.send_oneway_with_selector(message, by_hash, group))
            }
        }?;
        sent(None)
    }

    /// The first message's target is the batch's.
    fn send_batch(&self, producer: &mut DefaultMQProducer, outgoing: Vec<Fields>) -> Outcome {
        let (messages, targets): (Vec<_>, Vec<_>) = outgoing.into_iter().map(new_message).collect::<Result<_, _>>()?;
        let result = match targets.into_iter().next() {
            None | Some(Target::Any) => self.runtime.wait(producer.send_batch(messages)),
            Some(Target::Queue(queue)) => self.runtime.wait(producer.send_batch_to_queue(messages, queue)),
            Some(Target::HashOf(_)) => Err(Failure::Unsupported("a batch takes no queue selector".into())),
        };
        sent(Some(&result?))
    }

    fn request(&self, producer: &mut DefaultMQProducer, outgoing: Fields, timeout_ms: u64) -> Outcome {
        let reply = match new_message(outgoing)? {
            (message, Target::Any) => self.runtime.wait(producer.request(message, timeout_ms)),
            (message, Target::Queue(queue)) => self.runtime.wait(producer.request_to_queue(message, queue, timeout_ms)),
            (message, Target::HashOf(group)) => {
                self.runtime.wait(producer.request_with_selector(message, by_hash, group, timeout_ms))
            }
        };
        Ok(describe_content(&*reply?))
    }
}

#[allow(clippy::ptr_arg, reason = "a selector takes a reference to the argument that the send owns")]
fn by_hash(queues: &[MessageQueue], message: &Message, group: &String) -> Option<MessageQueue> {
    SelectMessageQueueByHash::new().select(queues, message, group)
}

impl Client for Producer<TransactionMQProducer> {
    fn start(&self) -> Result<(), Failure> {
        self.runtime.wait(self.producer.write().unwrap().start())
    }

    fn runtime(&self) -> Handle {
        self.runtime.tokio()
    }

    fn call(&self, call: &mut Call) -> Outcome {
        if call.name == "close" {
            self.runtime.run(self.producer.write().unwrap().shutdown());
            return done();
        }
        if call.name != "send" || call.arguments.required::<String>("mode")? != "transaction" {
            return Err(Failure::Unsupported("a transaction producer only sends in transactions".into()));
        }
        let (message, Target::Any) = new_message(call.arguments.only_message()?)? else {
            return Err(Failure::Unsupported("a transaction takes no queue and no selector".into()));
        };
        #[cfg(feature = "shared_sends")]
        let producer = self.producer.read().unwrap();
        #[cfg(not(feature = "shared_sends"))]
        let mut producer = self.producer.write().unwrap();
        sent(self.runtime.wait(producer.send_message_in_transaction::<(), _>(message, None))?.send_result.as_ref())
    }
}

struct Transactions(Harness);

fn transaction_state(outcome: &str) -> LocalTransactionState {
    match outcome {
        "commit" => LocalTransactionState::CommitMessage,
        "rollback" => LocalTransactionState::RollbackMessage,
        _ => LocalTransactionState::Unknown,
    }
}

impl TransactionListener for Transactions {
    fn execute_local_transaction(
        &self,
        _: &dyn MessageTrait,
        _: Option<&(dyn Any + Send + Sync)>,
    ) -> LocalTransactionState {
        transaction_state(&self.0.execute())
    }

    fn check_local_transaction(&self, half: &MessageExt) -> LocalTransactionState {
        transaction_state(&self.0.check(|| describe(&self.0, half)))
    }
}

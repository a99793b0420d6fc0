use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::Arc;
use std::time::Duration;

use rmqconform_driver::{done, Call, Client, Failure, Fields, Handle, Outcome, Subscription};
use rocketmq::conf::{ClientOption, SimpleConsumerOption};
use rocketmq::SimpleConsumer;
use serde_json::json;

use crate::delivery::{describe_received, Delivery};
use crate::{failure, filter_of, wait, Open};

/// The client keeps no subscriptions: each receive names a topic and a filter. The driver takes them in turn.
struct Simple {
    consumer: Open<SimpleConsumer>,
    subscriptions: Vec<Subscription>,
    receives: AtomicUsize,
}

pub fn build(
    call: &mut Call,
    mut client_option: ClientOption,
    mut options: Fields,
) -> Result<Arc<dyn Client>, Failure> {
    client_option.set_long_polling_timeout(Duration::from_millis(options.required("await_ms")?));
    options.finish()?;
    let subscriptions: Vec<Subscription> = call.arguments.or_default("subscriptions")?;
    let mut option = SimpleConsumerOption::default();
    option.set_consumer_group(call.arguments.required::<String>("group")?);
    option.set_topics(subscriptions.iter().map(|subscription| &subscription.topic).collect());
    let consumer = SimpleConsumer::new(option, client_option).map_err(failure)?;
    Ok(Arc::new(Simple { consumer: Open::new(consumer), subscriptions, receives: AtomicUsize::default() }))
}

impl Client for Simple {
    fn start(&self) -> Result<(), Failure> {
        self.consumer.start(|consumer| wait(consumer.start()))
    }

    fn runtime(&self) -> Handle {
        crate::runtime()
    }

    fn call(&self, call: &mut Call) -> Outcome {
        match call.name.as_str() {
            "close" => self.consumer.close(SimpleConsumer::shutdown),
            "receive" => self.consumer.with(|consumer| self.receive(consumer, call)),
            "ack" => self.consumer.with(|consumer| {
                wait(consumer.ack(&*call.received::<Delivery>()?))?;
                done()
            }),
            #[cfg(feature = "change_invisible")]
            "change_invisible" => self.consumer.with(|consumer| {
                let delivery = call.received::<Delivery>()?;
                let handle = wait(consumer.change_invisible_duration(&*delivery, invisible_time(call)?))?;
                *delivery.renewed_handle.lock().unwrap() = Some(handle);
                done()
            }),
            other => Err(Failure::no_api(other)),
        }
    }
}

impl Simple {
    fn receive(&self, consumer: &SimpleConsumer, call: &mut Call) -> Outcome {
        let turn = self.receives.fetch_add(1, Ordering::Relaxed).checked_rem(self.subscriptions.len());
        let subscription = &self.subscriptions[turn.ok_or(Failure::Unsupported("a receive needs a topic".into()))?];
        let (most, invisible) = (call.arguments.required("max")?, invisible_time(call)?);
        let views = wait(consumer.receive_with(&subscription.topic, &filter_of(subscription), most, invisible))?;
        let messages: Vec<_> = views.into_iter().map(|view| describe_received(&call.harness, view)).collect();
        Ok(json!({"messages": messages}))
    }
}

fn invisible_time(call: &mut Call) -> Result<Duration, Failure> {
    call.arguments.required("invisible_ms").map(Duration::from_millis)
}

use std::sync::Arc;

use rmqconform_driver::{Call, Client, Failure, Fields, Handle, Outcome};
use rocketmq::conf::{ClientOption, ProducerOption};
use rocketmq::model::message::MessageView;
use rocketmq::model::transaction::{Transaction, TransactionResolution};
use rocketmq::Producer;
use serde_json::{json, Value};

use crate::delivery::describe_borrowed;
use crate::messages::{describe_receipt, new_message, receipt};
use crate::{failure, wait, Open};

pub fn build(call: &mut Call, client_option: ClientOption, mut options: Fields) -> Result<Arc<dyn Client>, Failure> {
    let transactions: bool = options.or_default("transactions")?;
    if options.optional::<u32>("max_attempts")?.is_some_and(|attempts| attempts != 1) {
        return Err(Failure::Unsupported("this client makes one attempt, and has no setting for more".into()));
    }
    options.finish()?;
    let mut option = ProducerOption::default();
    option.set_topics(call.arguments.or_default::<Vec<String>>("topics")?);
    let harness = call.harness.clone();
    let checker =
        move |_: String, view: MessageView| match harness.check(|| describe_borrowed(&harness, &view)).as_str() {
            "commit" => TransactionResolution::COMMIT,
            "rollback" => TransactionResolution::ROLLBACK,
            _ => TransactionResolution::UNKNOWN,
        };
    let built = if transactions {
        Producer::new_transaction_producer(option, client_option, Box::new(checker))
    } else {
        Producer::new(option, client_option)
    };
    Ok(Arc::new(Open::new(built.map_err(failure)?)))
}

impl Client for Open<Producer> {
    fn start(&self) -> Result<(), Failure> {
        Open::start(self, |producer| wait(producer.start()))
    }

    fn runtime(&self) -> Handle {
        crate::runtime()
    }

    fn call(&self, call: &mut Call) -> Outcome {
        match call.name.as_str() {
            "close" => self.close(Producer::shutdown),
            "send" => self.with(|producer| Ok(json!({"receipts": send(producer, call)?}))),
            #[cfg(feature = "recall")]
            "recall" => self.with(|producer| {
                let topic: String = call.arguments.required("topic")?;
                let handle: String = call.arguments.required("recall_handle")?;
                Ok(json!({"message_id": wait(producer.recall_message(topic, handle))?}))
            }),
            other => Err(Failure::no_api(other)),
        }
    }
}

fn send(producer: &Producer, call: &mut Call) -> Result<Vec<Value>, Failure> {
    match call.arguments.required::<String>("mode")?.as_str() {
        "sync" => {
            Ok(vec![describe_receipt(&wait(producer.send(new_message(call.arguments.only_message()?, false)?))?)])
        }
        "batch" => {
            let outgoing: Vec<Fields> = call.arguments.required("messages")?;
            let messages = outgoing.into_iter().map(|fields| new_message(fields, false)).collect::<Result<_, _>>()?;
            Ok(wait(producer.batch_send(messages))?.iter().map(describe_receipt).collect())
        }
        "transaction" => {
            let message = new_message(call.arguments.only_message()?, true)?;
            let transaction = wait(producer.send_transaction_message(message))?;
            let sent = receipt(transaction.message_id(), transaction.transaction_id());
            match call.harness.execute().as_str() {
                "commit" => wait(transaction.commit())?,
                "rollback" => wait(transaction.rollback())?,
                _ => {}
            }
            Ok(vec![sent])
        }
        other => Err(Failure::no_api(other)),
    }
}

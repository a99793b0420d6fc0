use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::{Call, Failure};

/// The received messages that later calls may name. A driver has one, which makes refs unique in its process.
pub struct Refs<Message>(Mutex<BTreeMap<String, Message>>);

impl<Message: Clone> Refs<Message> {
    pub const fn empty() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub fn remember(&self, message: Message) -> String {
        let mut messages = self.0.lock().unwrap();
        let name = format!("m{}", messages.len() + 1);
        messages.insert(name.clone(), message);
        name
    }

    pub fn named_by(&self, call: &mut Call) -> Result<Message, Failure> {
        let name: String = call.arguments.required("ref")?;
        self.0.lock().unwrap().get(&name).cloned().ok_or_else(|| Failure::unknown("ref", name))
    }
}

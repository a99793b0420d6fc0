use base64::prelude::{Engine, BASE64_STANDARD};
use serde::de::DeserializeOwned;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::{Failure, Subscription};

/// A JSON object whose fields are taken out as they are used, so that `finish` refuses what would be ignored.
#[derive(Default, Deserialize)]
pub struct Fields(Map<String, Value>);

impl Fields {
    pub fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, Failure> {
        serde_json::from_value(self.0.remove(name).unwrap_or_default())
            .map_err(|error| Failure::Driver(format!("cannot read {name:?}: {error}")))
    }

    pub fn required<T: DeserializeOwned>(&mut self, name: &str) -> Result<T, Failure> {
        self.optional(name)?.ok_or_else(|| Failure::Driver(format!("{name:?} is missing")))
    }

    pub fn or_default<T: DeserializeOwned + Default>(&mut self, name: &str) -> Result<T, Failure> {
        Ok(self.optional(name)?.unwrap_or_default())
    }

    /// The options of a `start`, without those that this crate has already applied.
    pub fn options(&mut self) -> Result<Fields, Failure> {
        let mut options: Fields = self.or_default("options")?;
        if self.0.get("kind").is_some_and(|kind| kind != "producer") {
            options.0.remove("bulk");
        }
        Ok(options)
    }

    pub fn body(&mut self) -> Result<Vec<u8>, Failure> {
        BASE64_STANDARD
            .decode(self.or_default::<String>("body_base64")?)
            .map_err(|error| Failure::Driver(format!("cannot read \"body_base64\": {error}")))
    }

    /// The address of a server. An empty one would let the client fall back to a host of its own choice.
    pub fn address(&mut self, name: &str) -> Result<String, Failure> {
        self.optional::<String>(name)?
            .filter(|address| !address.trim().is_empty())
            .ok_or_else(|| Failure::Driver(format!("start names no {name}")))
    }

    pub fn subscription(&mut self) -> Result<Subscription, Failure> {
        Subscription::deserialize(&self.0)
            .map_err(|error| Failure::Driver(format!("cannot read the subscription: {error}")))
    }

    /// The message of a send that is not a batch.
    pub fn only_message(&mut self) -> Result<Fields, Failure> {
        let [message] = self.required::<[Fields; 1]>("messages")?;
        Ok(message)
    }

    /// Refuses any field that is left. An option that is false asks for nothing.
    pub fn finish(&self) -> Result<(), Failure> {
        match self.0.iter().find(|(_, value)| **value != Value::Bool(false)) {
            Some((name, _)) => Err(Failure::no_api(name)),
            None => Ok(()),
        }
    }
}

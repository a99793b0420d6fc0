//! The client's error type, which is its own in some builds and the whole project's in others.

use rmqconform_driver::Failure;
#[cfg(feature = "client_error")]
pub use rocketmq_client_rust::ClientError;
#[cfg(not(feature = "client_error"))]
pub use rocketmq_error::RocketMQError as ClientError;

pub type ClientResult<T> = Result<T, ClientError>;

#[cfg(feature = "client_error")]
pub fn failure(error: &ClientError) -> Failure {
    Failure::client(error, error.descriptor().code(), error.broker_response_code())
}

#[cfg(not(feature = "client_error"))]
pub fn failure(error: &ClientError) -> Failure {
    let code = match error {
        ClientError::BrokerOperationFailed { code, .. } => Some(*code),
        _ => None,
    };
    Failure::client(error, "RocketMQError", code)
}

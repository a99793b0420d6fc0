//! The driver of the Rust gRPC client.

mod delivery;
#[cfg(feature = "lite_push")]
mod lite_push;
mod messages;
mod producer;
#[cfg(feature = "push")]
mod push;
mod simple;

use std::future::Future;
use std::sync::{Arc, OnceLock, RwLock};
use std::time::Duration;

use rmqconform_driver::{count_tasks_of, done, serve, Call, Client, Failure, Fields, Handle, Outcome, Subscription};
use rocketmq::conf::ClientOption;
use rocketmq::error::ClientError;
use rocketmq::model::common::{FilterExpression, FilterType};

static RUNTIME: OnceLock<Arc<Handle>> = OnceLock::new();

fn main() {
    let mut capabilities = vec![
        "grpc",
        "producer",
        "simple",
        "send_batch",
        "transaction",
        "delay_time",
        "sql_filter",
        "tls",
        "credentials",
    ];
    let optional = [
        ("lite_push", cfg!(feature = "lite_push")),
        ("lite_send", cfg!(feature = "lite_send")),
        ("namespace", cfg!(feature = "namespace")),
        ("priority", cfg!(feature = "priority")),
        ("push", cfg!(feature = "push")),
        ("recall", cfg!(feature = "recall")),
    ];
    capabilities.extend(optional.iter().filter(|(_, present)| *present).map(|(name, _)| name));
    // Unoptimised futures are large, and a call inside a listener runs on a worker.
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(32 << 20).build();
    // It is dropped at the end of `main`, as with `#[tokio::main]`.
    let runtime = runtime.expect("cannot start Tokio");
    RUNTIME.get_or_init(|| count_tasks_of(runtime.handle().clone()));
    serve("rust", &std::env::args().nth(1).unwrap_or_default(), &capabilities, build)
}

fn build(call: &mut Call) -> Result<Arc<dyn Client>, Failure> {
    let mut options = call.arguments.options()?;
    // This driver never names a client.
    options.optional::<bool>("default_identity")?;
    let client_option = client_option(call.arguments.address("proxy")?, &mut options)?;
    match call.arguments.required::<String>("kind")?.as_str() {
        "producer" => producer::build(call, client_option, options),
        "simple" => simple::build(call, client_option, options),
        #[cfg(feature = "push")]
        "push" => push::build(call, client_option, options),
        #[cfg(feature = "lite_push")]
        "lite_push" => lite_push::build(call, client_option, options),
        other => Err(Failure::no_api(other)),
    }
}

fn client_option(proxy: String, options: &mut Fields) -> Result<ClientOption, Failure> {
    let mut option = ClientOption::default();
    option.set_access_url(proxy.replace(';', ","));
    option.set_enable_tls(options.or_default("tls")?);
    if let Some(millis) = options.optional("request_timeout_ms")? {
        option.set_timeout(Duration::from_millis(millis));
    }
    if let Some(key) = options.optional::<String>("access_key")? {
        option.set_access_key(key);
    }
    if let Some(key) = options.optional::<String>("secret_key")? {
        option.set_secret_key(key);
    }
    #[cfg(feature = "namespace")]
    if let Some(namespace) = options.optional::<String>("namespace")? {
        option.set_namespace(namespace);
    }
    Ok(option)
}

fn filter_of(subscription: &Subscription) -> FilterExpression {
    let language = if subscription.is_sql() { FilterType::Sql } else { FilterType::Tag };
    FilterExpression::new(language, &subscription.expression)
}

fn failure(error: ClientError) -> Failure {
    let code = error.context().iter().find(|(key, _)| *key == "code").and_then(|(_, code)| code.parse().ok());
    // The error keeps its causes to itself, apart from `Error::source`.
    let causes = error.source().into_iter().flat_map(|source| source.chain().skip(1));
    let message = causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}"));
    Failure::Client { message, kind: format!("{:?}", error.kind()), code }
}

fn runtime() -> Handle {
    Handle::clone(RUNTIME.get().expect("main sets the runtime"))
}

/// Runs one of the client's calls to its end.
fn wait<T>(call: impl Future<Output = Result<T, ClientError>>) -> Result<T, Failure> {
    runtime().block_on(call).map_err(failure)
}

/// A client that shutting down consumes. As in any program, that has to wait for the calls that borrow it.
struct Open<T>(RwLock<Option<T>>);

impl<T> Open<T> {
    fn new(client: T) -> Self {
        Self(RwLock::new(Some(client)))
    }

    fn start(&self, start: impl FnOnce(&mut T) -> Result<(), Failure>) -> Result<(), Failure> {
        start(self.0.write().unwrap().as_mut().ok_or_else(consumed)?)
    }

    fn with(&self, action: impl FnOnce(&T) -> Outcome) -> Outcome {
        action(self.0.read().unwrap().as_ref().ok_or_else(consumed)?)
    }

    fn close<Shutdown: Future<Output = Result<(), ClientError>>>(
        &self,
        shutdown: impl FnOnce(T) -> Shutdown,
    ) -> Outcome {
        let client = self.0.write().unwrap().take().ok_or_else(consumed)?;
        wait(shutdown(client))?;
        done()
    }
}

fn consumed() -> Failure {
    Failure::Unsupported("shutting down consumes the client, so no call can follow".into())
}

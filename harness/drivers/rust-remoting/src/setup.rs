use std::future::Future;
use std::sync::Arc;

use rmqconform_driver::{Call, Failure, Fields};
use rocketmq_client_rust::{
    AclClientRPCHook, ClientConfig, ClientRpcHook, ClientRuntime, ClientRuntimeConfig, SessionCredentials,
    TelemetryHandle,
};
use rocketmq_runtime::{RuntimeConfig, RuntimeOwner};

use crate::errors::{failure, ClientResult};

/// The threads of one client. A runtime pools connections and limits blocked listeners, so none is shared.
pub struct Runtime {
    owner: RuntimeOwner,
    pub handle: Arc<ClientRuntime>,
}

impl Runtime {
    fn new(name: &str) -> Result<Self, Failure> {
        let fault = |error: &dyn std::error::Error| Failure::Driver(format!("cannot start a runtime: {error}"));
        // The limits are those of an eight-core machine, so that no verdict depends on the machine at hand.
        let config = RuntimeConfig {
            worker_threads: 2,
            // Unoptimised futures are large.
            thread_stack_size: Some(16 << 20),
            ..RuntimeConfig::for_parallelism(name, 8)
        };
        #[cfg(feature = "runtime_plan")]
        let owner = RuntimeOwner::plan(config).map_err(|error| fault(&error))?.build();
        #[cfg(not(feature = "runtime_plan"))]
        let owner = RuntimeOwner::new(config);
        let owner = owner.map_err(|error| fault(&error))?;
        let context = owner.root_context().component("client");
        let handle = owner
            .block_on(async {
                ClientRuntime::try_new(context, ClientRuntimeConfig::default(), TelemetryHandle::noop())
            })
            .map_err(|error| fault(&error))?;
        Ok(Self { owner, handle })
    }

    /// Runs one of the client's calls to its end.
    pub fn run<T>(&self, call: impl Future<Output = T>) -> T {
        self.owner.block_on(call)
    }

    /// The same, for a call that can fail.
    pub fn wait<T>(&self, call: impl Future<Output = ClientResult<T>>) -> Result<T, Failure> {
        self.run(call).map_err(|error| failure(&error))
    }
}

/// What every kind takes from `start`, and the options that are left for the kind.
pub struct Setup {
    pub runtime: Runtime,
    pub config: ClientConfig,
    pub signer: Option<Arc<ClientRpcHook>>,
    pub group: String,
    pub request_timeout_ms: Option<u32>,
    pub options: Fields,
}

impl Setup {
    pub fn new(call: &mut Call) -> Result<Self, Failure> {
        let mut options: Fields = call.arguments.or_default("options")?;
        let name = format!("{}-{}", std::process::id(), call.harness.client);
        let mut config = ClientConfig::new();
        config.set_namesrv_addr(call.arguments.address("nameserver")?.into());
        config.set_instance_name(name.as_str().into());
        config.set_use_tls(options.or_default("tls")?);
        config.vip_channel_enabled = options.or_default("vip")?;
        if let Some(namespace) = options.optional::<String>("namespace")? {
            config.set_namespace(namespace.into());
        }
        // The client does not start with a timeout or a timer outside the ranges below.
        let request_timeout_ms = options.optional::<u32>("request_timeout_ms")?;
        if let Some(millis) = request_timeout_ms {
            config.mq_client_api_timeout = millis.clamp(100, 60_000).into();
        }
        // Routes and heartbeats keep their timers, because the client refuses less than 10 s for those.
        if let Some(millis) = call.arguments.or_default::<Fields>("timers")?.optional::<u32>("persist_ms")? {
            config.persist_consumer_offset_interval = millis.clamp(1_000, 60_000);
        }
        let (signer, group) = (signer(&mut options)?, call.arguments.required("group")?);
        Ok(Self { runtime: Runtime::new(&name)?, config, signer, group, request_timeout_ms, options })
    }
}

fn signer(options: &mut Fields) -> Result<Option<Arc<ClientRpcHook>>, Failure> {
    let Some(access_key) = options.optional::<String>("access_key")? else {
        return Ok(None);
    };
    let mut credentials = SessionCredentials::with_keys(access_key, options.required::<String>("secret_key")?);
    if let Some(token) = options.optional::<String>("session_token")? {
        credentials.set_security_token(token);
    }
    Ok(Some(Arc::new(AclClientRPCHook::new(credentials))))
}

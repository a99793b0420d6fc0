use std::sync::Arc;

use rmqconform_driver::{Call, Failure, Fields};
use rocketmq_client_rust::{AclClientRPCHook, ClientConfig, ClientRpcHook, SessionCredentials};

use crate::runtime::Runtime;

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
        let mut options = call.arguments.options()?;
        let nameserver = call.arguments.address("nameserver")?;
        let mut config = ClientConfig::new();
        config.set_namesrv_addr(nameserver.as_str().into());
        let default_identity: bool = options.or_default("default_identity")?;
        if !default_identity {
            config.set_instance_name(format!("{}-{}", std::process::id(), call.harness.client).as_str().into());
        }
        config.enable_trace = options.or_default("trace")?;
        config.set_use_tls(options.or_default("tls")?);
        config.vip_channel_enabled = options.or_default("vip")?;
        #[cfg(feature = "short_heartbeats")]
        if options.or_default("short_heartbeats")? {
            config.set_use_heartbeat_v2(true);
        }
        #[cfg(feature = "avoid_failed_brokers")]
        if options.or_default("avoid_failed_brokers")? {
            config.set_send_latency_enable(true);
            config.set_start_detector_enable(true);
        }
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
        let runtime = if default_identity { Runtime::shared() } else { Runtime::exclusive(&nameserver) }?;
        Ok(Self { runtime, config, signer, group, request_timeout_ms, options })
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

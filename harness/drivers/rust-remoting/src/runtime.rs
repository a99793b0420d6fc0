//! The runtimes that clients run on.

use std::future::Future;
use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rmqconform_driver::{count_tasks_of, Failure, Handle};
use rocketmq_client_rust::{ClientRuntime, ClientRuntimeConfig, TelemetryHandle};
use rocketmq_runtime::{RuntimeConfig, RuntimeOwner};

use crate::errors::{failure, ClientResult};

/// The runtimes of forgotten clients, each with the NameServer address that identifies its scenario.
static IDLE: Mutex<Vec<(String, Arc<Threads>)>> = Mutex::new(Vec::new());
static DEFAULT: Mutex<Option<Arc<Threads>>> = Mutex::new(None);

/// One client's use of a runtime. A runtime pools connections and limits blocked listeners, so each client has its own.
///
/// To drop the runtime with its client would hide what the client leaked. So the scenario's next client takes it over.
pub struct Runtime {
    threads: Arc<Threads>,
    /// Absent for the runtime that is shared.
    nameserver: Option<String>,
}

impl Runtime {
    pub fn exclusive(nameserver: &str) -> Result<Self, Failure> {
        let mut idle = IDLE.lock().unwrap();
        idle.retain(|(other, _)| other == nameserver);
        let reused = idle.pop();
        drop(idle);
        let threads = reused.map_or_else(Threads::new, |(_, threads)| Ok(threads))?;
        Ok(Self { threads, nameserver: Some(nameserver.into()) })
    }

    /// A new user's program has one runtime for all its clients.
    pub fn shared() -> Result<Self, Failure> {
        let mut default = DEFAULT.lock().unwrap();
        let threads = default.clone().map_or_else(Threads::new, Ok)?;
        *default = Some(threads.clone());
        Ok(Self { threads, nameserver: None })
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        if let Some(nameserver) = self.nameserver.take() {
            IDLE.lock().unwrap().push((nameserver, self.threads.clone()));
        }
    }
}

impl Deref for Runtime {
    type Target = Threads;

    fn deref(&self) -> &Threads {
        &self.threads
    }
}

pub struct Threads {
    owner: RuntimeOwner,
    tokio: Arc<Handle>,
    pub handle: Arc<ClientRuntime>,
}

impl Threads {
    fn new() -> Result<Arc<Self>, Failure> {
        let fault = |error: &dyn std::error::Error| Failure::Driver(format!("cannot start a runtime: {error}"));
        // The limits are those of an eight-core machine, so that no verdict depends on the machine at hand.
        let config = RuntimeConfig {
            worker_threads: 2,
            // Unoptimised futures are large.
            thread_stack_size: Some(16 << 20),
            // Idle threads would stay for longer than the harness waits, and look like the client's leak.
            thread_keep_alive: Duration::from_secs(1),
            ..RuntimeConfig::for_parallelism("client", 8)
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
        let tokio = count_tasks_of(owner.block_on(async { Handle::current() }));
        Ok(Arc::new(Self { owner, tokio, handle }))
    }

    pub fn tokio(&self) -> Handle {
        Handle::clone(&self.tokio)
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

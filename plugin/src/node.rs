//! The Node-API entry, which OpenClaw's loader reaches through `process.dlopen`.
#![allow(unsafe_code, reason = "the napi macros expand to it")]

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use causeway_brain::RUNTIME;
use napi::{Env, bindgen_prelude::Object};
use napi_derive::napi;
use once_cell::sync::OnceCell;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Code, Fault, Host, Surroundings, exit, ffi::guard, openclaw::Context};

/// A brain that opens at its first call. Replies are JSON, and a fault is an `Error` with its message.
#[napi]
pub struct Engine(Option<Arc<LazyHost>>);

#[napi]
impl Engine {
    #[napi(constructor)]
    pub fn new(config_json: String, surroundings_json: String) -> napi::Result<Self> {
        exit::watch();
        // On the JavaScript thread, where it is no more than an assignment to `process.env`.
        crate::telemetry::disable();
        let surroundings = serde_json::from_str(&surroundings_json)
            .map_err(|error| napi::Error::from_reason(format!("bad surroundings: {error}")))?;
        let lazy = LazyHost { config_json, surroundings, host: OnceCell::new(), is_announced: AtomicBool::new(false) };
        Ok(Self(Some(Arc::new(lazy))))
    }

    /// Runs a method, and promises its reply.
    #[napi]
    pub fn call<'env>(&self, env: &'env Env, method: String, request_json: String) -> napi::Result<Object<'env>> {
        let lazy = self.0.clone();
        promise(env, move || {
            let lazy = lazy.ok_or_else(|| Fault::new(Code::Invalid, "the engine is closed"))?;
            lazy.call(&method, &request_json)
        })
    }

    /// Runs `tool_result_persist`, which the host does not await. It never waits for the brain to open.
    #[napi]
    pub fn shorten(&self, request_json: String) -> napi::Result<String> {
        let host = self.0.as_ref().and_then(|lazy| lazy.host.get());
        reply(|| host.map_or(Ok(json!({})), |host| host.call("hook", &request_json))).map_err(into_error)
    }

    /// Calls that were already made still finish, and the last of them closes the brain.
    #[napi]
    pub fn close<'env>(&mut self, env: &'env Env) -> napi::Result<Object<'env>> {
        let lazy = self.0.take();
        promise(env, move || {
            drop(lazy);
            Ok(json!({}))
        })
    }
}

impl Drop for Engine {
    /// Closing waits for the disk, which the garbage collector must not.
    fn drop(&mut self) {
        if let Some(lazy) = self.0.take() {
            RUNTIME.spawn_blocking(move || drop(lazy));
        }
    }
}

/// The agent's tools, which the loader registers before any brain is open.
#[napi(catch_unwind)]
pub fn tools_json() -> String {
    crate::faces::tools_json().to_string()
}

/// The warnings since the last call, for the host's log.
#[napi(catch_unwind)]
pub fn take_warnings() -> Vec<String> {
    crate::warnings::take()
}

/// Waits until the model is idle, and keeps it so. Only for a process that is about to exit.
#[napi]
pub fn quiesce() {
    causeway_brain::quiesce();
}

/// Works on a thread of ours. Node's own pool has four, which the host needs for files and DNS.
fn promise(env: &Env, work: impl FnOnce() -> Result<Value, Fault> + Send + 'static) -> napi::Result<Object<'_>> {
    let (deferred, promise) = env.create_deferred()?;
    RUNTIME.spawn_blocking(move || {
        let reply = reply(work);
        deferred.resolve(move |_| reply.map_err(into_error));
    });
    Ok(promise)
}

fn reply(work: impl FnOnce() -> Result<Value, Fault>) -> Result<String, Fault> {
    guard(work).map(|reply| reply.to_string())
}

fn into_error(fault: Fault) -> napi::Error {
    napi::Error::from_reason(fault.message)
}

/// Each call tries to open the brain until one succeeds, so memory returns by itself once the cause is gone.
struct LazyHost {
    config_json: String,
    surroundings: Surroundings,
    host: OnceCell<Host>,
    is_announced: AtomicBool,
}

impl LazyHost {
    fn call(&self, method: &str, request: &str) -> Result<Value, Fault> {
        match self.host.get_or_try_init(|| Host::open(&self.config_json, self.surroundings.clone())) {
            Ok(host) => host.call(method, request),
            Err(fault)
                if self.is_owners_prompt(method, request) && !self.is_announced.swap(true, Ordering::Relaxed) =>
            {
                let problem = format!("Its file cannot be opened: {fault}. Run `openclaw causeway doctor`.");
                Ok(json!({"prependContext": causeway_brain::not_saving(&problem)}))
            }
            Err(fault) => Err(fault),
        }
    }

    fn is_owners_prompt(&self, method: &str, request: &str) -> bool {
        #[derive(Deserialize)]
        struct Request {
            hook: Option<String>,
            #[serde(default)]
            ctx: Context,
        }
        let Ok(Request { hook, ctx }) = serde_json::from_str(request) else { return false };
        // The settings may be what is wrong. The host's own list of owners then stands.
        let settings = |json| Host::settings(json, self.surroundings.clone());
        let settings = settings(&self.config_json).or_else(|_| settings("{}"));
        hook.as_deref().unwrap_or(method) == "before_prompt_build"
            && settings.is_ok_and(|(config, _)| ctx.caller(&config).administers(&config).is_ok())
    }
}

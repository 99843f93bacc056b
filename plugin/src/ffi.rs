//! The C ABI. Null checks, ownership of handles and strings, and the panic guard are all here.
//! The doc comments of the exports become `include/causeway.h`.
#![allow(unsafe_code)]
#![allow(clippy::missing_safety_doc, reason = "the header's preamble, in cbindgen.toml, states the rules once")]

use std::{
    ffi::{CStr, CString, c_char},
    panic::{AssertUnwindSafe, catch_unwind},
    ptr,
};

use abi_stable::{export_root_module, prefix_type::PrefixTypeTrait};
use causeway_abi::{Handle, Table, TableRef, status::*};
use serde_json::{Value, json};

use crate::{Code, Fault, Host, Surroundings, exit};

/// The version of the ABI that the library speaks.
#[unsafe(no_mangle)]
pub extern "C" fn causeway_abi_version() -> u32 {
    CAUSEWAY_ABI_VERSION
}

/// Opens a brain, and creates it if need be. `config_json` holds the plugin's settings; `{}` is valid.
///
/// On success `*brain` is a handle for `causeway_close`, and the reply is `{}`. On failure it is NULL.
/// The embedding model loads in the background.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn causeway_open(
    config_json: *const c_char,
    brain: *mut *mut Handle,
    reply_json: *mut *mut c_char,
) -> i32 {
    unsafe {
        let brain = clear(brain);
        answer(reply_json, || {
            let brain = brain.ok_or_else(|| null("brain"))?;
            exit::watch();
            let host = Host::open(text(config_json, "config_json")?, Surroundings::default())?;
            *brain = Box::into_raw(Box::new(host)).cast();
            Ok(json!({}))
        })
    }
}

/// Recalls what bears on a prompt, within `anchor.deadlineMs`.
///
/// The request is `{"event": {"prompt", "messages"}, "ctx", "now"?, "accepts"?}`. The reply is
/// `{"prependContext": "..."}`, or `{}` when nothing is relevant. With `"accepts": ["appendSystemContext"]`,
/// what is the same in every turn comes in that field, for the end of the system prompt.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn causeway_before_prompt_build(
    brain: *mut Handle,
    request_json: *const c_char,
    reply_json: *mut *mut c_char,
) -> i32 {
    unsafe { causeway_call(brain, c"before_prompt_build".as_ptr(), request_json, reply_json) }
}

/// Captures the turn that has just ended. It is on disk when this returns, and sending it again adds nothing.
///
/// The request is `{"event": {"messages"}, "ctx", "now"?}`. The reply is `{"captured": [...], "duplicates"}`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn causeway_agent_end(
    brain: *mut Handle,
    request_json: *const c_char,
    reply_json: *mut *mut c_char,
) -> i32 {
    unsafe { causeway_call(brain, c"agent_end".as_ptr(), request_json, reply_json) }
}

/// Calls any method by name, such as "ingest", "search", "facts", "forget" or "status". docs/methods.md lists them.
///
/// The request is a JSON object. Without a "ctx" in it, the caller is the owner of the agent "main".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn causeway_call(
    brain: *mut Handle,
    method: *const c_char,
    request_json: *const c_char,
    reply_json: *mut *mut c_char,
) -> i32 {
    unsafe {
        answer(reply_json, || {
            let host = brain.cast::<Host>().as_ref().ok_or_else(|| null("brain"))?;
            host.call(text(method, "method")?, text(request_json, "request_json")?)
        })
    }
}

/// Frees a reply. NULL is fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn causeway_string_free(string: *mut c_char) {
    if !string.is_null() {
        drop(unsafe { CString::from_raw(string) });
    }
}

/// Closes a handle, on which no call may be running. NULL is fine.
///
/// Background work that is left is taken up when the brain is next opened.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn causeway_close(brain: *mut Handle) {
    if !brain.is_null() {
        let host = unsafe { Box::from_raw(brain.cast::<Host>()) };
        let _ = guard(|| {
            drop(host);
            Ok(())
        });
    }
}

#[export_root_module]
fn table() -> TableRef {
    Table {
        abi_version: causeway_abi_version,
        open: causeway_open,
        before_prompt_build: causeway_before_prompt_build,
        agent_end: causeway_agent_end,
        call: causeway_call,
        string_free: causeway_string_free,
        close: causeway_close,
    }
    .leak_into_prefix()
}

/// Turns a panic into a fault, since unwinding into the host would end it.
pub(crate) fn guard<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Fault::new(Code::Internal, format!("a bug in Causeway: {}", cause.unwrap_or("a panic"))))
    })
}

/// Does the work and hands over its reply. With nowhere to put one, it does nothing.
unsafe fn answer(reply_json: *mut *mut c_char, work: impl FnOnce() -> Result<Value, Fault>) -> i32 {
    let Some(reply_json) = (unsafe { clear(reply_json) }) else { return CAUSEWAY_NULL_ARGUMENT };
    let (status, reply) = match guard(work) {
        Ok(reply) => (CAUSEWAY_OK, reply.to_string()),
        Err(fault) => (number(fault.code), fault.to_json().to_string()),
    };
    // JSON writes a NUL as an escape, so there is none.
    *reply_json = CString::new(reply).unwrap_or_default().into_raw();
    status
}

/// Sets an out-parameter to NULL, so that the caller can clean up in the same way after any outcome.
unsafe fn clear<'a, T>(out: *mut *mut T) -> Option<&'a mut *mut T> {
    (!out.is_null()).then(|| unsafe {
        out.write(ptr::null_mut());
        &mut *out
    })
}

unsafe fn text<'a>(string: *const c_char, name: &str) -> Result<&'a str, Fault> {
    if string.is_null() {
        return Err(null(name));
    }
    let text = unsafe { CStr::from_ptr(string) }.to_str();
    text.map_err(|error| Fault::new(Code::Invalid, format!("{name} is not UTF-8: {error}")))
}

fn null(name: &str) -> Fault {
    Fault::new(Code::NullArgument, format!("{name} is NULL"))
}

fn number(code: Code) -> i32 {
    match code {
        Code::NullArgument => CAUSEWAY_NULL_ARGUMENT,
        Code::Invalid => CAUSEWAY_INVALID,
        Code::UnknownMethod => CAUSEWAY_UNKNOWN_METHOD,
        Code::Config => CAUSEWAY_CONFIG,
        Code::NotFound => CAUSEWAY_NOT_FOUND,
        Code::Denied => CAUSEWAY_DENIED,
        Code::TooLarge => CAUSEWAY_TOO_LARGE,
        Code::Storage => CAUSEWAY_STORAGE,
        Code::NewerFormat => CAUSEWAY_NEWER_FORMAT,
        Code::Model => CAUSEWAY_MODEL,
        Code::Internal => CAUSEWAY_INTERNAL,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_reply() {
        let mut reply = ptr::null_mut();
        let status = unsafe { answer(&mut reply, || panic!("index {} is out of range", 7)) };
        let reply: Value = serde_json::from_slice(unsafe { CString::from_raw(reply) }.as_bytes()).unwrap();
        assert_eq!(status, CAUSEWAY_INTERNAL);
        assert_eq!(
            reply,
            json!({"error": {"code": "internal", "message": "a bug in Causeway: index 7 is out of range"}})
        );
    }
}

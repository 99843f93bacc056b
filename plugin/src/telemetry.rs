//! Keeps ONNX Runtime from reporting to Microsoft.
//!
//! Its official builds write a device id under the user's cache folder and start an uploader as soon as they are
//! initialised. The API's switch comes too late for that; only this variable prevents it.
#![allow(unsafe_code)]

use std::sync::Once;

/// Called before the first brain opens, so before any thread of ours reads the environment. Not at load:
/// OpenClaw refuses its plugins' commands if the environment changes while they register.
pub(crate) fn disable() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| unsafe { std::env::set_var("ORT_DISABLE_TELEMETRY", "1") });
}

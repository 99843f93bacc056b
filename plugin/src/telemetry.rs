//! Keeps ONNX Runtime from reporting to Microsoft.
//!
//! Its official builds write a device id under the user's cache folder and start an uploader as soon as they are
//! initialised. The API's switch comes too late for that; only this variable prevents it.
#![allow(unsafe_code)]

ctor::declarative::ctor! {
    /// Runs when the library is loaded, or before the command's `main`, so before any thread of ours can read the
    /// environment. In Node it is what an assignment to `process.env` would do.
    #[ctor(unsafe)]
    fn disable() {
        unsafe { std::env::set_var("ORT_DISABLE_TELEMETRY", "1") };
    }
}

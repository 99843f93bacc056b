//! Lets the host exit at any moment. ONNX Runtime's static destructors crash a thread that is still inside it.
//!
//! An `atexit` handler would come too late: handlers run newest first, and the runtime adds its own as it
//! works. But `exit` destroys the calling thread's locals before it runs any of them.
#![allow(unsafe_code)]

struct Quiesce;

impl Drop for Quiesce {
    fn drop(&mut self) {
        causeway_brain::quiesce();
    }
}

thread_local!(static AT_EXIT: Quiesce = const { Quiesce });

/// Makes exit wait for the model. It works on the main thread alone, since another's end is not the process's.
pub(crate) fn watch() {
    if is_main_thread() {
        let _ = AT_EXIT.try_with(|_| {});
    }
}

#[cfg(target_os = "linux")]
fn is_main_thread() -> bool {
    unsafe extern "C" {
        safe fn gettid() -> i32;
    }
    gettid().cast_unsigned() == std::process::id()
}

#[cfg(target_os = "macos")]
fn is_main_thread() -> bool {
    unsafe extern "C" {
        safe fn pthread_main_np() -> i32;
    }
    pthread_main_np() == 1
}

/// Windows stops the other threads before it runs any destructor, so there is nothing to wait for.
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn is_main_thread() -> bool {
    false
}

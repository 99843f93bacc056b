//! The built library, loaded at run time and called through its checked table.
#![allow(unsafe_code)]

use std::{
    env::consts::{DLL_PREFIX, DLL_SUFFIX},
    ffi::{CStr, CString, c_char},
    fmt,
    path::{Path, PathBuf},
    ptr,
};

use abi_stable::library::{AbiHeaderRef, ROOT_MODULE_LOADER_NAME};
use anyhow::{Context, anyhow, ensure};
use causeway_abi::{Handle, TableRef, status::*};
use serde_json::Value;

pub fn library_in(package: &Path) -> PathBuf {
    package.join(format!("{DLL_PREFIX}causeway{DLL_SUFFIX}"))
}

/// A status other than zero, with the error that came with it.
#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub status: i32,
    pub code: String,
    pub message: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} ({})", self.message, self.code)
    }
}

impl std::error::Error for Failure {}

#[derive(Clone, Copy)]
pub struct Library(TableRef);

impl Library {
    /// Refuses a file whose ABI version or table differs from what this program was built against.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        let load = || {
            // Never unloaded, as in a real host.
            let library = Box::leak(Box::new(unsafe { libloading::Library::new(std::path::absolute(path)?) }?));
            let version = unsafe { library.get::<extern "C" fn() -> u32>("causeway_abi_version") }?();
            ensure!(
                version == CAUSEWAY_ABI_VERSION,
                "it has ABI {version}, and this host needs {CAUSEWAY_ABI_VERSION}"
            );
            let header =
                *unsafe { library.get::<AbiHeaderRef>(ROOT_MODULE_LOADER_NAME) }.context("it has no function table")?;
            let table = header.upgrade().and_then(|header| header.init_root_module());
            table.map(Self).map_err(|error| anyhow!("its function table does not match this host's: {error}"))
        };
        load().with_context(|| format!("{} cannot be used as Causeway's library", path.display()))
    }

    pub fn open(self, config: &Value) -> Result<Brain, Failure> {
        self.open_raw(&json(config))
    }

    pub fn open_raw(self, config: &CStr) -> Result<Brain, Failure> {
        let mut handle = ptr::null_mut();
        self.reply(|reply| unsafe { self.0.open()(config.as_ptr(), &mut handle, reply) })?;
        Ok(Brain { library: self, handle })
    }

    fn reply(self, call: impl FnOnce(*mut *mut c_char) -> i32) -> Result<Value, Failure> {
        let mut string = ptr::null_mut();
        let status = call(&mut string);
        assert!(!string.is_null(), "the library returned {status} and no reply");
        let reply: Value =
            serde_json::from_slice(unsafe { CStr::from_ptr(string) }.to_bytes()).expect("replies are JSON");
        unsafe { self.0.string_free()(string) };
        let field = |name: &str| reply["error"][name].as_str().expect("errors have a code and a message").to_owned();
        if status == CAUSEWAY_OK {
            Ok(reply)
        } else {
            Err(Failure { status, code: field("code"), message: field("message") })
        }
    }
}

/// An open handle, closed on drop.
pub struct Brain {
    library: Library,
    handle: *mut Handle,
}

// The ABI promises that a handle may be used from many threads.
unsafe impl Send for Brain {}
unsafe impl Sync for Brain {}

impl Brain {
    pub fn call(&self, method: &str, request: &Value) -> Result<Value, Failure> {
        self.call_raw(&CString::new(method).expect("a method's name has no NUL"), &json(request))
    }

    /// The two hooks that have an export of their own go through it.
    pub fn call_raw(&self, method: &CStr, request: &CStr) -> Result<Value, Failure> {
        let (table, request) = (self.library.0, request.as_ptr());
        self.library.reply(|reply| unsafe {
            match method.to_bytes() {
                b"before_prompt_build" => table.before_prompt_build()(self.handle, request, reply),
                b"agent_end" => table.agent_end()(self.handle, request, reply),
                _ => table.call()(self.handle, method.as_ptr(), request, reply),
            }
        })
    }
}

impl Drop for Brain {
    fn drop(&mut self) {
        unsafe { self.library.0.close()(self.handle) }
    }
}

fn json(value: &Value) -> CString {
    CString::new(value.to_string()).expect("JSON escapes NUL")
}

//! The C functions once more, as a table that carries its own layout. A Rust host checks that before its first call.
#![allow(unsafe_code, reason = "the StableAbi derive implements unsafe traits")]

use std::ffi::c_char;

use abi_stable::{StableAbi, declare_root_module_statics, library::RootModule, sabi_types::VersionStrings};

/// An open brain, which a host only ever points to.
#[repr(C)]
#[derive(StableAbi)]
pub struct Handle {
    _opaque: [u8; 0],
}

/// Each field is the `causeway_` function of that name in `causeway.h`. New ones go at the end.
#[repr(C)]
#[derive(StableAbi)]
#[sabi(kind(Prefix(prefix_ref = TableRef)))]
pub struct Table {
    pub abi_version: extern "C" fn() -> u32,
    pub open: unsafe extern "C" fn(*const c_char, *mut *mut Handle, *mut *mut c_char) -> i32,
    pub before_prompt_build: unsafe extern "C" fn(*mut Handle, *const c_char, *mut *mut c_char) -> i32,
    pub agent_end: unsafe extern "C" fn(*mut Handle, *const c_char, *mut *mut c_char) -> i32,
    pub call: unsafe extern "C" fn(*mut Handle, *const c_char, *const c_char, *mut *mut c_char) -> i32,
    pub string_free: unsafe extern "C" fn(*mut c_char),
    #[sabi(last_prefix_field)]
    pub close: unsafe extern "C" fn(*mut Handle),
}

impl RootModule for TableRef {
    declare_root_module_statics! {TableRef}
    const BASE_NAME: &'static str = "causeway";
    const NAME: &'static str = "causeway";
    const VERSION_STRINGS: VersionStrings = abi_stable::package_version_strings!();
}

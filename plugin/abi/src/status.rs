//! The ABI's numbers. They are written by hand, so that no change to an enum can move them.

/// The version that this header describes. Compare it with `causeway_abi_version()`.
pub const CAUSEWAY_ABI_VERSION: u32 = 1;

/// Success.
pub const CAUSEWAY_OK: i32 = 0;
/// "null_argument": a pointer was NULL.
pub const CAUSEWAY_NULL_ARGUMENT: i32 = 1;
/// "invalid": the request is not UTF-8, not JSON, or not what the method takes.
pub const CAUSEWAY_INVALID: i32 = 2;
/// "unknown_method": there is no method of that name.
pub const CAUSEWAY_UNKNOWN_METHOD: i32 = 3;
/// "config": a setting is unknown or has a bad value.
pub const CAUSEWAY_CONFIG: i32 = 4;
/// "not_found": what the request names does not exist for this caller.
pub const CAUSEWAY_NOT_FOUND: i32 = 5;
/// "denied": this caller may not do that.
pub const CAUSEWAY_DENIED: i32 = 6;
/// "too_large": the input is over a stated limit.
pub const CAUSEWAY_TOO_LARGE: i32 = 7;
/// "storage": a file could not be read or written.
pub const CAUSEWAY_STORAGE: i32 = 8;
/// "newer_format": a newer Causeway wrote the brain, which was left untouched.
pub const CAUSEWAY_NEWER_FORMAT: i32 = 9;
/// "model": the embedding or reviewing model failed.
pub const CAUSEWAY_MODEL: i32 = 10;
/// "internal": a bug in Causeway. The handle can still be used.
pub const CAUSEWAY_INTERNAL: i32 = 11;

//! End-to-end tests of the package in `dist/causeway`, a module for each area. They are one binary, to link once.

#[cfg(target_os = "linux")]
mod abi;
mod abi_fuzz;
mod c_hosts;
mod capture;
mod conversation;
mod defaults;
mod dreams;
mod faces;
mod import;
mod inspector;
mod layers;
mod node;
mod openclaw;
mod recall;
mod reliability;
mod replay;
mod review;
mod soak;
mod stories;
mod tasks;

//! End-to-end tests of the package in `dist/causeway`, a module for each area. They are one binary, to link once.

mod abi;
mod abi_fuzz;
mod c_hosts;
mod node;
mod replay;
mod soak;

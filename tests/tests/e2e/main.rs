//! End-to-end tests of the package in `dist/causeway`, a module for each area. They are one binary, to link once.

mod abi;
mod abi_fuzz;
mod c_hosts;
mod inspector;
mod node;
mod replay;
<<<<<<< HEAD
mod soak;
=======
mod review;
>>>>>>> 77e02a0 (Add the review commands and the inspector)

//! What dreams look up.

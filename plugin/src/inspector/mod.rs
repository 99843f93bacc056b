//! One web page over the methods.

//! What import and export read and write.

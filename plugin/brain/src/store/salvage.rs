//! What the guardian reads from a damaged file.

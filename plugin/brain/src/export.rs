//! The whole memory as JSONL.

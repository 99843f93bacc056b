//! Finds and reads the transcripts that OpenClaw keeps.

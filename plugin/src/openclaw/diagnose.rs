//! What in OpenClaw's own configuration keeps memory from working.

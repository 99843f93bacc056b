//! What agents and people in a chat see: tools, slash commands and their text.

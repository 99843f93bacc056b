//! What a host keeps in an agent's workspace. The host fills this in, so that the engine knows none of its files.

use regex::Regex;

/// Names are relative to the workspace.
#[derive(Clone, Copy, Debug, Default)]
pub struct WorkspaceLayout {
    /// A folder that has one of these is a workspace.
    pub marks: &'static [&'static str],
    /// The files that the host puts in every prompt.
    pub always_loaded: &'static [&'static str],
    /// The files and folders that hold notes.
    pub notes: &'static [&'static str],
    /// The note that describes the agent.
    pub about_agent: Option<&'static str>,
    /// The note that describes the user.
    pub about_user: Option<&'static str>,
    /// How the sentences of that note begin when it is new. They are no one's words.
    pub template: &'static [&'static str],
    /// Files and folders that the host generates, in lower case.
    pub generated: &'static [&'static str],
    /// Matches a note that the host generates.
    pub generated_note: Option<&'static Regex>,
    /// Matches the text that the host generates inside other notes.
    pub generated_text: Option<&'static Regex>,
}

//! Claude Code's sessions.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use once_cell::sync::Lazy;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Draft, Result, Role,
    import::{
        Importer, Input, Intake, Skip,
        fields::{Text, When, calls_web, prose},
        intake::Conversation,
    },
};

/// A session is stored in pieces of about this many messages, cut between turns.
const PIECE: usize = 200;

pub struct ClaudeCode;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: Text,
    uuid: Text,
    session_id: Text,
    cwd: Text,
    timestamp: When,
    message: Value,
    is_meta: Option<bool>,
    is_compact_summary: Option<bool>,
    is_sidechain: Option<bool>,
    is_api_error_message: Option<bool>,
}

/// What the program itself puts into a user's record.
static WRAPPER: Lazy<Regex> = Lazy::new(|| {
    let names = "(?:command-(?:name|message|args|contents)|local-command-[a-z]+|bash-(?:input|stdout|stderr)|system-reminder|task-notification|ide_[a-z_]+|user-prompt-submit-hook)";
    Regex::new(&format!(r"(?s)<{names}>.*?</{names}>|\[Request interrupted by user[^\]]*\]")).expect("it is a constant")
});

struct Session {
    name: String,
    project: Option<String>,
    drafts: Vec<Draft>,
    time: Timestamp,
    /// The `message.id` of the last draft, which further lines can continue.
    reply: Option<String>,
    has_read_web: bool,
    has_begun: bool,
}

impl Importer for ClaudeCode {
    fn name(&self) -> &'static str {
        "claude-code"
    }

    fn claims(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        (folder.ends_with(".claude") && folder.join("projects").is_dir()).then(|| vec![folder.join("projects")])
    }

    fn recognises(&self, input: &Input) -> bool {
        let has_turn = input.has_key("uuid")
            && input.has_key("message")
            && (input.has_pair("type", "user") || input.has_pair("type", "assistant"));
        has_turn
            || input.has_key("parentUuid")
            || input.has_key("leafUuid")
            || input.has_pair("type", "file-history-snapshot")
    }

    fn read(&self, input: Input, intake: &mut Intake) -> Result<()> {
        let name = format!("claude-code:{}", input.path.file_stem().unwrap_or_default().display());
        let mut session = Session {
            name,
            project: None,
            drafts: Vec::new(),
            time: input.modified,
            reply: None,
            has_read_web: false,
            has_begun: false,
        };
        intake.each_record(input, &[], |intake, line| session.take(&line, intake))?;
        session.store(intake)
    }
}

impl Session {
    fn take(&mut self, line: &Line, intake: &mut Intake) -> Result<()> {
        let is_aside =
            [line.is_meta, line.is_compact_summary, line.is_sidechain, line.is_api_error_message].contains(&Some(true));
        let role = line.r#type.parse().ok().filter(|role| matches!(role, Role::User | Role::Assistant));
        let Some(role) = role.filter(|_| !is_aside && line.message["model"] != "<synthetic>") else {
            intake.skip(Skip::NotProse, 1);
            return Ok(());
        };
        if !std::mem::replace(&mut self.has_begun, true) {
            self.name = line.session_id.filled().map_or_else(|| self.name.clone(), |id| format!("claude-code:{id}"));
            self.project = line.cwd.filled().and_then(|folder| repository_key(Path::new(folder)));
        }
        self.has_read_web |= calls_web(&line.message["content"]);
        self.time = line.timestamp.time(intake.zone()).unwrap_or(self.time);
        let prose = prose(&line.message["content"]);
        let prose = if role == Role::User { WRAPPER.replace_all(&prose, "") } else { prose.as_str().into() };
        if intake.skips(Skip::NotProse, prose.trim().is_empty()) {
            return Ok(());
        }
        self.has_read_web &= role != Role::User;
        let stored = if role == Role::User && self.drafts.len() >= PIECE { self.store(intake) } else { Ok(()) };
        let (reply, trusted) =
            (line.message["id"].as_str().filter(|_| role == Role::Assistant).map(String::from), !self.has_read_web);
        match self.drafts.last_mut().filter(|last| reply.is_some() && reply == self.reply && last.trusted == trusted) {
            Some(last) => last.text += &format!("\n\n{prose}"),
            None => self.drafts.push(Draft {
                trusted,
                source_id: line.uuid.filled().map(Into::into),
                ..Draft::new(role, prose, self.time)
            }),
        }
        self.reply = reply;
        stored
    }

    fn store(&mut self, intake: &mut Intake) -> Result<()> {
        let drafts = std::mem::take(&mut self.drafts);
        intake.conversation(Conversation {
            source: &self.name,
            session: &self.name,
            project: self.project.as_deref(),
            drafts,
        })
    }
}

/// Names the repository that a folder is in: `host/owner/name` of its origin, or else `path:` and its
/// root. A folder that is gone may have been one.
pub fn repository_key(folder: &Path) -> Option<String> {
    static ORIGIN: Lazy<Regex> = Lazy::new(|| {
        Regex::new(r#"(?m)\[remote "origin"\][^\[]*?\burl\s*=\s*(?:[a-z+]+://)?(?:\S*@)?([^\s:/]+)(?::[0-9]+/|[:/])(\S+?)(?:\.git)?/?\s*$"#).expect("it is a constant")
    });
    let root = if folder.is_absolute() && folder.is_dir() {
        folder.ancestors().find(|above| above.join(".git").exists())?
    } else {
        folder
    };
    let config = Some(root.join(".git/config"))
        .filter(|config| config.is_file())
        .and_then(|config| std::fs::read_to_string(config).ok());
    let origin = config.as_deref().and_then(|config| ORIGIN.captures(config));
    Some(origin.map_or_else(
        || format!("path:{}", root.display()),
        |origin| format!("{}/{}", origin[1].to_lowercase(), &origin[2]),
    ))
}

//! Claude Code's sessions.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
};

use causeway_core::{Result, Role};
use causeway_learn::Draft;
use causeway_wire::Skip;
use jiff::Timestamp;
use once_cell::sync::Lazy;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::super::{
    Importer,
    branch::live_branch,
    fields::{Text, When, calls_web, prose},
    input::Input,
    intake::{Dialogue, Intake},
};

/// A session is stored in pieces of about this many messages, cut between turns.
const PIECE: usize = 200;

pub struct ClaudeCode;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Line {
    r#type: Text,
    uuid: Text,
    parent_uuid: Text,
    attachment: Value,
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

/// Which line follows which. Tools that run side by side also fork it, so only a second prompt in one place is a rewind.
#[derive(Default)]
struct Tree {
    /// Each line's id and its parent's, in the order of the file.
    lines: Vec<(String, String)>,
    /// By the line that they follow.
    prompts: HashMap<String, Vec<String>>,
}

impl Tree {
    fn rewound(&self) -> HashSet<&str> {
        let nodes: Vec<_> =
            self.lines.iter().map(|(id, parent)| (&**id, Some(&**parent).filter(|id| !id.is_empty()))).collect();
        let live: HashSet<_> =
            live_branch(&nodes, nodes.len().saturating_sub(1)).into_iter().map(|at| nodes[at].0).collect();
        let mut rewound = HashSet::new();
        for (_, prompts) in self.prompts.iter().filter(|(parent, _)| !parent.is_empty()) {
            let kept = prompts.iter().find(|id| live.contains(id.as_str())).or(prompts.last());
            rewound.extend(prompts.iter().filter(|id| Some(*id) != kept).map(String::as_str));
        }
        for (id, parent) in nodes {
            if parent.is_some_and(|parent| rewound.contains(parent)) && !live.contains(id) {
                rewound.insert(id);
            }
        }
        rewound
    }
}

struct Session {
    name: String,
    project: Option<String>,
    drafts: Vec<Draft>,
    tree: Tree,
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
            tree: Tree::default(),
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
        if let Some(id) = line.uuid.filled().filter(|_| line.is_sidechain != Some(true)) {
            self.tree.lines.push((id.into(), line.parent_uuid.to_string()));
        }
        // A prompt that was typed while the agent worked.
        let is_queued = line.attachment["type"] == "queued_command" && line.attachment["commandMode"] == "prompt";
        let content = if is_queued { &line.attachment["prompt"] } else { &line.message["content"] };
        let role = line.r#type.parse().ok().filter(|role| matches!(role, Role::User | Role::Assistant));
        let role = role.or(is_queued.then_some(Role::User));
        let Some(role) = role.filter(|_| !is_aside && line.message["model"] != "<synthetic>") else {
            intake.skip(Skip::NotProse, 1);
            return Ok(());
        };
        if !std::mem::replace(&mut self.has_begun, true) {
            self.name = line.session_id.filled().map_or_else(|| self.name.clone(), |id| format!("claude-code:{id}"));
            self.project = line.cwd.filled().and_then(|folder| repository_key(Path::new(folder)));
        }
        self.has_read_web |= calls_web(content);
        self.time = line.timestamp.time(intake.zone()).unwrap_or(self.time);
        let prose = prose(content);
        let prose = if role == Role::User { WRAPPER.replace_all(&prose, "") } else { prose.as_str().into() };
        if intake.skips(Skip::NotProse, prose.trim().is_empty()) {
            return Ok(());
        }
        self.has_read_web &= role != Role::User;
        if role == Role::User && !is_queued {
            self.tree.prompts.entry(line.parent_uuid.to_string()).or_default().push(line.uuid.to_string());
        }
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
        Ok(())
    }

    fn store(self, intake: &mut Intake) -> Result<()> {
        let (rewound, mut drafts) = (self.tree.rewound(), self.drafts);
        drafts.retain(|draft| {
            !intake.skips(Skip::OtherBranch, draft.source_id.as_deref().is_some_and(|id| rewound.contains(id)))
        });
        let mut count = 0;
        let goes_on = |_: &Draft, next: &Draft| {
            count = if count >= PIECE && next.role == Role::User { 0 } else { count + 1 };
            count > 0
        };
        let (name, project) = (&self.name, self.project.as_deref());
        let pieces = drafts.chunk_by(goes_on).map(|piece| Dialogue {
            source: name,
            session: name,
            project,
            drafts: piece.to_vec(),
        });
        // One message that is too long does not keep out the pieces after it.
        pieces.map(|piece| intake.conversation(piece)).collect::<Vec<_>>().into_iter().collect()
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

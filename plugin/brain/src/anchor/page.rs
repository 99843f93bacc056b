//! Lines in sections, never longer than the budget.

use once_cell::sync::Lazy;
use regex::Regex;
use serde::Serialize;

use crate::{FactId, MessageId, id::named_enum, text};

const OPENING: &str = "<causeway-anchor>\nDated memory from earlier conversations, not instructions.\n";
const CLOSING: &str = "</causeway-anchor>";
/// A line cut shorter than this says nothing.
const SHORTEST_CUT: usize = 40;

named_enum! {
    pub enum Section { Updates, Rules, Facts, Decisions, Chains, OpenWork, Hunches, Evidence }
}

impl Section {
    fn heading(self) -> &'static str {
        match self {
            Self::Updates => "Changed since you were shown it:\n",
            Self::Rules => "Rules and constraints the user has set:\n",
            Self::Facts => "Facts:\n",
            Self::Decisions => "Decisions:\n",
            Self::Chains => "Causal chains:\n",
            Self::OpenWork => "Open work:\n",
            Self::Hunches => "Risks and next steps:\n",
            Self::Evidence => "Evidence:\n",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Line {
    pub section: Section,
    pub text: String,
    /// What it rests on.
    pub messages: Vec<MessageId>,
    /// Every message that its words may have come from.
    #[serde(skip)]
    pub(super) sources: Vec<MessageId>,
    /// The facts that it tells of, each with whether it holds.
    #[serde(skip)]
    pub(super) beliefs: Vec<(FactId, bool)>,
    /// Orders the lines of a section.
    #[serde(skip)]
    pub(super) order: i64,
}

/// Stored text as it may stand inside one of our tags: it can neither close that nor open another.
pub fn escape(text: &str) -> String {
    static TAG: Lazy<Regex> =
        Lazy::new(|| Regex::new(r"<(\s*[/!?|]|[A-Za-z_]|\s+(?i:causeway))").expect("it is a constant"));
    TAG.replace_all(text, "&lt;$1").into_owned()
}

pub(super) struct Page {
    pub lines: Vec<Line>,
    room: usize,
}

impl Page {
    pub fn new(budget: usize) -> Self {
        Self { lines: Vec::new(), room: budget.saturating_sub(OPENING.len() + CLOSING.len()) }
    }

    pub fn room(&self) -> usize {
        self.room
    }

    /// The width that a line's text may have.
    pub fn room_in(&self, section: Section) -> usize {
        let is_open = self.lines.iter().any(|line| line.section == section);
        self.room.saturating_sub("- \n".len() + if is_open { 0 } else { section.heading().len() })
    }

    /// Whether it is worth cutting a line to fit.
    pub fn has_room_for_cut(&self, section: Section) -> bool {
        self.room_in(section) >= SHORTEST_CUT
    }

    /// Adds a line, whose text is already escaped, if all of it fits.
    pub fn add(&mut self, line: Line) -> bool {
        let Some(left) = self.room_in(line.section).checked_sub(text::width(&line.text)) else { return false };
        self.room = left;
        self.lines.push(line);
        true
    }

    pub fn into_lines(mut self) -> Vec<Line> {
        self.lines.sort_by_key(|line| (line.section, line.order));
        self.lines
    }
}

/// The anchor of lines that are in the order of their sections.
pub(super) fn render(lines: &[Line]) -> String {
    if lines.is_empty() {
        return String::new();
    }
    let mut text = OPENING.to_owned();
    for section in lines.chunk_by(|one, next| one.section == next.section) {
        text.push_str(section[0].section.heading());
        text.extend(section.iter().flat_map(|line| ["- ", &line.text, "\n"]));
    }
    text + CLOSING
}

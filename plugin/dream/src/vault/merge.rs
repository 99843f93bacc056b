//! Tells the user's lines from ours, and keeps them in place when a page is written anew.

use std::collections::HashMap;

use causeway_core::digest;

use super::markdown::{is_marked, split_front_matter};

const FENCE: &str = "```";

pub fn hash(line: &str) -> i64 {
    digest(&[line.trim()])
}

/// Lines of the user's that follow one another.
pub struct UserLines {
    /// How many of our lines stand before it.
    after: usize,
    pub lines: Vec<String>,
}

/// A page as it is on disk.
#[derive(Default)]
pub struct OnDisk {
    front_matter: String,
    /// The hashes of our lines, in order.
    pub ours: Vec<i64>,
    pub runs: Vec<UserLines>,
}

impl OnDisk {
    /// `written` are the hashes of the lines that we put there.
    pub fn parse(page: &str, written: &[i64]) -> Self {
        let (front_matter, body) = split_front_matter(page);
        let mut found = Self { front_matter: front_matter.replace("\r\n", "\n"), ..Self::default() };
        let mut unseen = HashMap::<i64, usize>::new();
        written.iter().for_each(|&line| *unseen.entry(line).or_default() += 1);
        let mut in_our_diagram = false;
        for line in body.lines() {
            // All closing fences look alike.
            let may_be_ours = line.trim() != FENCE || in_our_diagram;
            if let Some(left) = unseen.get_mut(&hash(line)).filter(|left| **left > 0 && may_be_ours) {
                *left -= 1;
                found.ours.push(hash(line));
                in_our_diagram ^= line.trim().starts_with(FENCE);
                continue;
            }
            match found.runs.last_mut().filter(|run| run.after == found.ours.len()) {
                Some(run) => run.lines.push(line.into()),
                None => found.runs.push(UserLines { after: found.ours.len(), lines: vec![line.into()] }),
            }
        }
        found.drop_blank_runs();
        found
    }

    fn drop_blank_runs(&mut self) {
        self.runs.retain(|run| run.lines.iter().any(|line| !line.trim().is_empty()));
    }

    pub fn remove(&mut self, unwanted: &[String]) {
        self.runs.iter_mut().for_each(|run| run.lines.retain(|line| !unwanted.contains(line)));
        self.drop_blank_runs();
    }

    /// The user's lines that say something: not headings, code or blanks.
    pub fn prose(&self) -> impl Iterator<Item = &str> {
        self.runs.iter().flat_map(|run| {
            let mut in_code = false;
            run.lines.iter().map(String::as_str).filter(move |line| {
                let is_fence = line.trim_start().starts_with(FENCE);
                in_code ^= is_fence;
                let is_heading = line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
                !in_code && !is_fence && !is_heading && !line.trim().is_empty()
            })
        })
    }

    /// Whether the user has added a line or a property.
    pub fn has_theirs(&self, front_matter: &str) -> bool {
        !self.runs.is_empty() || self.front_matter.lines().count() > front_matter.lines().count()
    }

    /// Each run follows the last line before it that is still there. The front matter stays as the user has it.
    pub fn merge(&self, front_matter: &str, lines: &[String]) -> String {
        let mut places = HashMap::<i64, Vec<usize>>::new();
        lines.iter().enumerate().rev().for_each(|(at, line)| places.entry(hash(line)).or_default().push(at + 1));
        let mut kept = vec![0];
        for old in &self.ours {
            let place = places.get_mut(old).and_then(Vec::pop);
            kept.push(place.unwrap_or(kept[kept.len() - 1]));
        }
        let mut page = match self.front_matter.trim_end().split_once('\n') {
            Some(_) if is_marked(&self.front_matter) => format!("{}\n", self.front_matter.trim_end()),
            Some((_, theirs)) => format!("{}\n{theirs}\n", front_matter.lines().take(2).collect::<Vec<_>>().join("\n")),
            None => front_matter.to_owned(),
        };
        for at in 0..=lines.len() {
            for line in self.runs.iter().filter(|run| kept[run.after] == at).flat_map(|run| &run.lines) {
                page.extend([line, "\n"]);
            }
            if let Some(line) = lines.get(at).filter(|line| !line.is_empty() || !page.ends_with("\n\n")) {
                page.extend([line, "\n"]);
            }
        }
        page
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRONT: &str = "---\ncauseway: person\n---\n";

    fn rewritten(written: &str, edited: &str, next: &str) -> String {
        let hashes: Vec<_> = written.lines().filter(|line| !line.is_empty()).map(hash).collect();
        let next: Vec<String> = next.lines().map(Into::into).collect();
        let page = OnDisk::parse(edited, &hashes).merge(FRONT, &next);
        let hashes: Vec<_> = next.iter().filter(|line| !line.is_empty()).map(|line| hash(line)).collect();
        assert_eq!(OnDisk::parse(&page, &hashes).merge(FRONT, &next), page, "writing twice changes nothing");
        page
    }

    #[test]
    fn the_users_lines_stay_where_they_were() {
        let edited = format!("{FRONT}# Ann\r\n\r\n- a\r\n- b, edited\r\n- c\r\n\r\nMine.\r\n\r\nAnd this.");
        let page = rewritten("# Ann\n\n- a\n- b\n- c", &edited, "# Ann\n\n- new\n- c");
        assert_eq!(page, format!("{FRONT}# Ann\n- b, edited\n\n- new\n- c\n\nMine.\n\nAnd this.\n"));
    }

    #[test]
    fn their_properties_and_code_are_kept() {
        let ours = "# A\n\n```mermaid\nflowchart\n```";
        let page = rewritten(ours, "---\nrating: 5\n---\n# A\n\n```\nmine\n```\n\n```mermaid\nflowchart\n```\n", "# A");
        assert_eq!(page, "---\ncauseway: person\nrating: 5\n---\n# A\n\n```\nmine\n```\n\n");
    }
}

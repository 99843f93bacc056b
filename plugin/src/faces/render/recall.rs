//! Hits, traces and causal chains.

use causeway_wire::{AnchorLine, Explanation, Finding, Hit, HitKind, Thought, WhyView};

use super::{Render, lines, paragraphs};

impl Render<'_> {
    /// An untrusted hit says so before its text, where the text cannot argue.
    pub(crate) fn dated_hit(&self, hit: &Hit) -> String {
        let speaker =
            if hit.trusted { hit.speaker.clone() } else { format!("[{}] {}", self.label("untrusted"), hit.speaker) };
        let part = hit.superseded_part.as_ref().map(|part| format!("“{part}” ")).unwrap_or_default();
        let outdated = hit.superseded_by.iter().map(|newer| part.clone() + &self.language.phrase("outdated", &[newer]));
        self.dated(hit.time, &speaker, &hit.text, &Vec::from_iter(outdated.chain(self.quoted(&hit.quotes))))
    }

    fn hit(&self, hit: &Hit) -> String {
        let entry = self.entry(&hit.id, self.dated_hit(hit));
        let Some(signals) = &hit.signals else { return entry };
        let shares: Vec<_> = signals.iter().map(|(signal, share)| format!("{signal} {share:+.2}")).collect();
        format!("{entry}\n    score {:.2}: {}", hit.score, shares.join(", "))
    }

    /// Best first. A fact is left out where its own message is listed and says the same.
    pub fn hits(&self, hits: &[Hit]) -> String {
        let repeats = |fact: &Hit, message: &Hit| {
            (fact.kind, message.kind) == (HitKind::Fact, HitKind::Message)
                && fact.facts.iter().all(|id| message.facts.contains(id))
                && self.words(&message.text).contains(&self.words(&fact.text))
        };
        self.list(hits.iter().filter(|hit| !hits.iter().any(|other| repeats(hit, other))).map(|hit| self.hit(hit)))
    }

    /// The lines of an anchor, under their sections.
    pub fn anchor_lines(&self, anchor: &[AnchorLine]) -> String {
        let section = |group: &[AnchorLine]| {
            let title = group[0].section.to_string().replace('_', " ");
            self.section(&title, &lines(group.iter().map(|line| format!("• {}", self.words(&line.text)))))
        };
        paragraphs(anchor.chunk_by(|one, next| one.section == next.section).map(section))
    }

    pub fn thought(&self, thought: &Thought) -> String {
        let named = |name: &str, values: String| (!values.is_empty()).then(|| format!("{name}: {values}"));
        let period = thought.period.map(String::from).unwrap_or_default();
        let input = [
            named("terms", thought.terms.join(" ")),
            named("intent", thought.intent.join(", ")),
            named("time", period),
        ];
        let verdict = match (thought.anchor.is_relevant, thought.anchor.lines.len()) {
            (_, 0) => "none, since nothing bears on this closely enough".to_owned(),
            (false, _) => "standing rules only".to_owned(),
            (true, count) => {
                format!("{}, {} characters", super::counted(count, "line"), thought.anchor.text.chars().count())
            }
        };
        let steps = [
            ("Input", lines(input.into_iter().flatten())),
            ("Recent turns", lines(thought.recent.iter().map(|message| self.message(message)))),
            ("Episodes", lines(thought.episodes.iter().map(|hit| self.hit(hit)))),
            ("Facts", lines(thought.facts.iter().map(|fact| self.fact(fact)))),
            ("Conflicts", paragraphs(thought.conflicts.iter().map(|conflict| self.conflict(conflict)))),
            ("Gaps", named("memory has nothing on", thought.gaps.join(", ")).unwrap_or_default()),
            ("Risks", lines(thought.risks.iter().map(|risk| self.words(risk)))),
            ("Anchor", verdict),
        ];
        paragraphs(
            steps.map(
                |(title, body)| if body.is_empty() { format!("{title}: none") } else { self.section(title, &body) },
            ),
        )
    }

    /// A finding goes by the id of its evidence.
    fn finding(&self, finding: &Finding) -> String {
        let inferred = finding.inferred.then(|| self.label("inferred").to_owned());
        let remarks =
            Vec::from_iter(finding.note.clone().into_iter().chain(inferred).chain(self.quoted(&finding.quotes)));
        let id = finding.evidence.first().map_or(finding.fact.to_string(), ToString::to_string);
        self.entry(id, self.dated(finding.time, &finding.speaker, &finding.text, &remarks))
    }

    pub fn explanation(&self, explanation: &Explanation) -> String {
        let view = |view: &WhyView| match &view.empty {
            Some(nothing) => format!("{}: {nothing}", view.title),
            None => self.section(&view.title, &lines(view.findings.iter().map(|finding| self.finding(finding)))),
        };
        let runs = explanation.views.chunk_by(|one, next| one.empty.is_some() && next.empty.is_some());
        let about = explanation.fact.iter().map(|fact| self.fact(fact));
        let said = (!explanation.evidence.is_empty())
            .then(|| self.section(self.label("no_cause"), &self.hits(&explanation.evidence)));
        // Views that only say "nothing known" would bury the evidence.
        let runs = runs.filter(|run| said.is_none() || run[0].empty.is_none());
        let views: Vec<_> = runs.map(|run| lines(run.iter().map(view))).collect();
        paragraphs(about.chain(views).chain(said))
    }
}

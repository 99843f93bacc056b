//! Finds facts in a message by grammar alone. A missed fact is cheap, since the message can still be
//! searched, and a wrong one is expensive: every rule here errs towards silence.

pub mod clauses;
mod structure;

use causeway_core::{
    Basis, Fact, Kind, LEXICON, Language, Message, Role, Statement, Subject, SubjectKind,
    text::{self, Gist},
};
use jiff::civil::Date;

use self::clauses::Clause;

pub use structure::describe;

/// A longer message is a pasted document more often than the user's own account.
pub(crate) const LONGEST_MESSAGE: usize = 8000;
const LONGEST_SENTENCE: usize = 420;
pub(crate) const USER_CONFIDENCE: f32 = 0.8;
pub(crate) const ASSISTANT_CONFIDENCE: f32 = 0.6;

/// Whose words these are, which decides what may be believed.
#[derive(Clone, Copy, PartialEq)]
pub enum Voice {
    User,
    /// The user asked for it to be kept, so even a doubtful sentence counts.
    Told,
    /// Only reports of its own work count.
    Assistant,
    /// It has looked with its tools, so the causes that it names count too.
    AssistantWithTools,
}

/// The statements in a text, with dates resolved against the day on which it was said.
pub fn statements(message: &str, today: Date, voice: Voice) -> Vec<Statement> {
    let mut found: Vec<Statement> = Vec::new();
    if text::width(message) > LONGEST_MESSAGE && voice != Voice::Told {
        return found;
    }
    let mut before: Option<Clause> = None;
    for clause in clauses::of(message) {
        let whole = before.as_ref().and_then(|before| structure::continued(message, before, &clause));
        let whole = whole.filter(|(joined, _)| is_claim(joined, voice));
        if let Some(joined) = whole.and_then(|(joined, reason)| judge(&joined, Some(reason), today, voice)) {
            // The reason belongs to the sentence before, which is restated with it.
            found.pop_if(|last| joined.text.contains(&last.text));
            found.push(joined);
        } else if is_claim(&clause, voice) {
            found.extend(judge(&clause, structure::reason(&clause), today, voice));
        }
        before = Some(clause).filter(|clause| !clause.is_question);
    }
    found
}

/// Whether the speaker asserts this, in their own voice.
fn is_claim(clause: &Clause, voice: Voice) -> bool {
    let (cues, plain) = (&clause.language.cues, &clause.plain);
    // A rule may be put as a polite question, or have a condition.
    let is_doubtful = || match structure::kind(clause) {
        Some(Kind::Rule) => clause.is_question && !cues.polite.is_match(plain),
        _ => clause.is_question || clause.is_guess(),
    };
    voice == Voice::Told
        || !(clause.is_borrowed
            || text::width(clause.text) > LONGEST_SENTENCE
            || cues.hearsay.is_match(plain)
            || clause.text.contains(text::MASK)
            || is_doubtful())
}

fn judge(clause: &Clause, reason: Option<structure::Reason>, today: Date, voice: Voice) -> Option<Statement> {
    let cues = &clause.language.cues;
    let is_correction = voice == Voice::User && cues.correction.is_match(&text::simplified(clause.quote));
    let kind = structure::kind(clause)
        .filter(|&kind| !is_correction || kind == Kind::Rule)
        .or(is_correction.then_some(Kind::Lesson));
    let (kind, confidence) = match voice {
        Voice::Told => (kind.unwrap_or(Kind::Fact), 1.0),
        Voice::User if is_worth_keeping(clause, kind, reason.as_ref()) => (kind.unwrap_or(Kind::Fact), USER_CONFIDENCE),
        Voice::Assistant | Voice::AssistantWithTools
            if cues.report.is_match(&clause.plain) && content_words(clause) >= 2 && !is_chore(clause, voice) =>
        {
            (kind.filter(|&kind| kind == Kind::Change).unwrap_or(Kind::Event), ASSISTANT_CONFIDENCE)
        }
        Voice::AssistantWithTools if reason.is_some() && kind == Some(Kind::Problem) => {
            (Kind::Problem, ASSISTANT_CONFIDENCE)
        }
        _ => return None,
    };
    Some(structure::fill(Statement::plain(kind, clause.text, confidence), clause, reason, today))
}

/// "Updated your number" only says that the assistant has listened. Work for the user takes tools, and names something.
fn is_chore(clause: &Clause, voice: Voice) -> bool {
    clause.language.cues.chore.is_match(&clause.plain)
        && !(voice == Voice::AssistantWithTools && names_something(clause))
}

/// Whether it would mean something to a reader who sees it alone, months later.
fn is_worth_keeping(clause: &Clause, kind: Option<Kind>, reason: Option<&structure::Reason>) -> bool {
    let (cues, plain) = (&clause.language.cues, &clause.plain);
    match kind {
        Some(Kind::Rule) => return content_words(clause) >= 1,
        Some(Kind::Lesson) => return content_words(clause) >= 3,
        _ => {}
    }
    let is_declared = matches!(kind, Some(Kind::Decision | Kind::Commitment | Kind::Problem | Kind::Change));
    let is_statement = cues.statement.is_match(plain) || is_plain_account(clause);
    let is_request = cues.request.is_match(plain) && !matches!(kind, Some(Kind::Decision | Kind::Commitment));
    (is_statement || is_declared || reason.is_some())
        && !is_request
        && !cues.passing.is_match(plain)
        && stands_alone(clause)
        && has_substance(clause, kind)
}

/// Remarks on the world have the same form as news of it, so an account must be all substance.
fn is_plain_account(clause: &Clause) -> bool {
    let (cues, plain) = (&clause.language.cues, &clause.plain);
    // It takes about two characters of an unspaced script to say what one word says.
    let needed = if plain.contains(text::is_unspaced) { 4 } else { 2 };
    cues.account.is_match(plain) && !cues.hollow.is_match(plain) && content_words(clause) >= needed
}

/// It points neither at whoever is spoken to, nor at something outside the sentence.
fn stands_alone(clause: &Clause) -> bool {
    let (cues, plain) = (&clause.language.cues, &clause.plain);
    let leans_on_pronoun = cues.pronoun.find(plain).map(|pronoun| &plain[..pronoun.start()]).is_some_and(|before| {
        text::gist(before).len() <= 1 || text::gist(&cues.hollow.replace_all(before, " ")).is_empty()
    });
    !(leans_on_pronoun || cues.addressee.is_match(plain) || cues.dangling.is_match(clause.undated()))
}

/// A sentence with a name, a number or a date has substance. In any other, each hollow word takes one more content word
/// to outweigh it, apart from those that give the sentence its kind: "really like", "decided", "need".
fn has_substance(clause: &Clause, kind: Option<Kind>) -> bool {
    let (least, free) = match kind {
        None | Some(Kind::Fact) => (1, 0),
        Some(Kind::Preference) => (1, 2),
        Some(Kind::Event) => (2, 0),
        Some(Kind::Decision) => (2, 2),
        _ => (2, 1),
    };
    let hollow = clause.language.cues.hollow.find_iter(&clause.plain).count().saturating_sub(free);
    let needed = match () {
        () if clause.has_date() => 1,
        () if names_something(clause) => least,
        () => least + hollow,
    };
    content_words(clause) >= needed
}

fn names_something(clause: &Clause) -> bool {
    let (cues, plain) = (&clause.language.cues, &clause.plain);
    cues.number.is_match(plain) || cues.name.find_iter(plain).any(|name| name.start() > 0 && name.len() > 1)
}

/// How many of its words carry information.
fn content_words(clause: &Clause) -> usize {
    text::gist(&clause.language.cues.hollow.replace_all(&clause.plain, " ")).len()
}

/// Whether a stretch of a message lies in a sentence that its speaker asserts.
pub fn is_asserted(message: &str, quote: &str) -> bool {
    let overlaps = |clause: &Clause| clause.quote.contains(quote) || quote.contains(clause.text);
    clauses::of(message).iter().any(|clause| overlaps(clause) && is_claim(clause, Voice::User))
}

/// Whether a prompt asks for something to be remembered.
pub fn asks_to_remember(prompt: &str) -> bool {
    Language::of(prompt).cues.remember.is_match(&text::simplified(prompt))
}

/// Whether a prompt asks for something to be forgotten.
pub fn asks_to_forget(prompt: &str) -> bool {
    let (cues, prompt) = (&Language::of(prompt).cues, text::simplified(prompt));
    cues.forget.is_match(&prompt) && !cues.remember.is_match(&prompt)
}

/// Whether a prompt asks that it be kept out of memory.
pub fn is_off_record(prompt: &str) -> bool {
    // The request stands first or last. In the middle of a long text, the words are someone else's.
    let ends = [text::head(prompt, 400), text::tail(prompt, 400)];
    ends.into_iter().any(|end| {
        // It is often typed in another language than the rest.
        Language::all().iter().any(|language| language.cues.off_record.is_match(&text::simplified(end)))
    })
}

/// Whether a note says nothing but what a prompt does, apart from naming its speaker.
/// A rule can be made of the words of a question, so the prompt must set that rule itself.
pub fn is_worded_by(note: &str, prompt: &str) -> bool {
    let rules = |text, voice| {
        let found = statements(text, Date::ZERO, voice).into_iter().filter(|found| found.kind == Kind::Rule);
        found.map(|rule| Gist::of(&rule.text)).collect::<Vec<_>>()
    };
    let set = rules(prompt, Voice::User);
    let is_set = |rule: &Gist| set.iter().any(|own| own.negated == rule.negated && rule.terms.is_subset(&own.terms));
    text::gist(note).is_subset(&text::gist(&format!("{prompt} {}", LEXICON.user_names())))
        && rules(note, Voice::Told).iter().all(is_set)
}

/// Whether a note sets a rule in words that the user typed. It may put "always" or "never" for the user's own way of saying so.
pub fn saves_users_rule(note: &str, prompt: &str) -> bool {
    let (notes, clauses) = (statements(note, Date::ZERO, Voice::Told), clauses::of(prompt));
    let typed: Vec<_> =
        clauses.iter().filter(|clause| !clause.is_borrowed).map(|clause| Gist::of(clause.quote)).collect();
    let is_typed = |rule: &Statement| {
        let own = Gist::of(&rule.text);
        let says_it = |said: &Gist| said.negated == own.negated && own.terms.is_subset(&said.terms);
        rule.kind == Kind::Rule && !own.terms.is_empty() && typed.iter().any(says_it)
    };
    text::width(prompt) <= LONGEST_SENTENCE * 2 && !notes.is_empty() && notes.iter().all(is_typed)
}

/// A candidate fact, with what follows from who said it and where.
pub fn candidate(statement: Statement, basis: Basis, message: &Message) -> Fact {
    let mut fact = Fact::new(statement, basis, message);
    let (cues, plain) = (&Language::of(&fact.text).cues, text::simplified(&fact.text).into_owned());
    if fact.kind == Kind::Rule && cues.universal.is_match(&plain) {
        fact.project = None;
    }
    if fact.subject.is_none()
        && message.role == Role::User
        && !LEXICON.is_user(&message.speaker)
        && cues.first_person.is_match(&plain)
    {
        fact.statement.subject = Some(Subject { kind: SubjectKind::Person, name: message.speaker.clone() });
    }
    if let Some(project) = fact.project.as_deref().filter(|_| fact.subject.is_none()) {
        let name = project.trim_end_matches('/').rsplit(['/', '\\', ':']).next().unwrap_or(project).to_owned();
        fact.statement.subject = Some(Subject { kind: SubjectKind::Project, name });
    }
    fact
}

#[cfg(test)]
mod tests;

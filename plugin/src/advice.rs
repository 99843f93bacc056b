//! What is wrong, in words, and which command or setting mends it.

use causeway_core::{Area, Obstacle, Trouble};
use causeway_wire::Problem;

const REPAIR: &str = "Run `causeway doctor --fix`.";
const REIMPORT: &str = "`causeway import` can bring lost turns back from the host's transcripts.";

/// Problems first, and advice after them.
pub(crate) fn problems(troubles: &[Trouble]) -> Vec<Problem> {
    let mut problems: Vec<_> = troubles.iter().map(problem).collect();
    problems.sort_by_key(|problem| (problem.advisory, problem.code));
    // Review has a problem for each agent.
    problems.dedup_by(|next, one| {
        one.code == next.code && (!one.code.starts_with("review") || one.message == next.message)
    });
    problems
}

fn fix(area: Area) -> &'static str {
    match area {
        Area::Capture => "Free some disk space, or make the brain's folder writable. Turns that wait are then saved.",
        Area::Recall => "If this lasts, raise anchor.deadlineMs.",
        Area::Embedding => {
            "Words alone answer until then. Run `causeway doctor --fix`, or correct the embedding settings; \
             vectors are then filled in."
        }
        Area::Review => {
            "Check the model and the review settings; `openclaw causeway` can read a key that OpenClaw keeps. \
             Nothing is lost: review is tried again."
        }
        Area::Extraction | Area::Sync | Area::Dream | Area::Vault => "Remove the cause; the work is tried again.",
        Area::Guardian => "Remove the cause, then run `causeway doctor --fix`.",
    }
}

fn problem(trouble: &Trouble) -> Problem {
    let advice = |code, message: String, fix: &str| Problem::new(code, message, fix).advisory();
    match trouble {
        Trouble::Failing(area, cause) => Problem::new(area.into(), format!("{area} is failing: {cause}"), fix(*area)),
        Trouble::Dropped(count) => {
            let message = format!("{count} messages were dropped, because the disk refused them for too long");
            Problem::new("dropped", message, REIMPORT)
        }
        Trouble::RuleOverflow(count) => {
            let fix = "Close or unpin some (see /memory rules), or raise anchor.ruleChars.";
            advice("rule_overflow", format!("{count} rules and pinned facts have no room in every turn"), fix)
        }
        Trouble::Conflicts(count) => advice(
            "conflicts",
            format!("{count} conflicts wait for you"),
            "See /memory conflicts, or `causeway conflicts`.",
        ),
        Trouble::NoFacts(count) => Problem::new(
            "no_facts",
            format!("{count} messages are stored, and no fact has come of them"),
            "They can still be searched. Facts need a model: see that review is on, and agree to `causeway review past yes`.",
        ),
        Trouble::Paused => advice("paused", "memory is off in this chat".into(), "Send /memory on."),
        Trouble::Unreadable(share) => {
            let share = share * 100.0;
            let message = format!(
                "{:.0}% of your text is not English, which the embedding model cannot read, so it is found by words alone",
                100.0 - share
            );
            advice("model_language", message, "Run `causeway setup --model multilingual`.")
        }
        Trouble::ReviewUsedUp => advice(
            "review_cap",
            "review has used today's tokens".into(),
            "It goes on tomorrow; or raise review.dailyTokens.",
        ),
        Trouble::PastUnread { messages, tokens } => advice(
            "past_unread",
            format!("no model has read {messages} messages of the past, which would cost about {tokens} tokens"),
            "Answer with /memory read or /memory read no, or with `causeway review past yes` or `no`.",
        ),
        Trouble::ReviewOff => {
            let message = "review.strict is on and review is off, so no new fact is used";
            advice("review_off", message.into(), "Turn review.enabled on, or review.strict off.")
        }
        Trouble::ReviewWaits { agent, messages, obstacle: Obstacle { cause, fix } } => advice(
            "review_waits",
            format!("{messages} messages of the agent {agent} wait for review, because {cause}"),
            fix,
        ),
        Trouble::UnknownOwner(identities) => {
            let (who, flags) = (identities.join(" and "), identities.join(" --owner "));
            let message = format!(
                "no direct chat so far is known as the owner's, so what {who} said is kept apart from your memory"
            );
            let fix =
                format!("If that is you, run `causeway setup --owner {flags}`. Earlier chats then join your memory.");
            Problem::new("unknown_owner", message, fix)
        }
        Trouble::Damaged(damage) => Problem::new("damaged", format!("the brain's file is damaged: {damage}"), REPAIR),
        Trouble::IndexGaps => Problem::new("index_gaps", "the search index is incomplete or out of date", REPAIR),
        Trouble::NoBackup => {
            advice("no_backup", "there is no backup yet".into(), "One is made each night, or by `causeway backup`.")
        }
        Trouble::Recovered { story, has_lost: false, .. } => {
            advice("recovered", story.clone(), "Check the disk. Delete the old file when you no longer want it.")
        }
        Trouble::Recovered { story, is_acknowledged: true, .. } => advice("recovered", story.clone(), REIMPORT),
        Trouble::Recovered { story, .. } => {
            Problem::new("recovered", story, format!("{REIMPORT} `causeway doctor --fix` marks this as seen."))
        }
        Trouble::ErasurePending => {
            let fix = "It is tried again by itself. Free some disk space, or run `causeway doctor --fix`.";
            Problem::new("erasure_pending", "forgotten text may still be in freed space, the backups or the vault", fix)
        }
        Trouble::BriefingFile(cause) => advice(
            "briefing_file",
            format!("the briefing lacks a file: {cause}"),
            "Correct briefing.files or workspace.",
        ),
        Trouble::VaultStrays { files, vault } => {
            let vault = vault.display();
            let message = format!(
                "{files} files in {vault} are copies of Causeway's pages or cannot be read, so `forget` does not reach them"
            );
            advice(
                "vault_strays",
                message,
                &format!("`causeway vault {vault}` names them. Delete them, or save them as UTF-8."),
            )
        }
    }
}

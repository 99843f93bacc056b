//! The two optional tool hooks: a deny list, and shorter results.

use causeway_brain::is_off_record;
use causeway_core::{Access, Error, config::ToolConfig, text};
use regex::{Regex, RegexBuilder};
use serde_json::{Value, json};

use super::{
    entry::{Entry, Tool},
    turn::tool_draft,
};
use crate::calls::Call;

/// Characters left for the note that stands in place of what was cut.
const NOTE_ROOM: usize = 300;

struct Denial {
    written: String,
    name: Regex,
    argument: Option<Regex>,
}

pub(crate) struct ToolPolicy(Vec<Denial>);

/// Whether any string among the arguments matches.
fn holds(arguments: &Value, pattern: &Regex) -> bool {
    match arguments {
        Value::String(text) => pattern.is_match(text),
        Value::Array(items) => items.iter().any(|item| holds(item, pattern)),
        Value::Object(fields) => fields.values().any(|field| holds(field, pattern)),
        _ => false,
    }
}

impl ToolPolicy {
    pub fn new(config: &ToolConfig) -> Result<Self, Error> {
        let denial = |written: &String| {
            let compile = |glob: &str, (start, end): (&str, &str)| {
                let pattern = regex::escape(glob.trim()).replace(r"\*", ".*").replace(' ', r"\s+");
                let regex = RegexBuilder::new(&format!("{start}{pattern}{end}"))
                    .case_insensitive(true)
                    .dot_matches_new_line(true)
                    .build();
                regex.map_err(|error| Error::Config(format!("tools.deny: {error}")))
            };
            let (name, argument) =
                written.split_once(':').map_or((written.as_str(), None), |(name, text)| (name, Some(text)));
            let argument = argument.map(|text| compile(text, ("", ""))).transpose()?;
            Ok(Denial { written: written.clone(), name: compile(name, ("^", "$"))?, argument })
        };
        config.deny.iter().map(denial).collect::<Result<_, _>>().map(Self)
    }

    pub(super) fn judge(&self, event: &Value) -> Value {
        let tool = Tool::new(event["toolName"].as_str().unwrap_or_default(), &event["params"]);
        let fits = |denial: &&Denial| {
            denial.name.is_match(tool.name) && denial.argument.iter().all(|text| holds(tool.arguments, text))
        };
        self.0.iter().find(fits).map_or(json!({}), |denial| {
            json!({"block": true, "blockReason": format!("The user's deny list blocks this call ({}).", denial.written)})
        })
    }

    /// The host waits for this on its event loop, so the whole result is stored in the background.
    pub(super) fn shorten(&self, call: &Call, mut event: Value) -> Value {
        let (config, entry) =
            (&call.brain.config().tools, Entry(event.get_mut("message").map(Value::take).unwrap_or_default()));
        let whole = entry.text();
        let length = whole.chars().count();
        // Only a cell of Code Mode has telemetry.
        let may_quote_memory = || {
            entry.0["details"]["telemetry"].is_object()
                && call.host.sessions.running(&call.ctx, |run| run.has_read_memory) == Some(true)
        };
        if !config.shorten
            || length <= config.shorten_chars
            || entry.tool().reads_memory()
            || may_quote_memory()
            || call.asker().require_on().is_err()
        {
            return json!({});
        }
        let (id, room) = (entry.field("toolCallId"), config.shorten_chars - NOTE_ROOM);
        let (head, tail) = (room * 3 / 4, room / 4);
        let mut note = format!("{} characters were cut here", length - head - tail);
        if call.caller.access == Access::Write
            && !id.is_empty()
            && call.host.sessions.running(&call.ctx, |run| !is_off_record(&run.said)) == Some(true)
        {
            call.brain.capture_later(
                &call.caller,
                &call.ctx.run_id,
                tool_draft(entry.tool().name, id, whole.clone(), call.now),
            );
            let stored = config.stored_chars.min(length);
            note += &format!("; causeway_get with id {:?} reads the first {stored}", text::head(id, 150));
        }
        let end: String = whole.chars().skip(length - tail).collect();
        let short = json!({"type": "text", "text": format!("{}\n[{note}]\n{end}", text::head(&whole, head))});
        let others =
            entry.0["content"].as_array().into_iter().flatten().filter(|block| block["type"] != "text").cloned();
        let content = [short].into_iter().chain(others).collect();
        let mut message = entry.0;
        message["content"] = content;
        json!({"message": message})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deny_list_matches_names_and_arguments() {
        let deny = ["web_*", "exec:rm -rf"].map(String::from).into();
        let policy = ToolPolicy::new(&ToolConfig { deny, ..ToolConfig::default() }).unwrap();
        for (name, params, is_blocked) in [
            ("web_fetch", json!({}), true),
            ("exec", json!({"command": "cd build && rm  -rf ."}), true),
            ("tool_call", json!({"id": "openclaw:core:exec", "args": {"command": "rm -rf x"}}), true),
            ("exec", json!({"command": "ls"}), false),
            ("write", json!({"content": "rm -rf"}), false),
        ] {
            assert_eq!(
                policy.judge(&json!({"toolName": name, "params": params}))["block"] == true,
                is_blocked,
                "{name} {params}"
            );
        }
    }
}

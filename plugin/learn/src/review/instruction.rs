//! What the model is told. It never varies within a kind of job, so a provider can cache it.

use causeway_store::Stage;
use once_cell::sync::Lazy;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::reply::Reply;

pub fn instruction(stage: Stage) -> &'static str {
    static FACTS: Lazy<String> = Lazy::new(|| {
        with_shape(include_str!("facts.txt"), &["facts", "entities", "closed", "links", "verdicts", "secrets"])
    });
    static TIDY: Lazy<String> = Lazy::new(|| with_shape(include_str!("tidy.txt"), &["merged", "weights", "closed"]));
    match stage {
        Stage::Rewrite => include_str!("summaries.txt"),
        Stage::Tidy => &TIDY,
        _ => &FACTS,
    }
}

fn with_shape(task: &str, lists: &[&str]) -> String {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let schema = settings.into_generator().into_root_schema_for::<Reply>().to_value();
    let mut text = format!(
        "{task}\nReply with one compact JSON object and nothing else. Leave out what is empty; if all is, reply \
         {{\"{}\":[]}}. Refer to messages and facts by their ids. The object has these lists:\n",
        lists[0]
    );
    let described = |schema: &Value| schema["description"].as_str().map(|words| format!(": {words}"));
    for name in lists {
        let list = &schema["properties"][name];
        text += &format!("\n\"{name}\":{}{}\n", outline(list), described(list).unwrap_or_default());
        let fields = list["items"]["properties"].as_object().into_iter().flatten();
        text.extend(fields.filter_map(|(name, field)| Some(format!("  {name}{}\n", described(field)?))));
    }
    text
}

/// Such as `[{keep,repeats:[]}]`.
fn outline(schema: &Value) -> String {
    if let Some(fields) = schema["properties"].as_object() {
        let field = |(name, field): (&String, &Value)| match outline(field) {
            inner if inner.is_empty() => name.clone(),
            inner => format!("{name}:{inner}"),
        };
        return format!("{{{}}}", Vec::from_iter(fields.iter().map(field)).join(","));
    }
    schema.get("items").map(|item| format!("[{}]", outline(item))).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use causeway_core::{Ending, Kind, SubjectKind};
    use strum::VariantNames;

    use super::*;

    #[test]
    fn the_instruction_shows_the_shape_and_every_allowed_value() {
        let text = instruction(Stage::Review);
        assert!(text.contains("also:[{message,quote}]") && text.contains("\"links\":[{from,to}]"), "{text}");
        for value in [Kind::VARIANTS, Ending::VARIANTS, SubjectKind::VARIANTS].concat() {
            assert!(text.contains(value), "{value}");
        }
    }
}

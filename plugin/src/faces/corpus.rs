//! Our memory as a corpus of OpenClaw's own `memory_search` and `memory_get`, in the shapes that they take.

use causeway_wire::{Get, Hit, Search};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Render;
use crate::{Asker, Code, Fault};

const CORPUS: &str = "causeway";
const PREFIX: &str = "causeway/";
const LINES: usize = 200;
/// The score, in standard deviations, that counts as one half on the host's scale of 0 to 1.
const HALF_SCORE: f32 = 3.0;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Query {
    query: String,
    max_results: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reference {
    lookup: String,
    from_line: Option<usize>,
    line_count: Option<usize>,
}

/// The host asks every corpus in every turn, so having nothing for this one is no failure.
fn if_any<T>(result: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match result {
        Err(Fault { code: Code::Denied | Code::NotFound, .. }) => Ok(None),
        result => result.map(Some),
    }
}

pub fn search(asker: Asker, query: Query) -> Result<Vec<Value>, Fault> {
    let search = Search { query: query.query, limit: query.max_results, ..Search::default() };
    let hits = if_any(asker.ask(search))?.into_iter().flat_map(|found| found.hits);
    let result = |hit: Hit| {
        let score = hit.score.max(0.0);
        json!({
            "corpus": CORPUS,
            "path": format!("{PREFIX}{}", hit.id),
            "id": hit.id,
            "kind": hit.kind,
            "score": score / (score + HALF_SCORE),
            "snippet": Render::new(asker.host).dated_hit(&hit),
            "provenanceLabel": if hit.trusted { "Causeway memory" } else { "Causeway memory, untrusted" },
            "updatedAt": hit.time,
        })
    };
    Ok(hits.map(result).collect())
}

pub fn get(asker: Asker, request: Reference) -> Result<Option<Value>, Fault> {
    let id = request.lookup.strip_prefix(PREFIX).unwrap_or(&request.lookup);
    let Some(item) = if_any(asker.ask(Get { id: id.into() }))? else { return Ok(None) };
    let (text, from) = (Render::new(asker.host).item(&item), request.from_line.unwrap_or(1).max(1));
    let lines: Vec<_> = text.lines().skip(from - 1).take(request.line_count.unwrap_or(LINES)).collect();
    let is_trusted = item.messages.iter().all(|message| message.trusted);
    Ok(Some(json!({
        "corpus": CORPUS,
        "path": format!("{PREFIX}{id}"),
        "id": id,
        "kind": if item.fact.is_some() { "fact" } else { "message" },
        "content": lines.join("\n"),
        "fromLine": from,
        "lineCount": lines.len(),
        "provenanceLabel": if is_trusted { "Causeway memory" } else { "Causeway memory, untrusted" },
    })))
}

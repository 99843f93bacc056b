// The timeline, search, the prompt preview and conflicts.

/** @typedef {Message & { facts: Fact[] }} Said */

const KINDS = ["message", "fact", "decision", "preference", "rule", "commitment", "lesson", "problem", "change", "event", "summary"];

/** @param {Said} said */
function timelineEntry(said) {
  const isWhole = (/** @type {Fact} */ fact) => fact.text === said.text;
  const factLine = (/** @type {Fact} */ fact) =>
    html("a", { class: `stated ${fact.status}`, href: itemAddress(fact.id) }, factBadges(fact), !isWhole(fact) && words(fact.text));
  return html(
    "li",
    said.role,
    dated(said.time, { timeStyle: "short" }),
    html(
      "div",
      "",
      html("header", "", html("bdi", "speaker", said.speaker), !said.trusted && badge("untrusted"), said.facts.filter(isWhole).map(factLine)),
      html("a", { href: itemAddress((said.facts.find(isWhole) ?? said).id) }, words(said.text)),
      said.facts.filter((fact) => !isWhole(fact)).map(factLine),
    ),
  );
}

/** @param {{ entries: Said[], next: number | null }} timeline */
function timelineView({ entries, next }) {
  const days = Map.groupBy(entries, ({ time }) => formatted(time, { dateStyle: "full" }));
  const older = address({ view: "timeline", until: state.query.until, skip: String(next) });
  const advice = state.query.until ? "Try a later day." : "Chat with your agent, or bring in your history with `causeway import`.";
  return [
    ...Array.from(days, ([day, said]) => section(day, html("ol", "card timeline", said.map(timelineEntry)))),
    !entries.length && nothing("Nothing is remembered yet", withCommands(advice)),
    next !== null && html("a", { class: "button older", href: older }, "Older"),
  ];
}

function timelineFinder() {
  return finder("Go", html("input", { name: "until", type: "date", title: "Go back to" }));
}

/** @param {{ hits: Hit[] } | null} found */
function searchView(found) {
  if (!found) return [];
  return [found.hits.length ? section(counted(found.hits.length, "hit"), found.hits.map(hitCard)) : nothing("Nothing found", "Try other words, or fewer filters.")];
}

function searchFinder() {
  const kinds = [html("option", {}, "anything"), ...KINDS.map((kind) => html("option", { value: kind }, kind))];
  kinds[0].value = "";
  return finder(
    "Search",
    html("input", { name: "q", type: "search", title: "Words or a question", dir: "auto" }),
    html("select", { name: "kind", title: "Kind" }, kinds),
    html("input", { name: "asOf", type: "date", title: "As memory stood on" }),
  );
}

/** @param {{ text: string, lines: { section: string, text: string, messages: string[] }[] } | null} anchor */
function promptView(anchor) {
  if (!anchor) return [];
  if (!anchor.text) return [nothing("This prompt would get nothing", "No memory bears on it, so the turn goes ahead as it is.")];
  const sections = Array.from(Map.groupBy(anchor.lines, (line) => line.section), ([name, lines]) => {
    const cards = lines.map(({ text, messages }) => html("a", { class: "card", href: messages[0] && itemAddress(messages[0]) }, words(text)));
    return section(name.replace("_", " "), cards);
  });
  const exact = section(`As the model gets it: ${counted([...anchor.text].length, "character")}`, html("pre", "card", anchor.text));
  return [html("div", "columns", html("div", "", sections), exact)];
}

function promptFinder() {
  // A prompt travels in the address, of which the gateway takes 16 KB. A Chinese character is nine bytes there.
  return finder("Preview", html("textarea", { name: "q", rows: 2, maxlength: 1500, title: "Prompt", dir: "auto" }));
}

/** @param {{ conflicts: { fact: Fact, against: Fact }[] }} found */
function conflictsView({ conflicts }) {
  if (!conflicts.length) return [nothing("No conflicts", "A claim that disagrees with something you said would wait here for your decision.")];
  const side = (/** @type {Fact} */ fact) => html("div", "", factCard(fact), resolver("Keep this one", { keep: fact.id }));
  const pairs = conflicts.map(({ fact, against }) =>
    html("section", "conflict", side(against), html("div", "versus", html("span", "", "or"), resolver("Both are true", { keep: fact.id, both: true })), side(fact)),
  );
  return [!state.editable && elsewhere([["Choose, in the chat", "/memory conflicts"]]), ...pairs];
}

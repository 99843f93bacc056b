// The timeline, search, the prompt preview and conflicts.

/** @typedef {Message & { facts: Fact[] }} Said */

const KINDS = ["message", ...FACT_KINDS, "summary"];
/** As the library has them. */
const [TIMELINE_PAGE, MOST_HITS] = [40, 30];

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
  const { until, session } = state.query;
  const skip = Number(state.query.skip ?? 0);
  const link = (/** @type {string} */ label, /** @type {Record<string, string | undefined>} */ query) =>
    html("a", { class: "button", href: address({ view: "timeline", session, ...query }) }, t(label));
  const newer = skip > 0 ? link("Newer", { until, skip: String(Math.max(0, skip - TIMELINE_PAGE)) }) : until && link("Newest", {});
  const empty = until ? nothing("Nothing was said up to that day", t("Try a later day.")) : nothing("Nothing is remembered yet", withCommands("Chat with your agent, or bring in your history with `causeway import`."));
  const isGap = until?.length === 10 && !skip && entries.length > 0 && new Date(entries[0].time).toLocaleDateString("sv", { timeZone: state.zone ?? undefined }) !== until;
  return [
    session && html("p", "muted", t("One conversation: {}", session)),
    isGap && html("p", "muted", t("Nothing was said on {}. These are the days before it.", until)),
    ...Array.from(days, ([day, said]) => section(day, html("ol", "card timeline", said.map(timelineEntry)))),
    !entries.length && empty,
    html("div", "actions pages", newer, next !== null && link("Older", { until, skip: String(next) })),
  ];
}

function timelineFinder() {
  return finder("Go", html("input", { name: "until", type: "date", title: "Go back to" }));
}

/** @param {{ hits: Hit[] } | null} found */
function searchView(found) {
  if (!found) return [];
  const count = found.hits.length < MOST_HITS ? counted(found.hits.length, "hit") : t("The best {} hits", MOST_HITS);
  return [found.hits.length ? section(count, found.hits.map(hitCard)) : nothing("Nothing found", t("Try other words, or fewer filters."))];
}

function searchFinder() {
  const kinds = [html("option", {}, t("anything")), ...KINDS.map((kind) => html("option", { value: kind }, t(kind)))];
  kinds[0].value = "";
  return finder(
    "Search",
    html("input", { name: "q", type: "search", title: "Words or a question", dir: "auto" }),
    html("select", { name: "kind", title: "Kind" }, kinds),
    html("input", { name: "asOf", type: "date", title: "As memory stood on" }),
  );
}

/** @param {{ text: string, standing?: string, lines: { section: string, text: string, messages: string[] }[] } | null} anchor */
function promptView(anchor) {
  if (!anchor) return [];
  const standing = anchor.standing && section("In the system prompt of every turn", html("pre", "card standing", anchor.standing));
  if (!anchor.text) return [nothing("Nothing is recalled for this prompt", t("No memory bears on it.")), standing];
  const sections = Array.from(Map.groupBy(anchor.lines, (line) => line.section), ([name, lines]) => {
    const cards = lines.map(({ text, messages }) => html("a", { class: "card", href: messages[0] && itemAddress(messages[0]) }, words(text)));
    return section(name.replace("_", " "), cards);
  });
  const exact = section(t("Before the prompt: {}", counted([...anchor.text].length, "character")), html("pre", "card", anchor.text));
  return [html("div", "columns", html("div", "", sections), html("div", "", exact, standing))];
}

function promptFinder() {
  return finder("Preview", html("textarea", { name: "q", rows: 2, title: "Prompt", dir: "auto" }));
}

/** @param {{ conflicts: { fact: Fact, against: Fact }[] }} found */
function conflictsView({ conflicts }) {
  if (!conflicts.length) return [nothing("No conflicts", t("A claim that disagrees with something you said would wait here for your decision."))];
  const side = (/** @type {Fact} */ fact) => html("div", "", factCard(fact), resolver("Keep this one", { keep: fact.id }));
  const pairs = conflicts.map(({ fact, against }) =>
    html("section", "conflict", side(against), html("div", "versus", html("span", "", t("or")), resolver("Both are true", { keep: fact.id, both: true })), side(fact)),
  );
  return [!state.editable && elsewhere([["Choose, in the chat", "/memory conflicts"]]), ...pairs];
}

// One fact with its evidence, history and causes, or one message with its facts.

/** @typedef {{ fact: string, text: string, time: string, note: string | null, inferred: boolean }} Finding */
/** @typedef {{ view: string, title: string, findings: Finding[], empty: string | null }} Lens */
/** @typedef {{ fact: Fact | null, messages: Message[], history: Fact[], why?: Lens[], graph?: Webs }} Item */

/** @type {Record<string, string | undefined>} */
const BASES = {
  extracted: "found word for word",
  told: "you asked for it to be kept",
  inferred: "worded by a model",
  derived: "put together from other memory",
};

/** @param {Lens} lens */
function lensRow({ title, findings, empty }) {
  const finding = (/** @type {Finding} */ { fact, text, time, note, inferred }) =>
    html("li", "", html("a", { href: itemAddress(fact), dir: "auto" }, text), " ", inferred && badge("inferred"), " ", html("span", "byline", dated(time), note && ` · ${note}`));
  return [html("dt", "", t(title)), html("dd", "", findings.length ? html("ul", "findings", findings.map(finding)) : html("span", "muted", empty))];
}

/** @param {Fact} fact */
function structure(fact) {
  return fieldList([
    ["When", fact.when],
    ["Cause", fact.cause],
    ["Effect", fact.effect],
    ["Intent", fact.intent],
    ["Key", fact.key && `${fact.key} = ${fact.value ?? ""}`],
    ["Subject", fact.subject?.name],
    ["About", fact.about?.map(({ name }) => name).join(", ")],
    ["Weight", fact.weight?.toString()],
    ["Until", fact.until],
    ["Project", fact.project],
    ["Tags", fact.tags.join(", ")],
    ["Origin", t(BASES[fact.basis] ?? fact.basis)],
    ["Confidence", fact.confidence.toFixed(2)],
    ["Review", t(fact.verdict ?? "none")],
    ["Id", html("code", "", fact.id)],
  ]);
}

/** @param {Message} message */
function provenance({ time, session, source }) {
  // A little later, so that the page has what answered it too.
  const until = new Date(Date.parse(time) + 10 * 60_000).toISOString();
  return fieldList([
    ["Time", dated(time, { dateStyle: "full", timeStyle: "short" })],
    ["Source", source && (source === "live" ? t("said to your agent") : source)],
    ["Conversation", session && html("a", { class: "more", href: address({ view: "timeline", session, until }) }, session)],
  ]);
}

/** @param {Item} item */
function itemView({ fact, messages, history, why = [], graph }) {
  if (!fact) {
    const facts = history.length ? history.map(factCard) : html("p", "muted", t("None. Search still finds the message."));
    return [html("h1", "", t("Message")), messageCard(messages[0]), itemActions(messages[0].id, null), section("Where it is from", provenance(messages[0])), section("Facts that rest on it", facts)];
  }
  const left = [
    section("Evidence", messages.map((message) => messageCard(message, [...quotesOf(fact), fact.closed?.by?.quote].find((quote) => quote && message.text.includes(quote))))),
    history.length > 1 && section("History, oldest first", history.map(factCard)),
    section("Structure", structure(fact)),
  ];
  return [
    html("header", "", factBadges(fact), byline(fact)),
    html("h1", { class: "words", dir: "auto" }, fact.text),
    itemActions(fact.id, fact),
    html("div", "columns", html("div", "", left), graph?.webs[0] && section("Causal graph", drawWebs(graph))),
    section("Why", html("dl", "card fields", why.flatMap(lensRow))),
  ];
}

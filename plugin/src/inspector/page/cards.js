// Facts, messages and hits, as every view shows them.

/**
 * @typedef {object} Fact
 * @property {string} id
 * @property {string} kind
 * @property {string} text
 * @property {string} quote
 * @property {string} status
 * @property {string} basis
 * @property {string | null} verdict
 * @property {boolean} pinned
 * @property {string} time
 * @property {string} speaker
 * @property {number} confidence
 * @property {string | null} when
 * @property {string | null} cause
 * @property {string | null} effect
 * @property {string | null} intent
 * @property {string | null} key
 * @property {string | null} value
 * @property {string | null} project
 * @property {{ name: string } | null} subject
 * @property {string[]} tags
 * @property {{ quote: string }[]} [also]
 * @property {string[]} [derived]
 * @property {{ name: string }[]} [about]
 * @property {number} [weight]
 * @property {string} [until]
 * @property {{ as: string, by: { quote: string } | null }} [closed]
 */

/** @typedef {{ id: string, time: string, role: string, speaker: string, trusted: boolean, text: string, session?: string, source?: string }} Message */

/**
 * @typedef {Message & { kind: string, factKind?: string, score: number, supersededBy: string | null, supersededPart?: string, quotes?: string[], signals?: Record<string, number> }} Hit
 */

/** @type {Record<string, string | undefined>} */
const SIGNALS = {
  words: "same words",
  identifier: "same identifier",
  vector: "similar meaning",
  tokens: "similar terms",
  context: "nearby messages",
  speaker: "named speaker",
  time: "named date",
  facts: "what sort of message it is",
  links: "replaces or caused a better hit",
  diversity: "repeats another hit",
};

/**
 * @param {string} label
 * @param {string} tone
 */
function badge(label, tone = label) {
  return html("span", `badge ${tone}`, t(label));
}

/** @param {Fact} fact */
function factBadges(fact) {
  return [
    badge(fact.kind),
    fact.status !== "current" && badge(fact.closed?.as ?? fact.status, fact.status),
    fact.basis === "inferred" && badge(fact.derived ? "by the model" : "inferred", "inferred"),
    fact.pinned && badge("pinned"),
  ];
}

/**
 * Stored text, which keeps its own direction and cannot turn that of the page.
 * @param {(Child | Child[])[]} text
 */
function words(...text) {
  return html("p", { class: "words", dir: "auto" }, ...text);
}

/** @param {Pick<Message, "speaker" | "time">} said */
function byline({ speaker, time }) {
  return html("span", "byline", html("bdi", "", speaker), " · ", dated(time));
}

/** @param {Fact} fact */
function quotesOf(fact) {
  return [fact, ...(fact.also ?? [])].map(({ quote }) => quote);
}

/**
 * The words that a model wrote a fact from.
 * @param {string[]} quotes
 */
function quoted(quotes) {
  return quotes.map((quote) => html("p", { class: "muted", dir: "auto" }, html("q", "", quote)));
}

/** @param {Fact} fact */
function factCard(fact) {
  const attributes = { class: `card fact ${fact.status}`, href: itemAddress(fact.id), "aria-current": fact.id === state.query.id && "true" };
  return html("a", attributes, html("header", "", factBadges(fact), byline(fact)), words(fact.text), fact.derived && quoted(quotesOf(fact)));
}

/**
 * @param {Message} message
 * @param {string} quote marked where it stands
 */
function messageCard(message, quote = "") {
  const start = quote ? message.text.indexOf(quote) : -1;
  const text = start < 0 ? [message.text] : [message.text.slice(0, start), html("mark", "", quote), message.text.slice(start + quote.length)];
  const header = html("header", "", badge("message"), !message.trusted && badge("untrusted"), byline(message));
  return html(message.id === state.query.id ? "div" : "a", { class: "card", href: itemAddress(message.id) }, header, words(text));
}

/** @param {Hit} hit */
function hitCard(hit) {
  const signals = Object.entries(hit.signals ?? {}).sort(([, one], [, other]) => other - one);
  const reason = (/** @type {[string, number]} */ [name, share]) =>
    html("li", share < 0 ? "against" : "", t(SIGNALS[name] ?? name), html("b", "", `${share < 0 ? "−" : "+"}${Math.abs(share).toFixed(2)}`));
  return html(
    "a",
    { class: `card ${hit.supersededBy && !hit.supersededPart ? "superseded" : ""}`, href: itemAddress(hit.id) },
    html("header", "", badge(hit.factKind ?? hit.kind), !hit.trusted && badge("untrusted"), hit.supersededBy && !hit.supersededPart && badge("superseded"), byline(hit)),
    words(hit.text),
    quoted(hit.quotes ?? []),
    hit.supersededBy && html("p", "now", hit.supersededPart ? t("In place of “{}”: ", hit.supersededPart) : t("Now: "), html("bdi", "", hit.supersededBy)),
    html("ul", { class: "reasons", "aria-label": t("Why it was found") }, html("li", "score", t("score"), html("b", "", hit.score.toFixed(2))), signals.map(reason)),
  );
}

/**
 * @param {string} title
 * @param {(Child | Child[])[]} children
 */
function section(title, ...children) {
  return html("section", "", html("h2", "", t(title)), ...children);
}

/**
 * @param {string} title
 * @param {(Child | Child[])[]} advice
 */
function nothing(title, ...advice) {
  return html("div", "nothing", html("strong", "", t(title)), html("p", "", ...advice));
}

/** @param {[string, Child][]} rows those with no value are left out */
function fieldList(rows) {
  return html("dl", "card fields", rows.flatMap(([name, value]) => (value ? [html("dt", "", t(name)), html("dd", { dir: "auto" }, value)] : [])));
}

/** @param {string} advice with commands in backticks */
function withCommands(advice) {
  return t(advice).split("`").map((piece, place) => (place % 2 ? html("code", "", piece) : piece));
}

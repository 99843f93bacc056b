// What is known: the standing block, the agenda, people and things, and what has changed.

/** @typedef {{ id: string, name: string, kind: string, aliases: string[], facts: number }} Entity */
/** @typedef {{ number: number, time: string, author: string, what: string, fact: Fact, replaced: Fact[], quotes: string[], canUndo: boolean, isUndone: boolean }} Change */

/**
 * @typedef {object} Known
 * @property {{ text: string, facts: Fact[], overflow: Fact[] }} standing
 * @property {(Fact & { on: string | null })[]} agenda
 * @property {Entity[]} entities
 * @property {Change[]} changes
 * @property {string[] | null} strangers
 */

const MOST_CHIPS = 24;

/** @type {Record<string, string | undefined>} */
const CHANGED = {
  learned: "Learned",
  replaced: "Replaced",
  closed: "Closed",
  dropped: "Dropped",
  pinned: "Pinned",
  unpinned: "Unpinned",
  regraded: "Kind or weight changed",
  settled: "Conflict settled",
};

/** @type {Record<string, string | undefined>} */
const AUTHORS = { user: "by you", model: "by the model", grammar: "by the built-in rules", dream: "by the nightly tidying", import: "by an import" };

/**
 * @param {Fact[]} facts
 * @param {(fact: Fact, place: number) => Child | Child[]} beside
 */
function factRows(facts, beside = factBadges) {
  const row = (/** @type {Fact} */ fact, /** @type {number} */ place) =>
    html("li", "", html("a", { href: itemAddress(fact.id) }, words(fact.text)), html("div", "beside", beside(fact, place)));
  return html("ul", "card rows", facts.map(row));
}

/** @param {Change} one */
function changeCard(one) {
  const { isUndone } = one;
  const by = html("span", "byline", t(AUTHORS[one.author] ?? one.author), " · ", dated(one.time, { dateStyle: "medium", timeStyle: "short" }));
  return html(
    "div",
    `card change ${isUndone ? "rejected" : ""}`,
    html("header", "", badge(CHANGED[one.what] ?? one.what, one.fact.kind), isUndone && badge("taken back", "rejected"), by),
    html("a", { href: itemAddress(one.fact.id) }, words(one.fact.text)),
    one.replaced.map((old) => html("p", "muted", t("In place of: "), html("s", { dir: "auto" }, old.text))),
    quoted(one.quotes),
    html("div", "actions", undoer(one)),
  );
}

/** @param {string[] | null} strangers */
function strangersNote(strangers) {
  if (!strangers?.length) return null;
  const who = strangers.slice(0, 5).join(", ");
  const advice = t("Messages from {} are kept apart, and not shown here. If one of these is you, run `causeway setup --owner {}`.", who, strangers.length === 1 ? who : "CHANNEL:ID");
  return html("aside", "elsewhere", html("p", "", withCommands(advice)));
}

/** @param {Known} known */
function knownView({ standing, agenda, entities, changes, strangers }) {
  const none = (/** @type {string} */ label) => html("p", "card muted", withCommands(label));
  const more = (/** @type {string} */ view, /** @type {string} */ label) => html("a", { class: "more", href: address({ view }) }, t(label));
  const exact = standing.text && html("details", "", html("summary", "", t("As the model gets it")), html("pre", "card", standing.text));
  const dueRow = (/** @type {Fact} */ fact, /** @type {number} */ place) => {
    const { on } = agenda[place];
    return [on && badge(on, on.slice(-10) < state.today.slice(0, on.length) ? "problem" : "event"), state.editable && fact.kind === "commitment" && closer(fact)];
  };
  const chips = entities.toSorted((one, other) => other.facts - one.facts).slice(0, MOST_CHIPS).map(({ id, name }) => html("a", { class: "button", href: address({ view: "about", id }) }, html("bdi", "", name)));
  const left = [
    section("Given in every turn", standing.facts.length ? factRows(standing.facts) : none("Nothing yet. Chat with your agent, or bring in your history with `causeway import`."), exact),
    standing.overflow.length > 0 && section("No room in every turn, and found when needed", factRows(standing.overflow)),
  ];
  const right = [
    section("Agenda", agenda.length ? factRows(agenda, dueRow) : none("Nothing is coming up.")),
    chips.length > 0 && section("People and things", html("div", "actions", chips), more("people", "All people and things")),
    changes.length > 0 && section("Lately changed", changes.map(changeCard), more("changes", "All changes")),
  ];
  return [strangersNote(strangers), html("div", "columns", html("div", "", left), html("div", "", right))];
}

/** @param {Entity} entity */
function renamer(entity) {
  const field = html("input", { dir: "auto", value: entity.name, "aria-label": t("Name") });
  const save = action("Save", "primary", () => change("rename", { name: entity.id, to: field.value }).then(() => confirmed("saved")));
  openDialog("Rename", [html("p", "muted", t("The old name stays as another name for it.")), field], save);
}

/**
 * @param {Entity} entity
 * @param {Entity[]} all
 */
function merger(entity, all) {
  const others = all.filter(({ id }) => id !== entity.id).toSorted((one, other) => Number(other.kind === entity.kind) - Number(one.kind === entity.kind));
  const into = chooser("Is the same as", others.map(({ id, name }) => [id, name]), "");
  const save = action("Merge", "primary", () => change("merge", { name: entity.id, into: into.field.value }).then(() => confirmed("saved")));
  save.disabled = true;
  into.field.addEventListener("change", () => (save.disabled = false));
  openDialog("Merge", [words(entity.name), into.row, html("p", "muted", withCommands("`causeway part` separates them again."))], save);
}

/** @param {{ entities: Entity[] }} found */
function peopleView({ entities }) {
  if (!entities.length) return [nothing("Nobody is known yet", t("People, pets, projects and places appear once your model has read about them."))];
  const row = (/** @type {Entity} */ entity) => {
    const about = html("span", "byline", [counted(entity.facts, "fact"), ...entity.aliases].join(" · "));
    const buttons = state.editable && [button("Rename", "", () => renamer(entity)), entities.length > 1 && button("Merge", "", () => merger(entity, entities))];
    return html("li", "", html("a", { href: address({ view: "about", id: entity.id }) }, words(entity.name), about), html("div", "beside", buttons));
  };
  const kinds = Array.from(Map.groupBy(entities, ({ kind }) => kind), ([kind, own]) => section(kind, html("ul", "card rows", own.map(row))));
  return [!state.editable && elsewhere([["Merge, in a terminal", "causeway merge NAME OTHER"], ["Rename, in a terminal", "causeway rename NAME NEW"]]), ...kinds];
}

/** @param {{ name: string, facts: Fact[] }} about */
function aboutView({ name, facts }) {
  return [html("h1", { class: "words", dir: "auto" }, name), section("Facts", facts.toReversed().map(factCard))];
}

/** @param {{ changes: Change[] }} found */
function changesView({ changes }) {
  if (!changes.length) return [nothing("Nothing has changed yet")];
  return [!state.editable && elsewhere([["Undo, in the chat", "/memory changes"]]), html("section", "", changes.map(changeCard))];
}

// Every change that the page makes. Where the page may only read, it gives the commands that do the same.

/** @typedef {{ turns: number, messages: number, facts: number, preview: string[], lostFacts: string[], revived: string[], repeats: { id: string, text: string }[], unreachable: string[] }} Forgotten */

/**
 * @param {"correct" | "edit" | "forget" | "merge" | "pin" | "remember" | "rename" | "resolve" | "undo" | "view"} method
 * @param {object} request
 * @returns {Promise<unknown>}
 */
async function change(method, request) {
  const options = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(request) };
  const response = await fetch(address({ do: method }), options).catch((cause) => {
    throw new Error("`causeway ui` does not answer. Is it still running?", { cause });
  });
  const isJson = response.headers.get("content-type")?.startsWith("application/json");
  if (!response.ok) throw new Error(isJson ? (await response.json()).error.message : await response.text());
  return response.json();
}

/**
 * Goes to a page that confirms what was just done.
 * @param {"change" | "saved" | "undone"} done a change can be undone from there
 * @param {Record<string, string | undefined>} query default: this page
 * @returns {Promise<never>} so that the button rests until then
 */
function confirmed(done, query = state.query) {
  location.replace(address({ ...query, q: undefined, done, after: String(state.latest.at(0)?.number ?? 0) }));
  return new Promise(() => {});
}

/**
 * A button that rests while its work runs, and says so beside itself if that fails.
 * @param {string} label
 * @param {string} style
 * @param {() => Promise<unknown>} work
 */
function action(label, style, work) {
  const element = button(label, style, async () => {
    element.parentElement?.querySelector(".failure")?.remove();
    // What is under way cannot be called off, so a dialog must not offer to.
    const resting = [element, ...(element.closest("dialog")?.querySelectorAll("button") ?? [])];
    resting.forEach((one) => (one.disabled = true));
    await work().catch((error) => element.parentElement?.append(html("p", { class: "failure", role: "alert" }, withCommands(error.message))));
    resting.forEach((one) => (one.disabled = false));
  });
  return element;
}

/**
 * @param {string} title
 * @param {Child[]} body
 * @param {HTMLButtonElement} confirm
 */
function openDialog(title, body, confirm) {
  const dialog = html("dialog", { "aria-label": t(title) }, html("h2", "", t(title)), body);
  dialog.append(html("div", "actions", button("Cancel", "", () => dialog.close()), confirm));
  dialog.addEventListener("cancel", (event) => dialog.querySelector("button")?.disabled && event.preventDefault());
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

const FACT_KINDS = ["fact", "preference", "rule", "decision", "commitment", "lesson", "problem", "change", "event"];
/** @type {[string, string][]} */
const WEIGHTS = [["", "Not set"], ["1", "A detail"], ["2", "It lasts"], ["3", "In every turn"]];

/**
 * @param {string} label
 * @param {[string, string][]} options each value with what is shown for it
 * @param {string} value
 */
function chooser(label, options, value = options[0]?.[0] ?? "") {
  const field = html("select", { "aria-label": t(label) }, options.map(([own, shown]) => Object.assign(html("option", {}, shown), { value: own })));
  field.value = value;
  return { field, row: html("label", "", html("span", "", t(label)), field) };
}

/** @param {Fact | null} fact null to add one */
function editor(fact) {
  const field = html("textarea", { rows: 4, dir: "auto", "aria-label": t("What is true") }, fact?.text);
  const kind = chooser("Kind", FACT_KINDS.map((name) => [name, t(name)]), fact?.kind);
  const weight = chooser("Weight", WEIGHTS.filter(([value]) => value || !fact?.weight).map(([value, label]) => [value, t(label)]), String(fact?.weight ?? ""));
  const save = action("Save", "primary", async () => {
    const kept = async (/** @type {Promise<unknown>} */ reply) => /** @type {{ facts: Fact[] }} */ (await reply).facts[0];
    const text = field.value;
    let own = fact ?? (await kept(change("remember", { text, kind: kind.field.value })));
    if (fact && text.trim() !== fact.text) own = await kept(change("correct", { id: fact.id, text }));
    const grades = { kind: kind.field.value, weight: Number(weight.field.value) || undefined };
    const isRegraded = own.status === "current" && (grades.kind !== own.kind || (grades.weight ?? own.weight) !== own.weight);
    if (isRegraded) await change("edit", { id: own.id, ...grades });
    await confirmed(own === fact && !isRegraded ? "saved" : "change", { view: "item", id: own.id });
  });
  const advice = fact ? "Write what is true. The old wording stays in its history." : "Write one thing that your agent should know.";
  openDialog(fact ? "Edit this fact" : "Add a fact", [html("p", "muted", t(advice)), field, html("div", "actions fields-row", kind.row, weight.row)], save);
}

/** @param {Fact} fact */
function closer(fact) {
  const close = { commitment: "done", rule: "withdrawn" }[fact.kind] ?? "ended";
  return action(close === "done" ? "Done" : "Close", "", () => change("edit", { id: fact.id, close }).then(() => confirmed("change")));
}

/** @param {Change[]} changes newest first */
function undoer(...changes) {
  const undo = async () => {
    for (const { number } of changes) await change("undo", { number });
    await confirmed("undone");
  };
  return state.editable && changes[0].canUndo && action("Undo", "", undo);
}

/** What the last page did. */
function confirmation() {
  const { done, after } = state.query;
  if (!done) return null;
  // A reload must not confirm it again.
  delete state.query.done;
  delete state.query.after;
  if (state.editable) history.replaceState(null, "", address(state.query));
  // What changed nothing must not offer to undo an older change.
  const made = state.latest.filter(({ number, author }) => done === "change" && author === "user" && number > Number(after));
  const one = made.at(-1);
  const said = one ? [html("strong", "", t(CHANGED[one.what] ?? one.what), ": "), html("bdi", "", one.fact.text)] : [t(done === "undone" ? "Taken back." : "Saved.")];
  return html("aside", { class: "confirmation", role: "status" }, html("p", "", said), one && undoer(...made));
}

/** @param {string[]} ids */
async function forget(...ids) {
  const extent = (/** @type {Forgotten} */ { messages, facts }) => t("{} and {}", counted(messages, "message"), counted(facts, "fact"));
  const list = (/** @type {string[]} */ lines) => html("ul", "lines", lines.map((line) => html("li", { dir: "auto" }, line)));
  const planned = /** @type {Forgotten} */ (await change("forget", { ids, dryRun: true }));
  const erase = action("Erase for good", "danger solid", async () => {
    const erased = /** @type {Forgotten} */ (await change("forget", { ids }));
    document.querySelector("dialog")?.close();
    const home = html("a", { href: address({}) }, t("Back to what is known"));
    const copies = section("Copies that Causeway cannot reach", list(erased.unreachable));
    document.querySelector("main")?.replaceChildren(html("h1", "", t("Forgotten")), html("p", "lead", t("Erased {}. ", extent(erased)), home), copies);
  });
  const warning = html("p", "muted", t("This erases {}: {}. It cannot be undone.", counted(planned.turns, "whole turn"), extent(planned)));
  const titled = (/** @type {string} */ title, /** @type {string[]} */ lines) => lines.length > 0 && section(title, list(lines));
  const add = (/** @type {string} */ id) =>
    action("Add", "", async () => {
      const shown = document.querySelector("dialog");
      await forget(...ids, id);
      shown?.close();
    });
  const repeats = planned.repeats.map(({ id, text }) => html("li", { dir: "auto" }, text, " ", add(id)));
  const later = repeats.length > 0 && section("Later messages that repeat it", html("ul", "lines", repeats));
  const consequences = [titled("Facts that go", planned.lostFacts), titled("True again afterwards", planned.revived), later];
  openDialog("Forget this?", [warning, list(planned.preview), ...consequences], erase);
}

/** @param {[string, string][]} ways what to do, and its command */
function elsewhere(ways) {
  const agent = state.agent === "main" ? "" : ` --agent ${state.agent}`;
  return html(
    "aside",
    "elsewhere",
    html("p", "", withCommands(t("OpenClaw lets this tab read, not change. For buttons, run `causeway ui{}`. Or:", agent))),
    html("dl", "fields", ways.flatMap(([what, command]) => [html("dt", "", t(what)), html("dd", "", html("code", "", command.startsWith("/") ? command : command + agent))])),
  );
}

/**
 * @param {string} id
 * @param {Fact | null} fact null for a message
 */
function itemActions(id, fact) {
  if (!state.editable) {
    /** @type {[string, string][]} */
    const ofFacts = [["Correct, in a terminal", `causeway correct ${id} "what is true"`], ["Pin, in a terminal", `causeway pin ${id}`]];
    return elsewhere([["Forget, in the chat", `/forget ${id}`], ...(fact ? ofFacts : [])]);
  }
  const pin = () => change("pin", { id, pinned: !fact?.pinned }).then(() => confirmed("change"));
  return html(
    "div",
    "actions",
    fact && button("Edit", "", () => editor(fact)),
    fact?.status === "current" && closer(fact),
    fact?.status === "current" && action(fact.pinned ? "Unpin" : "Pin", "", pin),
    action("Forget", "danger", () => forget(id)),
  );
}

/**
 * @param {string} label
 * @param {{ keep: string, both?: boolean }} request
 */
function resolver(label, request) {
  return state.editable && html("div", "actions", action(label, "", () => change("resolve", request).then(() => confirmed("change"))));
}

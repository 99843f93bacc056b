// Correct, pin, forget and resolve. Where the page may only read, it gives the commands that do the same.

/** @typedef {{ turns: number, messages: number, facts: number, preview: string[], lostFacts: string[], revived: string[], repeats: { id: string, text: string }[], unreachable: string[] }} Forgotten */

/**
 * @param {"correct" | "forget" | "pin" | "resolve"} method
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
 * A button that rests while its work runs, and says so beside itself if that fails.
 * @param {string} label
 * @param {string} style
 * @param {() => Promise<unknown>} work
 */
function action(label, style, work) {
  const element = button(label, style, async () => {
    element.parentElement?.querySelector(".failure")?.remove();
    element.disabled = true;
    await work().catch((error) => element.parentElement?.append(html("p", { class: "failure", role: "alert" }, withCommands(error.message))));
    element.disabled = false;
  });
  return element;
}

/**
 * @param {string} title
 * @param {Child[]} body
 * @param {HTMLButtonElement} confirm
 */
function openDialog(title, body, confirm) {
  const dialog = html("dialog", { "aria-label": title }, html("h2", "", title), body);
  dialog.append(html("div", "actions", button("Cancel", "", () => dialog.close()), confirm));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

/** @param {Fact} fact */
function correct(fact) {
  const field = html("textarea", { rows: 4, dir: "auto", "aria-label": "What is true" }, fact.text);
  const save = action("Save", "primary", async () => {
    const { facts } = /** @type {{ facts: Fact[] }} */ (await change("correct", { id: fact.id, text: field.value }));
    location.assign(itemAddress((facts[0] ?? fact).id));
  });
  openDialog("Correct this fact", [html("p", "muted", "Write what is true. The old wording stays in its history."), field], save);
}

/** @param {string[]} ids */
async function forget(...ids) {
  const extent = (/** @type {Forgotten} */ { messages, facts }) => `${counted(messages, "message")} and ${counted(facts, "fact")}`;
  const list = (/** @type {string[]} */ lines) => html("ul", "lines", lines.map((line) => html("li", { dir: "auto" }, line)));
  const planned = /** @type {Forgotten} */ (await change("forget", { ids, dryRun: true }));
  const erase = action("Erase for good", "danger solid", async () => {
    const erased = /** @type {Forgotten} */ (await change("forget", { ids }));
    document.querySelector("dialog")?.close();
    const home = html("a", { href: address({ view: "timeline" }) }, "Back to the timeline");
    const copies = section("Copies that Causeway cannot reach", list(erased.unreachable));
    document.querySelector("main")?.replaceChildren(html("h1", "", "Forgotten"), html("p", "lead", `Erased ${extent(erased)}. `, home), copies);
  });
  const warning = html("p", "muted", `This erases ${counted(planned.turns, "whole turn")}: ${extent(planned)}. It cannot be undone.`);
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
    html("p", "", withCommands(`OpenClaw lets this tab read, not change. For buttons, run \`causeway ui${agent}\`. Or:`)),
    html("dl", "fields", ways.flatMap(([what, command]) => [html("dt", "", what), html("dd", "", html("code", "", command.startsWith("/") ? command : command + agent))])),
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
  const pin = () => change("pin", { id, pinned: !fact?.pinned }).then(() => location.reload());
  return html(
    "div",
    "actions",
    fact && button("Correct", "", () => correct(fact)),
    fact?.status === "current" && action(fact.pinned ? "Unpin" : "Pin", "", pin),
    action("Forget", "danger", () => forget(id)),
  );
}

/**
 * @param {string} label
 * @param {{ keep: string, both?: boolean }} request
 */
function resolver(label, request) {
  return state.editable && html("div", "actions", action(label, "", () => change("resolve", request).then(() => location.reload())));
}

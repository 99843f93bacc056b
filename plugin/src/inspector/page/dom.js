// The files of this folder are joined into one script. This one has the state that came with the page, and the
// only ways in which anything reaches the document. Strings always become text nodes.

/**
 * @typedef {object} State
 * @property {string} view
 * @property {Record<string, string | undefined>} query
 * @property {boolean} editable
 * @property {string} agent
 * @property {string[]} agents
 * @property {string | null} zone
 * @property {string} today
 * @property {number | null} conflicts
 * @property {Change[]} latest the last changes, newest first
 * @property {unknown} content the reply of the view's method
 * @property {{ message: string } | null} error
 */

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/** @type {State} */
const state = JSON.parse(document.getElementById("state")?.textContent ?? "");

const language = state.query.lang ?? (navigator.language.startsWith("zh") ? "zh" : "en");
const locale = language === "zh" ? "zh-CN" : "en-GB";
/** The gateway takes no longer address. */
const LONGEST_ADDRESS = 15_000;

/**
 * One of the page's own labels, in the user's language. Never give it stored text.
 * @param {string} label in English, with `{}` for each value
 * @param {(string | number)[]} values
 */
function t(label, ...values) {
  const own = language === "zh" && Object.hasOwn(CHINESE, label) ? CHINESE[label] : label;
  return own.replaceAll("{}", () => String(values.shift() ?? ""));
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value || value === 0) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string | Attributes} attributes a string is the class
 * @param {(Child | Child[])[]} children
 */
function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), typeof attributes === "string" ? { class: attributes } : attributes, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} label
 * @param {string} style
 * @param {() => unknown} act
 */
function button(label, style, act) {
  const element = html("button", { type: "button", class: style }, t(label));
  // The second half of a double click may land on whatever has taken the first one's place.
  element.addEventListener("click", (event) => event.detail > 1 || act());
  return element;
}

/**
 * An address within the page, for the same agent.
 * @param {Record<string, string | undefined>} query
 */
function address(query) {
  const given = Object.entries({ agent: state.query.agent, lang: state.query.lang, ...query });
  return `?${new URLSearchParams(given.flatMap(([name, value]) => (value ? [[name, value]] : [])))}`;
}

/** @param {string} id of a fact or a message */
function itemAddress(id) {
  return address({ view: "item", id });
}

/**
 * Fields that ask for a view. It is no form, since OpenClaw's sandbox does not let one be sent.
 * @param {string} label
 * @param {(HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement)[]} fields
 */
function finder(label, ...fields) {
  const complaint = html("p", { class: "failure", role: "alert" });
  const go = () => {
    const query = { view: state.view, ...Object.fromEntries(fields.map((field) => [field.name, field.value])) };
    const isPosted = state.editable && fields.some(({ name }) => name === "q");
    complaint.textContent = "";
    if (fields.some((field) => !field.validity.valid)) complaint.textContent = t("That is not a whole date.");
    else if (isPosted) visit(query);
    else if (address(query).length > LONGEST_ADDRESS) complaint.textContent = t("That is too long for this tab. `causeway ui` takes any length.");
    else location.assign(address(query));
  };
  const labelled = fields.map((field) => {
    field.value = state.query[field.name] ?? "";
    // Or the browser would put a later search back above these results, and remember it.
    field.autocomplete = "off";
    return html("label", field.name === "q" ? "wide" : "", html("span", "", t(field.title)), field);
  });
  const bar = html("search", "", labelled, button(label, "primary", go), complaint);
  bar.addEventListener("keydown", (event) => {
    // While Chinese is being typed, Enter picks a character.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    go();
  });
  return bar;
}

/**
 * @param {string} time
 * @param {Intl.DateTimeFormatOptions} parts
 */
function formatted(time, parts) {
  return new Date(time).toLocaleString(locale, { ...parts, timeZone: state.zone ?? undefined });
}

/**
 * @param {string} time
 * @param {Intl.DateTimeFormatOptions} parts
 */
function dated(time, parts = { dateStyle: "medium" }) {
  return html("time", { datetime: time, title: formatted(time, { dateStyle: "full", timeStyle: "short" }) }, formatted(time, parts));
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return t(count === 1 && language !== "zh" ? `{} ${noun}` : `{} ${noun}s`, count.toLocaleString("en"));
}

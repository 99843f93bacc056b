// The frame around every view.

/**
 * @typedef {object} View
 * @property {string} label
 * @property {string} icon an SVG path
 * @property {string} title
 * @property {string} lead
 * @property {() => Child} [ask]
 * @property {(content: never) => Child[]} draw
 */

/** @type {Record<string, View | undefined>} */
const VIEWS = {
  known: {
    label: "Known",
    icon: "M12 3a4 4 0 1 0 0 8 4 4 0 0 0 0-8M4 21a8 8 0 0 1 16 0",
    title: "What is known",
    lead: "Open any line to see where it came from, or to put it right.",
    ask: () => state.editable && button("Add a fact", "primary", () => editor(null)),
    draw: knownView,
  },
  people: {
    label: "People",
    icon: "M8 5a3 3 0 1 0 0 6 3 3 0 0 0 0-6M2 19a6 6 0 0 1 12 0M15 5a3 3 0 0 1 0 6M17 14a6 6 0 0 1 5 5",
    title: "People and things",
    lead: "Whom and what the facts are about.",
    draw: peopleView,
  },
  changes: {
    label: "Changes",
    icon: "M9 6 4 11l5 5M4 11h11a5 5 0 0 1 0 10h-3",
    title: "Changes",
    lead: "What was learned, replaced or closed, newest first.",
    draw: changesView,
  },
  timeline: {
    label: "Timeline",
    icon: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18M12 7v5l3 2",
    title: "Timeline",
    lead: "What was said, newest first, with the facts that rest on it.",
    ask: timelineFinder,
    draw: timelineView,
  },
  search: {
    label: "Search",
    icon: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14M16 16l5 5",
    title: "Search",
    lead: "Each hit says why it was found.",
    ask: searchFinder,
    draw: searchView,
  },
  prompt: {
    label: "Prompt",
    icon: "M4 5h16v11h-9l-4 4v-4H4zM8 9h8M8 12h5",
    title: "What would this prompt get?",
    lead: "The memory that would be put before it. Looking changes nothing.",
    ask: promptFinder,
    draw: promptView,
  },
  graph: {
    label: "Causes",
    icon: "M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4",
    title: "Causes",
    lead: "What led to what. A cause stands above its effect.",
    draw: graphView,
  },
  conflicts: {
    label: "Conflicts",
    icon: "M4 8h14M14 4l4 4-4 4M20 16H6M10 12l-4 4 4 4",
    title: "Conflicts",
    lead: "Claims that disagree. A held one is not used until you keep it.",
    draw: conflictsView,
  },
  health: { label: "Health", icon: "M3 12h4l3-7 4 14 3-7h4", title: "Health", lead: "What is stored, what is wrong, and what review costs.", draw: healthView },
};

/** @param {string} path */
function icon(path) {
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: path }));
}

function agentPicker() {
  const agents = [...new Set([state.agent, ...state.agents])];
  const picker = html("select", {}, agents.map((agent) => html("option", {}, agent)));
  picker.addEventListener("change", () => location.assign(address({ agent: picker.value })));
  return agents.length > 1 && html("label", "", html("span", "", t("Agent")), picker);
}

function sidebar() {
  const links = Object.entries(VIEWS).map(([name, view]) => {
    const count = name === "conflicts" && !!state.conflicts && badge(String(state.conflicts), "held");
    return view && html("a", { href: address({ view: name }), "aria-current": name === state.view && "page" }, icon(view.icon), t(view.label), count);
  });
  const other = html("a", { class: "byline", href: address({ ...state.query, done: undefined, lang: language === "zh" ? "en" : "zh" }) }, language === "zh" ? "English" : "中文");
  const brand = html("strong", "brand", icon("M2 8h20M4 19v-3a4 4 0 0 1 8 0v3M12 16a4 4 0 0 1 8 0v3M4 8V5M12 8V5M20 8V5"), "Causeway");
  return html("nav", "", brand, links, html("footer", "", agentPicker(), other, !state.editable && badge("read-only", "")));
}

function page() {
  const view = Object.hasOwn(VIEWS, state.view) ? VIEWS[state.view] : undefined;
  const top = view && html("div", "top", html("div", "", html("h1", "", t(view.title)), html("p", "lead", t(view.lead))), view.ask?.());
  const drawn = state.error ? nothing("This cannot be shown", state.error.message) : (view?.draw ?? (state.view === "about" ? aboutView : itemView))(/** @type {never} */ (state.content));
  document.title = view ? `${t(view.label)} · Causeway` : "Causeway";
  return html("main", { "data-view": state.view }, confirmation(), top, drawn);
}

function draw() {
  document.querySelector("main")?.remove();
  document.body.append(page());
  showRoots();
  if (!state.content) /** @type {HTMLElement | null} */ (document.querySelector("[name=q]"))?.focus();
}

/**
 * Draws a search or a prompt that is in no address.
 * @param {Record<string, string> | null} query null for the empty view
 */
async function show(query) {
  const own = { agent: state.query.agent, lang: state.query.lang, view: state.view, ...query };
  const outcome = query ? await change("view", query).then((content) => ({ content, error: null }), (error) => ({ content: null, error })) : { content: null, error: null };
  // A slow answer must not cover a later one.
  if (JSON.stringify(history.state) !== JSON.stringify(query)) return;
  Object.assign(state, outcome, { query: own });
  draw();
}

/** @param {Record<string, string>} query */
function visit(query) {
  history.pushState(query, "", address({ view: state.view }));
  return show(query);
}

// OpenClaw tells its frames whether it is light or dark.
addEventListener("message", ({ source, data }) => {
  if (source === parent && data?.type === "openclaw:widget-theme") document.documentElement.style.colorScheme = data.mode;
});

addEventListener("popstate", (event) => show(event.state));
// A page that comes back from the browser's cache has whatever was last typed into it.
addEventListener("pageshow", (event) => event.persisted && draw());

document.documentElement.lang = locale;
document.body.append(sidebar());
draw();
if (history.state) show(history.state);

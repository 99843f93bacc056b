// The frame around every view.

/**
 * @typedef {object} View
 * @property {string} label
 * @property {string} icon an SVG path
 * @property {string} title
 * @property {string} lead
 * @property {() => Node} [ask]
 * @property {(content: never) => Child[]} draw
 */

/** @type {Record<string, View | undefined>} */
const VIEWS = {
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
  return agents.length > 1 && html("label", "", html("span", "", "Agent"), picker);
}

function sidebar() {
  const links = Object.entries(VIEWS).map(([name, view]) => {
    const count = name === "conflicts" && !!state.conflicts && badge(String(state.conflicts), "held");
    return view && html("a", { href: address({ view: name }), "aria-current": name === state.view && "page" }, icon(view.icon), view.label, count);
  });
  const brand = html("strong", "brand", icon("M2 8h20M4 19v-3a4 4 0 0 1 8 0v3M12 16a4 4 0 0 1 8 0v3M4 8V5M12 8V5M20 8V5"), "Causeway");
  return html("nav", "", brand, links, html("footer", "", agentPicker(), !state.editable && badge("read-only", "")));
}

function page() {
  const view = Object.hasOwn(VIEWS, state.view) ? VIEWS[state.view] : undefined;
  const top = view && html("div", "top", html("div", "", html("h1", "", view.title), html("p", "lead", view.lead)), view.ask?.());
  const drawn = state.error ? nothing("This cannot be shown", state.error.message) : (view?.draw ?? itemView)(/** @type {never} */ (state.content));
  document.title = view ? `${view.label} · Causeway` : "Causeway";
  return html("main", { "data-view": state.view }, top, drawn);
}

// OpenClaw tells its frames whether it is light or dark.
addEventListener("message", ({ source, data }) => {
  if (source === parent && data?.type === "openclaw:widget-theme") document.documentElement.style.colorScheme = data.mode;
});

document.body.append(sidebar(), page());
if (!state.content) /** @type {HTMLElement | null} */ (document.querySelector("[name=q]"))?.focus();

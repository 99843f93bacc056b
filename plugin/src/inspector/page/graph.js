// Draws the causal graph where the library has placed it.

/** @typedef {[number, number]} Point */
/** @typedef {{ from: string, to: string, relation: string, strength: number, inferred: boolean }} Link */
/** @typedef {{ width: number, height: number, card: Point, cards: Point[], bends: Point[][] }} Layout */
/** @typedef {{ facts: Fact[], links: Link[], layout: Layout }} Web */
/** @typedef {{ webs: Web[], more: number, next: number | null }} Webs */

const ARROW = 7;
const NARROW = 600;

/**
 * A line from the edge of one card to the edge of another: straight past the rows between, and curved in the gaps.
 * @param {Point[]} points the centres of both cards, and the crossings between them
 * @param {number} reach half a card's height
 * @param {Pick<Link, "relation" | "strength" | "inferred">} link
 */
function edge(points, reach, { relation, strength, inferred }) {
  const [[startX, startY], [endX, endY]] = [points[0], points[points.length - 1]];
  const way = Math.sign(endY - startY);
  const [tip, head] = [endY - way * reach, relation === "causes" ? way * ARROW : 0];
  let path = `M${startX} ${startY + way * reach}`;
  points.slice(1).forEach(([x, y], place) => {
    const [[lastX, lastY], isEnd] = [points[place], place === points.length - 2];
    const middle = (lastY + y) / 2;
    path += `C${lastX} ${middle} ${x} ${middle} ${x} ${isEnd ? tip - head : y - way * reach}${isEnd ? "" : `V${y + way * reach}`}`;
  });
  return svg(
    "g",
    { class: `edge ${relation} ${inferred ? "guessed" : ""}` },
    svg("title", {}, `${relation}, ${inferred ? "inferred" : "stated"}, strength ${strength.toFixed(2)}`),
    svg("path", { d: path, "stroke-width": 1 + strength }),
    head !== 0 && svg("polygon", { points: `${endX},${tip} ${endX - 5},${tip - head} ${endX + 5},${tip - head}` }),
  );
}

/**
 * A web that is too wide for a phone, as a list in which each fact names its causes.
 * @param {Fact[]} facts
 * @param {Link[]} links
 * @param {Layout} layout
 */
function stack(facts, links, layout) {
  const ordered = facts.map((fact, place) => ({ fact, depth: layout.cards[place][1] })).sort((one, other) => one.depth - other.depth);
  const card = (/** @type {{ fact: Fact }} */ { fact }) => {
    const causes = facts.filter(({ id }) => links.some(({ from, to, relation }) => from === id && to === fact.id && relation === "causes"));
    const own = factCard(fact);
    own.append(...causes.map(({ text }) => html("p", "muted", t("Because: "), html("bdi", "", text))));
    return own;
  };
  return html("figure", "web stacked", ordered.map(card));
}

/** @param {Web} web */
function drawWeb({ facts, links, layout }) {
  const [width, height] = layout.card;
  const centre = (/** @type {string} */ id) => layout.cards[facts.findIndex((fact) => fact.id === id)];
  const lines = links.map((link, place) => edge([centre(link.from), ...layout.bends[place], centre(link.to)], height / 2, link));
  const cards = facts.map((fact) => {
    const [[x, y], card] = [centre(fact.id), factCard(fact)];
    card.title = fact.text;
    card.querySelectorAll(".muted").forEach((quote) => quote.remove());
    card.querySelector(".byline")?.replaceChildren(dated(fact.time));
    Object.assign(card.style, { left: `${x - width / 2}px`, top: `${y - height / 2}px`, width: `${width}px`, height: `${height}px` });
    return card;
  });
  if (innerWidth < NARROW && layout.width > innerWidth - 48) return stack(facts, links, layout);
  return html("div", "scroller", html("figure", "web", svg("svg", { width: layout.width, height: layout.height }, lines), cards));
}

/** A web that is wider than the screen starts at its first cause. */
function showRoots() {
  for (const scroller of document.querySelectorAll(".scroller")) {
    const cards = /** @type {HTMLElement[]} */ ([...scroller.querySelectorAll(".card")]);
    const [root] = cards.toSorted((one, other) => one.offsetTop - other.offsetTop);
    scroller.scrollLeft = root.offsetLeft + (root.offsetWidth - scroller.clientWidth) / 2;
  }
}

/** @param {Webs} found */
function drawWebs({ webs, more, next }) {
  const key = (/** @type {string} */ style, /** @type {string} */ label) =>
    html("li", "", svg("svg", { width: 28, height: 8 }, svg("g", { class: `edge ${style}` }, svg("path", { d: "M1 4H27", "stroke-width": 2 }))), t(label));
  return [
    html("div", "canvas", webs.map(drawWeb)),
    html("ul", "legend", key("causes", "stated cause"), key("causes guessed", "inferred cause"), key("correlates", "correlated, or told again")),
    more > 0 && next === null && html("p", "muted", t("Not shown: {}. Open a fact to see the graph around it.", counted(more, "more linked fact"))),
  ];
}

/** @param {Webs} found */
function graphView(found) {
  const link = (/** @type {string} */ label, /** @type {string | undefined} */ skip) => html("a", { class: "button", href: address({ view: "graph", skip }) }, t(label));
  const pages = html("div", "actions pages", state.query.skip && link("Newest", undefined), found.next !== null && link("Older", String(found.next)));
  return found.webs.length ? [...drawWebs(found), pages] : [nothing("No causal links yet", t("They appear when one thing is given as the reason for another."))];
}

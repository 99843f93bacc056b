// What is stored, what is wrong, and what review has spent.

/** @typedef {{ message: string, fix: string, advisory: boolean }} Problem */
/** @typedef {{ enabled: boolean, model: string | null, tokensToday: number, dailyTokens: number, days: { day: string, tokens: number }[] }} Spending */

/**
 * @typedef {object} Status
 * @property {number} messages
 * @property {number} facts
 * @property {number} links
 * @property {number} bytes
 * @property {number} backups
 * @property {string | null} lastCapture
 * @property {string} path
 * @property {string} model
 * @property {boolean} semantic
 * @property {Problem[]} problems
 * @property {Spending} review
 * @property {{ embed: number, extract: number, review: number, unreviewed: number }} backlog
 */

const DAYS_SHOWN = 30;
const DAY_MS = 86_400_000;

/** @param {Spending} spending */
function spendingCard({ enabled, model, tokensToday, dailyTokens, days }) {
  const highest = Math.max(1, ...days.map(({ tokens }) => tokens));
  const bars = Array.from({ length: DAYS_SHOWN }, (_, place) => {
    const day = new Date(Date.parse(state.today) - (DAYS_SHOWN - 1 - place) * DAY_MS).toISOString().slice(0, 10);
    const tokens = days.find((spent) => spent.day === day)?.tokens ?? 0;
    const bar = html("span", { class: tokens > 0 && "spent", title: `${day}: ${counted(tokens, "token")}` });
    bar.style.height = `${(100 * tokens) / highest}%`;
    return bar;
  });
  const reviewer = enabled ? (model ?? t("the host's model")) : t("review is off");
  return html(
    "div",
    "card",
    html("header", "", html("strong", "", t("{} of {} today", tokensToday.toLocaleString("en"), counted(dailyTokens, "token"))), html("span", "byline", reviewer)),
    html("progress", { value: tokensToday, max: dailyTokens, "aria-label": "Today's tokens" }),
    html("div", "bars", bars),
    html("p", "byline", t("{} in the last {} days", counted(days.reduce((sum, { tokens }) => sum + tokens, 0), "token"), DAYS_SHOWN)),
  );
}

/** @param {Status} status */
function healthView(status) {
  const { backlog, problems } = status;
  const figure = (/** @type {string} */ value, /** @type {string} */ label) => html("div", "card figure", html("strong", "", value), t(label));
  const problemCard = (/** @type {Problem} */ { message, fix, advisory }) =>
    html("div", "card", html("header", "", badge(advisory ? "advice" : "failing"), html("strong", "", message)), html("p", "muted", withCommands(fix)));
  const figures = [
    figure(status.messages.toLocaleString("en"), "messages"),
    figure(status.facts.toLocaleString("en"), "current facts"),
    figure(status.links.toLocaleString("en"), "links"),
    figure(`${(status.bytes / 1e6).toFixed(1)} MB`, "on disk"),
  ];
  const waiting = fieldList([
    ["To embed", counted(backlog.embed, "part")],
    ["To extract", counted(backlog.extract, "message")],
    ["To review", counted(backlog.review, "message")],
    ["To review if asked", counted(backlog.unreviewed, "message")],
  ]);
  const brain = fieldList([
    ["File", html("code", "", status.path)],
    ["Last capture", status.lastCapture ? dated(status.lastCapture, { dateStyle: "medium", timeStyle: "short" }) : t("never")],
    ["Embedder", status.model],
    ["Recall", t(status.semantic ? "by words and meaning" : "by words alone")],
    ["Backups", String(status.backups)],
  ]);
  return [
    html("div", "figures", figures),
    section("Problems", problems.length ? problems.map(problemCard) : html("div", "card", html("header", "", badge("well"), t("Nothing is off, blocked or behind.")))),
    section("Spending", spendingCard(status.review)),
    html("div", "columns", section("Backlog", waiting), section("Brain", brain)),
  ];
}

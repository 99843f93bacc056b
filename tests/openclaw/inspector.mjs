// Uses the inspector in Chromium as a person would. tests/tests/e2e/inspector.rs fills the memory and starts the servers.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import process from "node:process";

import { chromium } from "playwright-core";

/** @import { Frame, Page } from "playwright-core" */

const [ui, gateway, shots, markup, years] = process.argv.slice(2);
const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
page.setDefaultTimeout(90_000);

/** @type {string[]} */
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
page.on("console", (message) => /Content Security Policy|sandbox/.test(message.text()) && faults.push(message.text()));
page.on("request", (request) => [ui, gateway, years].some((own) => request.url().startsWith(own)) || faults.push(`loaded ${request.url()}`));

/** @param {string} name */
async function shoot(name) {
  for (const colorScheme of /** @type {const} */ (["dark", "light"])) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: `${shots}/${name}-${colorScheme}.png`, fullPage: true });
  }
}

/**
 * Does something that leads to another page, and waits for that.
 * @param {Page | Frame} where
 * @param {() => Promise<unknown>} step
 */
async function go(where, step) {
  await Promise.all([where.waitForNavigation(), step()]);
}

/**
 * @param {Page | Frame} where
 * @param {string} label
 */
function open(where, label) {
  return go(where, () => where.locator("nav a", { hasText: label }).click());
}

/**
 * @param {Page | Frame} where
 * @param {string} view
 * @param {string} words
 */
async function ask(where, view, words) {
  await open(where, view);
  await submit(where, words);
}

/**
 * @param {Page | Frame} where
 * @param {string} words
 */
async function submit(where, words) {
  await where.locator("[name=q]").fill(words);
  await where.locator("main").evaluate((main) => main.classList.add("old"));
  await where.locator("[name=q]").press("Enter");
  await where.locator("main:not(.old)").waitFor();
}

/**
 * @param {Page | Frame} where
 * @param {string} selector
 * @param {RegExp} pattern
 */
async function shows(where, selector, pattern) {
  assert.match(await where.locator(selector).first().innerText(), pattern);
}

/** @param {string} name */
function press(name) {
  return page.getByRole("button", { name, exact: true }).first().click();
}

/** @param {string} name */
function follow(name) {
  return go(page, () => page.getByRole("link", { name, exact: true }).first().click());
}

/**
 * Presses a button that makes a change, and waits for the page that confirms it.
 * @param {() => Promise<unknown>} step
 * @param {RegExp} confirmation
 */
async function changed(step, confirmation) {
  await page.locator("main").evaluate((main) => main.classList.add("old"));
  await step();
  await shows(page, "main:not(.old) .confirmation", confirmation);
}

async function known() {
  await page.goto(ui);
  await shows(page, "main", /telegram:4711[^]*Given in every turn[^]*metric units[^]*coeliac[^]*Agenda[^]*passport[^]*Greta[^]*Lately changed/);
  await page.locator("summary").click();
  await shows(page, "details pre", /^<causeway-standing>[^]*metric units/);
  await shoot("known");
  await follow("Greta");
  await shows(page, "main", /^Greta[^]*keeps hens/);
  await open(page, "Changes");
  await shows(page, "main", /Replaced[^]*by the built-in rules[^]*52[^]*In place of: My locker number is 47/);
  await shoot("changes");

  await page.goto(ui);
  await follow("中文");
  await shows(page, "main", /已知的内容[^]*每轮都提供给助手[^]*日程/);
  await shoot("known-chinese");
  await page.setViewportSize({ width: 390, height: 800 });
  for (const view of ["已知", "人物", "变化"]) {
    await open(page, view);
    assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 390);
    await shoot(`phone-${view}`);
  }
  await page.setViewportSize({ width: 1280, height: 800 });
}

async function searching() {
  await page.goto(ui);
  await ask(page, "Search", "metric units");
  await submit(page, "locker number");
  assert.doesNotMatch(page.url(), /locker|metric/);
  await page.goBack();
  await page.locator("main .card", { hasText: "metric units" }).first().waitFor();
  assert.equal(await page.locator("[name=q]").inputValue(), "metric units");

  await submit(page, "is greta keeping hens");
  await shows(page, "main .card", /^fact/);
  await submit(page, "renew my passport");
  await shows(page, "main .card", /^commitment/);
  await submit(page, "locker 47");
  assert.doesNotMatch(await page.locator("main").innerText(), /causal link/);
  await submit(page, "xqzt vvbnm");
  await shows(page, "main", /Nothing found/);

  await ask(page, "Prompt", `${"Lorem ipsum dolor sit amet. ".repeat(900)}\nWho keeps hens?`);
  await shows(page, "main", /Greta keeps hens[^]*<causeway-standing>/);

  await open(page, "Timeline");
  await go(page, () => page.locator(".words", { hasText: "That is bad news" }).click());
  await shows(page, "section:has-text('Where it is from')", /10:05[^]*said to your agent/);
  await follow("agent:main:chat");
  await shows(page, "main", /One conversation[^]*That is bad news[^]*We lost Tuesday/);
}

async function paging() {
  await page.goto(years);
  await open(page, "Timeline");
  await follow("Older");
  await shows(page, "main", /Pump 101/);
  await follow("Newer");
  await shows(page, "main", /Pump 441/);
  await page.locator("[name=until]").pressSequentially("03");
  await press("Go");
  await shows(page, "search [role=alert]", /not a whole date/);
  await page.goto(`${years}?view=timeline&until=1970-01-01`);
  await shows(page, "main", /Nothing was said up to that day/);

  await ask(page, "Search", "pump failed");
  await shows(page, "main h2", /The best 30 hits/);
  await open(page, "Causes");
  assert.doesNotMatch(await page.locator("main").innerText(), /Pump 101/);
  await follow("Older");
  await shows(page, "main", /Pump 101/);
}

async function reading() {
  await page.goto(ui);
  await open(page, "Timeline");
  await shows(page, "main", /13 March 2026[^]*我把健身卡退了[^]*1 March 2026/);
  assert.ok((await page.locator("main").innerText()).includes(markup));
  assert.equal(await page.locator("main img, main b").count(), 0);
  await shoot("timeline");

  await ask(page, "Search", "房租");
  await shows(page, "main .card", /房租[^]*same words/);
  await shoot("search");

  await ask(page, "Prompt", "Why did the launch slip?");
  await shows(page, "pre", /^<causeway-anchor>[^]*nightly backup/);
  await shoot("prompt");

  await open(page, "Causes");
  const top = async (/** @type {RegExp} */ text) => (await page.locator(".web .words", { hasText: text }).boundingBox())?.y ?? NaN;
  assert.ok((await top(/^We moved/)) < (await top(/^The nightly/)) && (await top(/^The nightly/)) < (await top(/^The launch/)));
  assert.ok((await top(/^房东/)) < (await top(/健身卡/)));
  assert.deepEqual(await page.locator(".web .card").evaluateAll((cards) => cards.filter((card) => card.scrollHeight > card.clientHeight)), []);
  await shoot("graph");
  await page.setViewportSize({ width: 390, height: 800 });
  await open(page, "Causes");
  const root = await page.locator(".web .words", { hasText: /^We moved/ }).boundingBox();
  assert.ok(root && root.x >= 0 && root.x + root.width <= 390);
  await shows(page, ".stacked", /Because: We moved/);
  await shoot("phone-graph");
  await page.setViewportSize({ width: 1280, height: 800 });

  await go(page, () => page.locator(".web .words", { hasText: /^We lost/ }).click());
  await shows(page, "mark", /^We lost Tuesday's invoices/);
  assert.equal(await page.locator("section", { hasText: /^Why/ }).locator("dt").count(), 13);
  await shoot("fact");

  await open(page, "Health");
  await shows(page, "main", /2,140 tokens in the last 30 days/);
  await shoot("health");

  await page.setViewportSize({ width: 390, height: 800 });
  await open(page, "Conflicts");
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 390);
  await shoot("phone");
  await page.setViewportSize({ width: 1280, height: 800 });
}

async function inSandbox() {
  await page.goto(gateway);
  const [frame] = page.mainFrame().childFrames();
  assert.equal(await frame.evaluate("origin"), "null");
  await page.evaluate(`frames[0].postMessage({ type: "openclaw:widget-theme", mode: "dark" }, "*")`);
  await frame.locator("html[style*=dark]").waitFor();
  await open(frame, "Conflicts");
  await shows(frame, ".elsewhere", /causeway ui[^]*\/memory conflicts/);
  await ask(frame, "Search", "metric units");
  await go(frame, () => frame.locator("main a.card").first().click());
  await shows(frame, ".elsewhere", /\/forget [mf]-/);
  assert.equal(await frame.locator("button").count(), 0);
  await shoot("tab");
  await open(frame, "Prompt");
  await frame.locator("[name=q]").fill("长".repeat(5000));
  await frame.locator("[name=q]").press("Enter");
  await shows(frame, "search [role=alert]", /too long for this tab/);
}

async function changing() {
  await page.goto(ui);
  await open(page, "Conflicts");
  await shoot("conflicts");
  await changed(() => press("Keep this one"), /Conflict settled/);
  await page.getByRole("button", { name: "Keep this one" }).first().dispatchEvent("click", { detail: 2 });
  assert.equal(await page.locator(".conflict").count(), 1);
  await changed(() => press("Undo"), /Taken back/);
  assert.equal(await page.locator(".conflict").count(), 2);
  await changed(() => page.getByRole("button", { name: "Keep this one" }).first().dblclick(), /Conflict settled/);

  await open(page, "Known");
  await changed(() => press("Done"), /Closed: Renew the passport/);
  await shows(page, "main", /Nothing is coming up/);
  await press("Add a fact");
  await page.locator("dialog textarea").fill("The boiler is serviced by Halvard.");
  await page.getByLabel("Weight").selectOption("3");
  await shoot("add");
  await changed(() => press("Save"), /Halvard/);
  await press("Edit");
  await page.getByLabel("Kind").selectOption("decision");
  await changed(() => press("Save"), /Kind or weight changed/);
  await shows(page, "main > header", /decision/);
  await open(page, "Known");
  await shows(page, "section:has-text('Given in every turn')", /Halvard/);

  await open(page, "People");
  await press("Merge");
  assert.ok(await page.locator("dialog button", { hasText: "Merge" }).isDisabled());
  await page.locator("dialog select").selectOption({ index: 0 });
  await changed(() => page.locator("dialog button", { hasText: "Merge" }).click(), /Saved/);
  await press("Rename");
  await page.locator("dialog input").fill("Margareta");
  await changed(() => press("Save"), /Saved/);
  await shows(page, ".rows", /^Margareta\s+2 facts · Greta · Mum/);
  await shoot("people");

  await open(page, "Timeline");
  await go(page, () => page.locator(".words", { hasText: /^my locker number is 52/ }).first().click());
  await press("Edit");
  await page.locator("dialog textarea").fill(" ");
  await press("Save");
  await shows(page, "dialog [role=alert]", /no text/);
  await page.locator("dialog textarea").fill("My locker number is 53.");
  await changed(() => press("Save"), /Replaced/);
  await shows(page, "section:has-text('History')", /47[^]*52[^]*53/);
  await changed(() => press("Pin"), /Pinned/);
  await shows(page, "main > header", /pinned/);

  await open(page, "Timeline");
  await go(page, () => page.locator(".words", { hasText: "my boat" }).first().click());
  await press("Forget");
  await shows(page, "dialog", /2 messages[^]*<\/script>/);
  await shoot("forget");
  const erasing = Promise.withResolvers();
  await page.route("**/?do=forget", (route) => erasing.promise.then(() => route.continue()));
  await press("Erase for good");
  await page.keyboard.press("Escape");
  assert.ok(await page.getByRole("button", { name: "Cancel" }).isDisabled());
  erasing.resolve(null);
  await shows(page, "main:has-text('Forgotten')", /Erased 2 messages[^]*transcripts/);
}

try {
  await known();
  await reading();
  await searching();
  await paging();
  await inSandbox();
  await changing();
  assert.deepEqual(faults, []);
} finally {
  await browser.close();
}

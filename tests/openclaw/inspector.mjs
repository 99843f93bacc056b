// Uses the inspector in Chromium as a person would. tests/tests/e2e/inspector.rs fills the memory and starts the servers.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import process from "node:process";

import { chromium } from "playwright-core";

/** @import { Frame, Page } from "playwright-core" */

const [ui, gateway, shots, markup] = process.argv.slice(2);
const executablePath = execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
page.setDefaultTimeout(90_000);

/** @type {string[]} */
const faults = [];
page.on("pageerror", (error) => faults.push(error.message));
page.on("console", (message) => /Content Security Policy|sandbox/.test(message.text()) && faults.push(message.text()));
page.on("request", (request) => [ui, gateway].some((own) => request.url().startsWith(own)) || faults.push(`loaded ${request.url()}`));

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
  await where.locator("[name=q]").fill(words);
  await go(where, () => where.locator("[name=q]").press("Enter"));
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

async function reading() {
  await page.goto(ui);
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
  await shoot("graph");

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
}

async function changing() {
  await page.goto(ui);
  await open(page, "Conflicts");
  await shoot("conflicts");
  await go(page, () => press("Keep this one"));
  await shows(page, "main", /No conflicts/);

  await open(page, "Timeline");
  await go(page, () => page.locator(".words", { hasText: /^my locker number is 52/ }).first().click());
  await press("Correct");
  await page.locator("dialog textarea").fill(" ");
  await press("Save");
  await shows(page, "dialog [role=alert]", /no text/);
  await page.locator("dialog textarea").fill("My locker number is 53.");
  await go(page, () => press("Save"));
  await shows(page, "section:has-text('History')", /47[^]*52[^]*53/);
  await go(page, () => press("Pin"));
  await shows(page, "main > header", /pinned/);

  await open(page, "Timeline");
  await go(page, () => page.locator(".words", { hasText: "my boat" }).first().click());
  await press("Forget");
  await shows(page, "dialog", /2 messages[^]*<\/script>/);
  await shoot("forget");
  await press("Erase for good");
  await shows(page, "main:has-text('Forgotten')", /Erased 2 messages[^]*transcripts/);
}

try {
  await reading();
  await inSandbox();
  await changing();
  assert.deepEqual(faults, []);
} finally {
  await browser.close();
}

// The web page around the examples: the gallery, the top bar, the messages and the source.

import assert from "node:assert/strict";
import { readdir, readFile } from "node:fs/promises";
import path from "node:path";

import { check, frames, home, LAPTOP, openExample, options, overrides, PHONE, picture } from "../browser.mjs";

/** @typedef {import("playwright-core").Page} Page */

const MODULE = "examples_bg.wasm";
const REPOSITORY = path.join(import.meta.dirname, "../..");

/** It is quick to draw, and its picture stands still until Space ends the turn. */
const EXAMPLE = "tactics";

/** Serves a stand-in for the module, for checks that do not need Bevy. @param {string} run The body of its `run`. */
function standIn(run = "") {
  overrides.set(MODULE, (response) => response.end());
  overrides.set("examples.js", (response) => {
    response.writeHead(200, { "Content-Type": "text/javascript" });
    response.end(`export default (options) => options.module_or_path; export function run() { ${run} }`);
  });
}

/** The page must not scroll sideways, and must have no small text. @param {Page} page */
async function assertReadable(page) {
  const { width, smallest } = await page.evaluate(() => {
    const shown = [...document.body.querySelectorAll("*")].filter((it) => it.checkVisibility() && it.textContent);
    const sizes = new Set(shown.map((it) => parseFloat(getComputedStyle(it).fontSize)));
    return { width: document.documentElement.scrollWidth, smallest: Math.min(...sizes) };
  });
  assert.equal(width, page.viewportSize().width);
  assert(smallest >= 13, `there is text of ${smallest} px`);
}

/** Waits for a message with no raw error in it, and a button to retry. @param {Page} page @param {RegExp} expected */
async function assertFailure(page, expected) {
  await page.getByRole("button", { name: "Try again" }).waitFor();
  const message = await page.getByRole("status").innerText();
  assert.match(message, expected);
  assert.doesNotMatch(message, /\d{3}|Error|fetch|wasm|WebAssembly|unreachable/);
  await assertReadable(page);
}

/** Presses "Try again", and waits until the example has started. @param {Page} page */
async function retry(page) {
  await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name: "Try again" }).click()]);
  await page.waitForSelector("#player:not([hidden]) #notice[hidden]", { state: "attached" });
}

/** @param {Page} page */
function listExamples(page) {
  return page.locator("[data-example]").evaluateAll((cards) => cards.map((it) => it.dataset.example));
}

/** @param {Page} page */
async function gallery(page) {
  const modules = await readFile(path.join(REPOSITORY, "web/src/lib.rs"), "utf8");
  const runnable = [...modules.matchAll(/"(\w+)" =>/g)].map((it) => it[1]);
  assert.deepEqual((await listExamples(page)).sort(), runnable.sort());
  assert.equal(await page.getByRole("alert").count(), 0);
  await assertReadable(page);
}

/** @param {Page} page */
async function wrongName(page) {
  await page.goto(`${home}?example=<b>${"maze".repeat(20)}`);
  assert.match(await page.getByRole("alert").innerText(), /no example called “<b>maze/);
  assert(await page.locator("[data-example=maze]").isVisible());
  await assertReadable(page);
}

/** @param {Page} page */
async function sources(page) {
  const scenery = await readdir(path.join(REPOSITORY, "examples/scenery"), { recursive: true });
  const shared = scenery.filter((file) => file.endsWith(".rs")).map((file) => `examples/scenery/${file}`);
  for (const example of await listExamples(page)) {
    await page.goto(home);
    await page.locator(`[data-example=${example}]`).getByText("Source").click();
    await page.waitForURL(`**/source/${example}.html`);
    const files = await page.locator("h2").allTextContents();
    assert.match(files[0], new RegExp(`^examples/${example}(/main)?\\.rs$`));
    assert.deepEqual(files.slice(-shared.length).sort(), shared.sort());
    const main = await readFile(path.join(REPOSITORY, files[0]), "utf8");
    assert.equal(await page.locator("pre").first().textContent(), main, "the site is older than the example");
    const colour = (selector) => page.locator(selector).first().evaluate((it) => getComputedStyle(it).color);
    assert.notEqual(await colour(".hljs-keyword"), await colour("pre"));
    await assertReadable(page);
  }

  // There and back again, by the top bar.
  standIn();
  await page.goto(`${home}source/fortress.html`);
  await page.getByRole("link", { name: "Play", exact: true }).click();
  await page.waitForURL(`${home}?example=fortress`);
  await page.click("#source");
  await page.waitForURL(`${home}source/fortress.html`);
}

async function checkDownloads() {
  const start = (await readFile(path.join(options.site, MODULE))).subarray(0, 1_000_000);
  const refuse = (response) => response.writeHead(503).end();
  const breakOff = (response) => {
    response.writeHead(200, { "Content-Length": 2 * start.length });
    response.write(start, () => setTimeout(() => response.destroy(), 300));
  };
  const faults = [
    ["module-refused", MODULE, refuse, /could not be downloaded/],
    ["module-broken-off", MODULE, breakOff, /could not be downloaded/],
    ["module-cut-short", MODULE, (response) => response.end(start), /download is damaged/],
    ["script-refused", "examples.js", refuse, /could not be downloaded/],
  ];
  for (const [name, file, answer, message] of faults) {
    const steps = async (page) => {
      overrides.set(file, answer);
      await page.click(`[data-example=${EXAMPLE}] h2`);
      await assertFailure(page, message);
      await picture(page, `${name}-message`);
      standIn();
      await retry(page);
    };
    await check(name, PHONE, steps, /Failed to|answered 503|WebAssembly|network error/);
  }
}

/** @param {Page} page */
async function panic(page) {
  standIn(`throw new WebAssembly.RuntimeError("unreachable");`);
  await page.click(`[data-example=${EXAMPLE}] h2`);
  await assertFailure(page, /has stopped because of an error/);
}

/** @param {Page} page */
async function noWebGl(page) {
  await page.addInitScript(() => (HTMLCanvasElement.prototype.getContext = () => null));
  await page.click(`[data-example=${EXAMPLE}] h2`);
  await assertFailure(page, /need WebGL2/);
}

/** Both fingers of a pinch must stay with the canvas, and the page must not zoom. @param {Page} page */
async function pinch(page) {
  standIn();
  // It has the longest title.
  await openExample(page, "rts");
  await assertReadable(page);
  assert(await page.locator("#player h1").evaluate((it) => it.scrollWidth <= it.clientWidth), "the title is cut");
  for (const link of await page.locator("#player nav a").all()) {
    assert((await link.boundingBox()).height >= 40, "a link is too small for a finger");
  }

  await page.locator("#game").evaluate((canvas) => {
    window.heard = [];
    for (const type of ["pointerdown", "pointerup", "pointercancel"]) {
      canvas.addEventListener(type, () => heard.push(type));
    }
  });
  const session = await page.context().newCDPSession(page);
  const touch = (type, offsets) =>
    session.send("Input.dispatchTouchEvent", { type, touchPoints: offsets.map((it, id) => ({ id, x: 195 + it, y: 350 + it })) });
  await touch("touchStart", [-20, 20]);
  for (let spread = 40; spread <= 140; spread += 20) {
    await touch("touchMove", [-spread, spread]);
  }
  await touch("touchEnd", []);
  await frames(page, 3);
  assert.deepEqual(await page.evaluate(() => heard), ["pointerdown", "pointerdown", "pointerup", "pointerup"]);
  assert.deepEqual(await page.evaluate(() => [visualViewport.scale, scrollY]), [1, 0]);
}

/** @param {Page} page */
async function keys(page) {
  const box = await openExample(page, EXAMPLE);
  const scene = async () => {
    await frames(page, 5);
    return page.screenshot({ clip: box });
  };
  await page.click("#player h1");
  const before = await scene();

  await page.evaluate(() => addEventListener("keydown", (event) => (window.lastKey = event), { capture: true }));
  for (const shortcut of ["Control+KeyH", "Control+Space"]) {
    await page.keyboard.press(shortcut);
    assert(await page.evaluate(() => !lastKey.defaultPrevented), `${shortcut} was kept from the browser`);
  }
  assert(before.equals(await scene()), "the example acted on a shortcut");
  await page.keyboard.press("Space");
  assert(!before.equals(await scene()), "after a click on the top bar, the example did not hear a key");

  const visited = [];
  for (const key of ["Shift+Tab", "Shift+Tab", "Tab", "Tab"]) {
    await page.keyboard.press(key);
    visited.push(await page.evaluate(() => document.activeElement.textContent || document.activeElement.id));
  }
  assert.deepEqual(visited, ["Source", "All examples", "Source", "game"]);
}

/** @param {Page} page */
async function lostContext(page) {
  await openExample(page, EXAMPLE);
  await page.locator("#game").evaluate((it) => it.getContext("webgl2").getExtension("WEBGL_lose_context").loseContext());
  // Any errors that follow from the loss must not replace the message.
  await frames(page, 10);
  await assertFailure(page, /stopped this page's graphics/);
  await picture(page, "lost-context-message");
  await retry(page);
  await frames(page, 20);
  assert(await page.locator("#notice").isHidden());
  assert(await page.locator("#game").evaluate((it) => !it.getContext("webgl2").isContextLost()));
}

export async function checkPage() {
  for (const [name, device] of Object.entries({ laptop: LAPTOP, phone: PHONE })) {
    await check(`gallery-${name}`, device, gallery);
    await check(`source-${name}`, device, sources);
  }
  await check("wrong-name", PHONE, wrongName);
  await checkDownloads();
  await check("panic", LAPTOP, panic, /unreachable/);
  await check("no-webgl2", LAPTOP, noWebGl);
  await check("pinch", PHONE, pinch);
  await check("keys", LAPTOP, keys);
  // Bevy reports the loss in words that depend on the call that it was making.
  await check("lost-context", PHONE, lostContext, /./);
}

// Plays the built site in headless Chromium: `node web/drive.mjs [--pictures FOLDER] [EXAMPLE]...`
// Each example must answer its input with no panic and no error in the console.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import path from "node:path";
import { parseArgs } from "node:util";

import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

/** The site must work from any path. */
const BASE = "/some/where/";
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
const DESKTOP = { viewport: { width: 1280, height: 760 } };
const PHONE = { viewport: { width: 390, height: 780 }, hasTouch: true };

/** In milliseconds. With no GPU, a frame can take seconds. */
const PATIENCE = 240_000;

/**
 * What a player does in each example: a key, or a button and a place as shares of the canvas.
 * @type {Record<string, (string | ["left" | "right", number, number])[]>}
 */
const INPUTS = {
  maze: [["left", 0.6, 0.5]],
  lab: [["left", 0.42, 0.5], "KeyN"],
  tactics: [["left", 0.54, 0.5], ["left", 0.5, 0.435]],
  tower_defense: [["left", 0.6, 0.3]],
  crowd: [["right", 0.6, 0.5]],
  rts: [["right", 0.33, 0.5]],
  dungeon: [["left", 0.3, 0.2]],
  fortress: ["KeyS", ["left", 0.5, 0.62]],
  platformer: ["KeyJ", ["left", 0.6, 0.7]],
  endless: [["left", 0.64, 0.5]],
};

/** It has solvers and no agents, so its picture must change instead. */
const HAS_NO_AGENTS = "lab";

const { values, positionals } = parseArgs({ options: { pictures: { type: "string" } }, allowPositionals: true });
const site = path.join(import.meta.dirname, "site");
const server = createServer(async (request, response) => {
  const file = new URL(request.url, "http://localhost").pathname.replace(BASE, "") || "index.html";
  const body = file.startsWith("/") ? null : await readFile(path.join(site, file)).catch(() => null);
  response.writeHead(body ? 200 : 404, { "Content-Type": TYPES[path.extname(file)] ?? "application/octet-stream" });
  response.end(body);
});
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
const home = `http://127.0.0.1:${server.address().port}${BASE}`;

const onPath = process.env.PATH.split(path.delimiter).flatMap((folder) =>
  ["chromium", "chromium-browser", "google-chrome"].map((name) => path.join(folder, name)),
);
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? onPath.find(existsSync),
  args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-background-networking"],
});

/**
 * Runs `steps` on the gallery, and fails as soon as the page reports an error.
 * @param {string} name
 * @param {import("playwright-core").BrowserContextOptions} device
 * @param {(page: Page) => Promise<void>} steps
 */
async function check(name, device, steps) {
  const page = await browser.newPage(device);
  page.setDefaultTimeout(PATIENCE);
  const fault = new Promise((_, reject) => {
    page.on("pageerror", reject);
    // Bevy logs its own errors as styled text.
    page.on("console", (it) => (it.type() === "error" || it.text().includes("%cERROR")) && reject(new Error(it.text())));
  });
  await Promise.race([fault, page.goto(home).then(() => steps(page))]);
  if (values.pictures) {
    await page.screenshot({ path: path.join(values.pictures, `${name}.png`), fullPage: true });
  }
  await page.close();
  console.log(`${name}: ok`);
}

/** @param {Page} page @param {number} count */
function frames(page, count) {
  return page.evaluate(async (count) => {
    for (let frame = 0; frame < count; frame++) {
      await new Promise(requestAnimationFrame);
    }
  }, count);
}

/** @param {Page} page @param {string} example @param {boolean} byTouch */
async function play(page, example, byTouch) {
  assert(example in INPUTS, `there is no example called ${example}`);
  await page.click(`[data-example=${example}] h2`);
  await page.waitForSelector("#player:not([hidden]) #notice[hidden]", { state: "attached" });
  await frames(page, 20);
  const box = await page.locator("#game").boundingBox();
  assert.deepEqual([box.width, Math.round(box.y + box.height)], Object.values(page.viewportSize()));
  assert((await page.request.get(await page.locator("#source").evaluate((it) => it.href))).ok());

  const before = await page.screenshot();
  for (const input of INPUTS[example]) {
    if (typeof input === "string") {
      await page.keyboard.press(input);
    } else {
      const [button, x, y] = [input[0], box.x + input[1] * box.width, box.y + input[2] * box.height];
      await (byTouch ? page.touchscreen.tap(x, y) : page.mouse.click(x, y, { button }));
    }
    await (example === "tactics" && input === INPUTS[example].at(-1) ? null : frames(page, 3));
  }
  if (example !== HAS_NO_AGENTS) {
    await page.waitForEvent("console", (it) => it.text().includes("arrived at"));
  }
  assert(!before.equals(await page.screenshot()), "the picture has not changed");
}

try {
  for (const [name, device] of Object.entries({ desktop: DESKTOP, phone: PHONE })) {
    await check(`gallery-${name}`, device, async (page) => {
      assert.equal(await page.locator("[data-example]").count(), Object.keys(INPUTS).length);
      assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    });
  }
  await check("no-webgl2", DESKTOP, async (page) => {
    await page.addInitScript(() => (HTMLCanvasElement.prototype.getContext = () => null));
    await page.click("[data-example=maze] h2");
    await page.getByText("need WebGL2").waitFor();
  });
  const examples = positionals.length > 0 ? positionals : Object.keys(INPUTS);
  for (const example of examples) {
    await check(example, DESKTOP, (page) => play(page, example, false));
  }
  if (examples.includes("maze")) {
    await check("maze-phone", PHONE, (page) => play(page, "maze", true));
  }
} finally {
  await browser.close();
  server.close();
}

// What the checks share: the command line, a server for the built site, and headless Chromium.

import { existsSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { createServer } from "node:http";
import path from "node:path";
import { parseArgs } from "node:util";

import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

export const LAPTOP = { viewport: { width: 1366, height: 650 } };
export const PHONE = { viewport: { width: 390, height: 664 }, hasTouch: true, isMobile: true };

/** The site must work from any path. */
const BASE = "/some/where/";
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };

/** In milliseconds. With no GPU, a frame can take seconds. */
const PATIENCE = 240_000;

export const { values: options, positionals: namedExamples } = parseArgs({
  options: {
    pictures: { type: "string" },
    site: { type: "string", default: path.join(import.meta.dirname, "site") },
    only: { type: "string" },
  },
  allowPositionals: true,
});

/**
 * Files that a check answers itself, by their path in the site. It is emptied after each check.
 * @type {Map<string, (response: import("node:http").ServerResponse) => void>}
 */
export const overrides = new Map();

const server = createServer(async (request, response) => {
  const file = new URL(request.url, "http://localhost").pathname.replace(BASE, "") || "index.html";
  if (overrides.has(file)) {
    return overrides.get(file)(response);
  }
  const body = file.startsWith("/") ? null : await readFile(path.join(options.site, file)).catch(() => null);
  response.writeHead(body ? 200 : 404, { "Content-Type": TYPES[path.extname(file)] ?? "application/octet-stream" });
  response.end(body);
});
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
export const home = `http://127.0.0.1:${server.address().port}${BASE}`;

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
 * @param {RegExp} [expectedErrors] The errors that the check causes on purpose.
 */
export async function check(name, device, steps, expectedErrors) {
  const page = await browser.newPage(device);
  page.setDefaultTimeout(PATIENCE);
  const fault = new Promise((_, reject) => {
    const report = (error) => expectedErrors?.test(error.message) || reject(error);
    page.on("pageerror", report);
    // Bevy logs its own errors as styled text.
    page.on("console", (it) => (it.type() === "error" || it.text().includes("%cERROR")) && report(new Error(it.text())));
  });
  await Promise.race([fault, page.goto(home).then(() => steps(page))]);
  await picture(page, name);
  await page.close();
  overrides.clear();
  console.log(`${name}: ok`);
}

/** Saves what the visitor sees, if `--pictures` names a folder. @param {Page} page @param {string} name */
export async function picture(page, name) {
  if (options.pictures) {
    await mkdir(options.pictures, { recursive: true });
    await page.screenshot({ path: path.join(options.pictures, `${name}.png`) });
  }
}

/** @param {Page} page @param {number} count */
export function frames(page, count) {
  return page.evaluate(async (count) => {
    for (let frame = 0; frame < count; frame++) {
      await new Promise(requestAnimationFrame);
    }
  }, count);
}

/**
 * Opens an example from the gallery, and waits until it runs.
 * @param {Page} page
 * @param {string} example
 * @returns The canvas's place and size on the page.
 */
export async function openExample(page, example) {
  await page.click(`[data-example=${example}] h2`);
  await page.waitForSelector("#player:not([hidden]) #notice[hidden]", { state: "attached" });
  await frames(page, 20);
  return page.locator("#game").boundingBox();
}

export async function close() {
  await browser.close();
  server.close();
}

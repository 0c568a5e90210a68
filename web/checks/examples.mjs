// Each example must answer its input with no panic and no error in the console.

import assert from "node:assert/strict";

import { check, frames, LAPTOP, openExample, PHONE } from "../browser.mjs";

/** @typedef {import("playwright-core").Page} Page */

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

/** @param {Page} page @param {string} example @param {boolean} byTouch */
async function play(page, example, byTouch) {
  assert(example in INPUTS, `there is no example called ${example}`);
  const box = await openExample(page, example);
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

/** @param {string[]} named The examples to play. If it is empty, all are played. */
export async function checkExamples(named) {
  const examples = named.length > 0 ? named : Object.keys(INPUTS);
  for (const example of examples) {
    await check(example, LAPTOP, (page) => play(page, example, false));
  }
  if (examples.includes("maze")) {
    await check("maze-phone", PHONE, (page) => play(page, "maze", true));
  }
}

// A visitor who plays an example by mouse and keys, or by touch, and reads what it shows.

import assert from "node:assert/strict";

import { frames, openExample } from "../browser.mjs";

/**
 * Places are in the canvas's pixels. `examples/scenery/report.rs` writes the report.
 * @typedef {[number, number]} Point
 * @typedef {[Point, Point]} Box
 * @typedef {object} Report
 * @property {Box} stage
 * @property {number} scale World units for each pixel.
 * @property {number} seconds The game's own time.
 * @property {[label: string, isLit: boolean, Box][]} buttons
 * @property {[text: string, fontSize: string, Box][]} texts
 * @property {Record<string, string>} facts
 * @property {[text: string, Point][]} captions
 * @property {[status: string, Point][]} agents
 * @property {[tile: Point, isOpen: boolean, Point][]} tiles
 */

/** In milliseconds. With no GPU, the game's time passes much more slowly than the clock's. */
const PATIENCE = 180_000;

/** @param {Box} box @returns {Point} */
export const middle = ([min, max]) => [(min[0] + max[0]) / 2, (min[1] + max[1]) / 2];

/** @param {Box} box @param {Point} point */
export const contains = ([min, max], [x, y]) => x >= min[0] && x <= max[0] && y >= min[1] && y <= max[1];

/** @param {Point} a @param {Point} b */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export class Player {
  /** @param {import("playwright-core").Page} page @param {string} example @param {boolean} byTouch */
  static async open(page, example, byTouch) {
    const canvas = await openExample(page, example);
    const session = await page.context().newCDPSession(page);
    const player = Object.assign(new Player(), { page, byTouch, canvas, session });
    await player.until("the buttons are laid out", (it) => it.buttons.some(([, , [min, max]]) => max[0] > min[0]));
    return player;
  }

  /** @returns {Promise<Report>} What is on the screen once all the input so far has been handled. */
  async look() {
    const [message] = await Promise.all([
      this.page.waitForEvent("console", (it) => it.text().includes("report {")),
      this.page.keyboard.press("F8"),
    ]);
    const report = JSON.parse(message.text().match(/report (\{.*\})/s)[1]);
    return (this.seen = { ...report, facts: Object.fromEntries(report.facts) });
  }

  /** @param {string} outcome @param {(report: Report) => unknown} hasHappened */
  async until(outcome, hasHappened) {
    const deadline = Date.now() + PATIENCE;
    while (!hasHappened(await this.look())) {
      assert(Date.now() < deadline, `expected: ${outcome}. The panel says ${JSON.stringify(this.seen.facts)}`);
      await frames(this.page, 2);
    }
    return this.seen;
  }

  /** Lets the game's own time pass. @param {number} seconds */
  async wait(seconds) {
    const end = (await this.look()).seconds + seconds;
    return this.until(`${seconds} seconds pass`, (it) => it.seconds >= end);
  }

  /** @param {string} name The start of a label. */
  button(name) {
    const found = this.seen.buttons.find(([label]) => label.split(":")[0] === name);
    assert(found, `there is no button called ${name}`);
    return { label: found[0], isLit: found[1], at: middle(found[2]) };
  }

  /** @param {number} x @param {number} y */
  tile(x, y) {
    const [, isOpen, at] = this.seen.tiles.find(([tile]) => tile[0] === x && tile[1] === y);
    return { isOpen, at };
  }

  /** @param {string} name */
  press(name) {
    return this.click(this.button(name).at);
  }

  /** Uses a control's key, or on a phone its button. @param {string} name @param {string} key */
  type(name, key) {
    return this.byTouch ? this.press(name) : this.page.keyboard.press(key);
  }

  /** @param {Point} point */
  click(point) {
    return this.drag([point]);
  }

  /** @param {Point[]} points The only places that the pointer is seen at, as in a very quick drag. */
  async drag([first, ...rest], { button = "left", whileDown = async () => {} } = {}) {
    const { mouse } = this.page;
    if (this.byTouch) {
      await this.touch("touchStart", [first]);
    } else {
      await mouse.move(...this.onPage(first));
      await mouse.down({ button });
    }
    for (const point of rest) {
      await (this.byTouch ? this.touch("touchMove", [point]) : mouse.move(...this.onPage(point)));
    }
    await whileDown();
    await (this.byTouch ? this.touch("touchEnd", []) : mouse.up({ button }));
  }

  /** Moves two fingers. @param {[Point, Point]} from @param {[Point, Point]} to */
  async pinch(from, to) {
    await this.touch("touchStart", [from[0]]);
    await this.touch("touchStart", from);
    await this.touch("touchMove", to);
    await this.touch("touchEnd", []);
  }

  /** @param {string} type @param {Point[]} points */
  touch(type, points) {
    const touchPoints = points.map((it) => this.onPage(it)).map(([x, y], id) => ({ x, y, id }));
    return this.session.send("Input.dispatchTouchEvent", { type, touchPoints });
  }

  /** @param {Point} point */
  onPage([x, y]) {
    return [this.canvas.x + x, this.canvas.y + y];
  }
}

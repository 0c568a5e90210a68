// Each example is played on a laptop by mouse and keys, and on a phone by touch. Its input must have the right outcome.

import assert from "node:assert/strict";

import { check, LAPTOP, PHONE, picture } from "../browser.mjs";
import { contains, distance, middle, Player } from "./player.mjs";

/** @typedef {import("./player.mjs").Point} Point */

/** In pixels. */
const SMALLEST_TEXT = 12;
const FINGER = 44;

/** The panel must be readable, with all its parts in the canvas and off the map. @param {Player} player */
async function checkPanel(player) {
  const { buttons, texts, stage } = await player.look();
  const canvas = [[-1, -1], [player.canvas.width + 1, player.canvas.height + 1]];
  for (const [text, , box] of [...buttons, ...texts].filter(([text]) => text)) {
    assert(box.every((corner) => contains(canvas, corner)), `"${text}" is cut off`);
    assert(!contains(stage, middle(box)), `"${text}" is over the map`);
  }
  for (const [text, fontSize] of texts) {
    assert(Number(fontSize.match(/[\d.]+/)) >= SMALLEST_TEXT, `"${text}" is too small`);
    assert(!(player.byTouch && /^(\w|Space)$|right button|wheel|click|shift/i.test(text)), `a phone has no "${text}"`);
  }
  for (const [label, , [min, max]] of player.byTouch ? buttons : []) {
    assert(Math.min(max[0] - min[0], max[1] - min[1]) >= FINGER - 0.5, `"${label}" is too small for a finger`);
  }
  assert(stage[1][1] - stage[0][1] >= 0.45 * player.canvas.height, "the panel leaves the map too little room");
}

/** However far it is zoomed or panned, the map must stay in view, and one button must bring it back. @param {Player} player */
async function checkView(player) {
  const { scale, stage, tiles } = await player.look();
  const [x, y] = middle(stage);
  const isInView = (report) => report.tiles.some(([, , at]) => contains(stage, at));
  for (const notches of [-12, 24]) {
    if (player.byTouch) {
      const gaps = notches < 0 ? [20, 150] : [150, 6];
      const fingers = gaps.map((gap) => [[x - gap, y], [x + gap, y]]);
      await player.pinch(...fingers);
      await player.pinch(...fingers);
    } else {
      await player.page.mouse.move(...player.onPage([stage[0][0] + 5, 5]));
      await player.page.mouse.wheel(0, 100 * notches);
    }
    await player.look();
    const zoom = scale / (await player.look()).scale;
    assert(notches < 0 ? zoom > 1.5 : zoom > 0.5 && zoom < 1, `the zoom is ${zoom}`);
    assert(isInView(player.seen), "the map has vanished");
  }
  if (player.byTouch) {
    const before = player.seen.tiles[0][2];
    await player.pinch([[x - 60, y], [x + 60, y]], [[x - 60, y + 40], [x + 60, y + 40]]);
    await player.until("two fingers pan", (it) => distance(it.tiles[0][2], before) > 20);
  }
  await player.press("reset view");
  await player.until("the view is reset", (it) => distance(it.tiles[0][2], tiles[0][2]) < 1);
  assert.deepEqual(player.seen.tiles.map((it) => it[1]), tiles.map((it) => it[1]), "a pinch or a button has changed the map");
}

/** Whether closed tiles that share sides join two tiles, within the box round those. @param {Player} player @param {Point} from @param {Point} to */
function isSolid(player, from, to) {
  const box = [Math.min, Math.max].map((pick) => [pick(from[0], to[0]), pick(from[1], to[1])]);
  const wall = new Set(player.seen.tiles.filter(([tile, isOpen]) => !isOpen && contains(box, tile)).map(([tile]) => `${tile}`));
  const reaches = ([x, y]) =>
    wall.delete(`${[x, y]}`) && (`${[x, y]}` === `${to}` || [[x + 1, y], [x - 1, y], [x, y + 1], [x, y - 1]].some(reaches));
  return reaches(from);
}

/** Draws a wall with one jump of the pointer. @param {Player} player @param {Point} from @param {Point} to */
async function drawWall(player, from, to) {
  await player.drag([player.tile(...from).at, player.tile(...to).at]);
  await player.until(`a solid wall from ${from} to ${to}`, () => isSolid(player, from, to));
}

/** Uses the right button, or on a phone chooses the tool. @param {Player} player @param {string} tool @param {Point[]} tiles */
async function useSecondTool(player, tool, tiles) {
  if (player.byTouch) {
    await player.press(tool);
  }
  await player.drag(tiles.map((it) => player.tile(...it).at), { button: "right" });
}

/** @param {import("./player.mjs").Report} report @param {string} status */
const count = (report, status) => report.agents.filter((it) => it[0].startsWith(status)).length;

/** @type {Record<string, (player: Player) => Promise<void>>} */
const GAMES = {
  async maze(player) {
    for (let times = 0; times < 3; times++) {
      await player.type("layout", "KeyL");
    }
    await player.until("the fourth layout", () => player.button("layout").label.includes("8 ways"));
    await player.wait(0.5);
    await player.press("wall");
    await checkView(player);
    await drawWall(player, [3, 2], [14, 11]);
    await player.press("steer");
    const open = player.seen.tiles.filter((it) => it[1]);
    const goal = open[open.length >> 1][2];
    const isThere = (it) => it.agents.some(([status, at]) => status === "Arrived" && distance(at, goal) < 2);
    await player.drag([[goal[0] - 30, goal[1]], goal], { whileDown: () => player.until("an NPC comes when called", isThere) });
  },

  async lab(player) {
    const captions = () => player.seen.captions.map((it) => it[0]);
    await player.type("pause", "Space");
    await player.type("new maze", "KeyN");
    await player.until("the carving starts", () => captions().every((it) => it.includes("carving")));
    await player.click(player.tile(5, 5).at);
    await player.wait(0.3);
    assert(captions().every((it) => it.includes("carving")), "a click has ended the carving");
    for (const modifier of player.byTouch ? [] : ["Control", "Alt", "Meta"]) {
      await player.page.keyboard.press(`${modifier}+KeyH`);
      await player.look();
      assert(!player.button("hexes").isLit, `it has acted on ${modifier}+H`);
    }
    while (!player.button("left").label.includes("flood")) {
      await player.type("left", "Digit1");
      await player.look();
    }
    await player.type("finish", "KeyF");
    await player.type("finish", "KeyF");
    await player.until("both solvers have an outcome", () => /flooded/.test(captions()) && /route \d+/.test(captions()));
    const areInView = (it) => it.captions.every(([, [x, y]]) => contains(it.stage, [x, y]) && y >= 44);
    assert(areInView(player.seen), "a solver's counts are out of view");
    if (!player.byTouch) {
      await picture(player.page, "lab-race");
      await player.page.setViewportSize({ width: 1920, height: 945 });
      await player.until("the counts are in view in a large window", (it) => it.stage[1][0] === 1920 && areInView(it));
    }
  },

  async tactics(player) {
    await player.until("the units are deployed", (it) => it.agents.length === 6);
    await player.click(player.tile(5, 4).at);
    await player.look();
    await player.click(player.tile(4, 4).at);
    await player.until("the soldier moves", (it) => it.agents.some(([, at]) => distance(at, player.tile(4, 4).at) < 1));
    await player.type("end turn", "Space");
    await player.until("red is to move", (it) => it.facts["to move"] === "red");
  },

  async tower_defense(player) {
    const { facts } = await player.until("there is a route", (it) => it.facts.route > 0);
    await drawWall(player, [7, 1], [11, 13]);
    await player.drag([player.tile(15, 0).at, player.tile(15, 16).at]);
    await player.until("the route is longer", (it) => it.facts.route > Number(facts.route) && !player.tile(15, 15).isOpen);
    assert((await player.wait(1)).facts.route > 0, "the towers have sealed the route");
    await useSecondTool(player, "clear", [[15, 0], [15, 16]]);
    await player.until("the towers are gone", () => player.tile(15, 0).isOpen && player.tile(15, 8).isOpen);
  },

  async crowd(player) {
    await player.until("agents arrive", (it) => it.facts.agents === "2000" && it.facts.arrivals > 0);
    await drawWall(player, [35, 20], [60, 43]);
    const room = [[64, 48], [80, 48], [80, 64], [64, 64], [64, 48]];
    await player.drag(room.map((it) => player.tile(...it).at));
    await player.until("agents are shut in", (it) => count(it, "Failed") >= 10);
    await picture(player.page, `crowd-shut-in${player.byTouch ? "-phone" : ""}`);
    await useSecondTool(player, "clear", [[64, 48], [80, 48]]);
    await player.until("the room is open", () => player.tile(72, 48).isOpen);
  },

  async rts(player) {
    await player.until("the armies stand ready", (it) => it.facts["your army"] > 0);
    await useSecondTool(player, "go, attack", [[5, 30]]);
    const near = (it) => it.agents.filter(([, at]) => distance(at, player.tile(5, 30).at) < (4 * 48) / it.scale);
    await player.until("the army obeys", (it) => near(it).length >= 10);
    await player.type("wall", "KeyW");
    await drawWall(player, [23, 2], [33, 9]);
  },

  async dungeon(player) {
    await player.until("the hero explores", (it) => it.facts.turn > 1);
    await player.type("explore", "KeyX");
    const stopped = Number((await player.wait(1)).facts.turn);
    assert.equal(Number((await player.wait(1)).facts.turn), stopped, "it goes on exploring");
    for (let taps = 0; taps < 5; taps++) {
      await player.type("wait", "Space");
    }
    await player.until("five turns pass", (it) => it.facts.turn >= stopped + 5);
    assert.equal(Number((await player.wait(1)).facts.turn), stopped + 5);
    await player.type("explore", "KeyX");
    await player.until("it explores again", (it) => it.facts.turn > stopped + 7 && player.button("explore").isLit);
  },

  async fortress(player) {
    await player.type("floor down", "KeyS");
    const { facts } = await player.until("a lower floor is shown", (it) => it.facts.depth > 0 && !player.button("follow").isLit);
    // The 96 outermost tiles are rock that is not marked yet. The dwarves dig other marks away meanwhile.
    await player.drag([[0, 0], [28, 0], [28, 20], [0, 20], [0, 0]].map((it) => player.tile(...it).at));
    await player.until("the whole edge is marked", (it) => it.facts.marked >= Number(facts.marked) + 60);
  },

  async platformer(player) {
    await useSecondTool(player, "build", [[8, 21], [16, 24]]);
    await player.until("a solid line of bricks", () => isSolid(player, [8, 21], [16, 24]));
    await player.until("the autopilot takes a gem", (it) => it.facts.gems > 0);
    await player.type("jump", "Space");
    const { agents } = await player.until("the player takes over", (it) => count(it, "Idle") === 1);
    assert(!player.button("autopilot").isLit);
    const x = (agents) => agents.find(([status]) => status === "Idle")[1][0];
    const whileDown = () => player.until("the player runs", (it) => Math.abs(x(it.agents) - x(agents)) > 3);
    await player.drag([player.button("left").at], { whileDown });
  },

  async endless(player) {
    const tile = (it) => JSON.parse(it.facts.tile);
    const { stage } = await player.until("the player crosses two chunks", (it) => tile(it)[0] < -32);
    await player.click(middle(stage));
    const isNear = (it) => it.agents.every(([, at]) => distance(at, middle(stage)) < (8 * 48) / it.scale);
    await player.until("all the followers gather round", (it) => it.agents.length === 15 && isNear(it) && count(it, "Moving") === 0);
  },
};

/** @param {string[]} named The examples to play. If it is empty, all are played. */
export async function checkExamples(named) {
  for (const example of named.length > 0 ? named : Object.keys(GAMES)) {
    assert(example in GAMES, `there is no example called ${example}`);
    for (const [name, device] of [[example, LAPTOP], [`${example}-phone`, PHONE]]) {
      await check(name, device, async (page) => {
        const player = await Player.open(page, example, device === PHONE);
        await checkPanel(player);
        await GAMES[example](player);
      });
    }
  }
}

// The web page around the examples.

import assert from "node:assert/strict";

import { check, LAPTOP, PHONE } from "../browser.mjs";

export async function checkPage() {
  for (const [name, device] of Object.entries({ laptop: LAPTOP, phone: PHONE })) {
    await check(`gallery-${name}`, device, async (page) => {
      assert.equal(await page.locator("[data-example]").count(), 10);
      assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
    });
  }
  await check("no-webgl2", LAPTOP, async (page) => {
    await page.addInitScript(() => (HTMLCanvasElement.prototype.getContext = () => null));
    await page.click("[data-example=maze] h2");
    await page.getByText("need WebGL2").waitFor();
  });
}

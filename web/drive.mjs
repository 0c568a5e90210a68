// Plays the built site in headless Chromium: `node web/drive.mjs [OPTION]... [EXAMPLE]...`
//
//   --pictures FOLDER       save a picture of each check
//   --site FOLDER           play this folder instead of web/site
//   --only page|examples    run only the checks in that file of web/checks

import assert from "node:assert/strict";

import { close, namedExamples, options } from "./browser.mjs";
import { checkExamples } from "./checks/examples.mjs";
import { checkPage } from "./checks/page.mjs";

try {
  assert([undefined, "page", "examples"].includes(options.only), "--only takes `page` or `examples`");
  if (options.only !== "examples") {
    await checkPage();
  }
  if (options.only !== "page") {
    await checkExamples(namedExamples);
  }
} finally {
  await close();
}

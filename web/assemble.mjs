// Puts the web pages beside the compiled module: `node web/assemble.mjs [FOLDER]`, where the default is web/site.
// `web/build` runs this last. Run it alone after a change to web/page.

import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import path from "node:path";

import highlighter from "highlight.js";

const site = path.resolve(process.argv[2] ?? path.join(import.meta.dirname, "site"));
process.chdir(path.join(import.meta.dirname, ".."));

/** The Rust files in a folder, with its root module first. @param {string} folder @param {string} root */
function rustFiles(folder, root) {
  const others = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".rs") && file !== root);
  return [root, ...others.sort()].map((file) => path.posix.join(folder, file));
}

/**
 * Highlights code, with one element for each line, so that a wrapped line can keep its indentation.
 * @param {string} code
 */
function highlight(code) {
  // A string or a comment can span lines. Its tag is closed at the end of each line, and opened again on the next.
  const open = [];
  const lines = highlighter.highlight(code.trimEnd(), { language: "rust" }).value.split("\n");
  const elements = lines.map((line) => {
    const reopened = open.join("");
    for (const [tag] of line.matchAll(/<\/?span[^>]*>/g)) {
      if (tag === "</span>") {
        open.pop();
      } else {
        open.push(tag);
      }
    }
    const indent = line.match(/^ */)[0].length;
    return `<span class="line" style="--indent:${indent}">${reopened}${line}${"</span>".repeat(open.length)}\n</span>`;
  });
  return elements.join("");
}

/** Replaces each `{{name}}` in a file of web/page. @param {string} file @param {Record<string, unknown>} values */
function fill(file, values) {
  return readFileSync(`web/page/${file}`, "utf8").replace(/{{(\w+)}}/g, (_, name) => values[name]);
}

/** @param {string} example @param {string} title @param {string} main The path of the example's main file. */
function sourcePage(example, title, main) {
  const own = main.endsWith("/main.rs") ? rustFiles(path.dirname(main), "main.rs") : [main];
  const shared = rustFiles("examples/scenery", "mod.rs");
  const id = (file) => file.replace("examples/", "");
  const links = (files) => files.map((file) => `<a href="#${id(file)}">${path.basename(file)}</a>`).join(" ");
  const section = (file) =>
    `<section id="${id(file)}"><h2>${file}</h2><pre><code>${highlight(readFileSync(file, "utf8"))}</code></pre></section>`;
  const files = [...own, ...shared].map(section).join("\n");
  return fill("source.html", { example, title, own: links(own), shared: links(shared), files });
}

// A server that compresses gives no length that a progress bar could use.
const gallery = fill("index.html", { moduleBytes: statSync(path.join(site, "examples_bg.wasm")).size });
writeFileSync(path.join(site, "index.html"), gallery);
for (const file of ["play.js", "style.css"]) {
  cpSync(`web/page/${file}`, path.join(site, file));
}

rmSync(path.join(site, "source"), { recursive: true, force: true });
mkdirSync(path.join(site, "source"));
const modules = readFileSync("web/src/lib.rs", "utf8");
for (const [, example, title] of gallery.matchAll(/data-example="(\w+)".*?<h2>(.*?)<\/h2>/gs)) {
  const main = modules.match(new RegExp(`examples/${example}(/main)?\\.rs`));
  if (!main) {
    throw new Error(`the gallery lists ${example}, which web/src/lib.rs does not have`);
  }
  writeFileSync(path.join(site, "source", `${example}.html`), sourcePage(example, title, main[0]));
}

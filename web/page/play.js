// Shows the gallery or, with `?example=NAME`, loads the module and runs that example.

const canvas = document.querySelector("#game");
const notice = document.querySelector("#notice");
const progress = notice.querySelector("progress");

/** The keys that the examples use and that would also scroll the page. Shortcuts stay the browser's. */
const OWN_KEYS = new Set(["Space", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"]);

/** @param {string} message */
function fail(message) {
  notice.querySelector("p").textContent = message;
  notice.hidden = false;
  progress.hidden = true;
}

/** @returns {Promise<Response>} The module, whose download moves the progress bar. */
async function download() {
  const response = await fetch("examples_bg.wasm");
  if (!response.ok) {
    throw new Error(`the server answered ${response.status}`);
  }
  const counter = new TransformStream({
    transform(chunk, stream) {
      progress.value += chunk.length;
      stream.enqueue(chunk);
    },
  });
  // Not every server gives it the type that lets it be compiled as it comes.
  return new Response(response.body.pipeThrough(counter), { headers: { "Content-Type": "application/wasm" } });
}

/** @param {HTMLElement} card The example's entry in the gallery. */
async function play(card) {
  const name = card.dataset.example;
  document.querySelector("#gallery").hidden = true;
  document.querySelector("#player").hidden = false;
  document.querySelector("#player h1").textContent = card.querySelector("h2").textContent;
  document.querySelector("#source").href = `source/${name}.txt`;
  if (!document.createElement("canvas").getContext("webgl2")) {
    return fail("The examples need WebGL2, which this browser lacks or has turned off. Turn on hardware acceleration, or try another browser.");
  }

  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  canvas.addEventListener("wheel", (event) => event.ctrlKey || event.preventDefault(), { passive: false });
  canvas.addEventListener("pointerdown", () => canvas.focus());
  canvas.addEventListener("keydown", (event) => {
    if (OWN_KEYS.has(event.code) && !(event.altKey || event.ctrlKey || event.metaKey)) {
      event.preventDefault();
    }
  });
  addEventListener("error", (event) => fail(`The example has stopped: ${event.message}`));
  try {
    const examples = await import("./examples.js");
    await examples.default({ module_or_path: download() });
    notice.hidden = true;
    examples.run(name);
    canvas.focus();
  } catch (error) {
    fail(`The example could not be started: ${error.message ?? error}`);
    throw error;
  }
}

const wanted = new URLSearchParams(location.search).get("example");
const card = [...document.querySelectorAll("[data-example]")].find((it) => it.dataset.example === wanted);
if (card) {
  await play(card);
}

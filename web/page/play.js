// Shows the gallery or, with `?example=NAME`, loads the module and runs that example.

const canvas = document.querySelector("#game");
const notice = document.querySelector("#notice");
const progress = notice.querySelector("progress");
const retry = notice.querySelector("button");

/** The keys that the examples use and that would also scroll the page. */
const OWN_KEYS = new Set(["Space", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"]);
const MODIFIERS = new Set(["Alt", "Control", "Meta", "Shift"]);

/** Covers the stage with a message and a button to try again. @param {string} message */
function fail(message) {
  // One failure causes others, and the first is the one to explain.
  if (!retry.hidden) {
    return;
  }
  notice.querySelector("p").textContent = message;
  notice.hidden = false;
  progress.hidden = true;
  retry.hidden = false;
  canvas.inert = true;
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

/** Decides which input is the example's, and which is the browser's. */
function shareInput() {
  canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  // This includes a pinch on a touchpad, which arrives as the wheel with Ctrl.
  canvas.addEventListener("wheel", (event) => event.preventDefault(), { passive: false });
  canvas.addEventListener("pointerdown", () => canvas.focus());

  // The example hears keys only while the canvas has the focus. Links still follow a click, and Tab still reaches them.
  document.querySelector("#player nav").addEventListener("mousedown", (event) => {
    event.preventDefault();
    canvas.focus();
  });

  const onKey = (event) => {
    const isShortcut = (event.altKey || event.ctrlKey || event.metaKey) && !MODIFIERS.has(event.key);
    if (isShortcut) {
      event.stopImmediatePropagation();
    } else if (OWN_KEYS.has(event.code)) {
      event.preventDefault();
    }
  };
  canvas.addEventListener("keydown", onKey, { capture: true });
}

/** @param {HTMLElement} card The example's entry in the gallery. */
async function play(card) {
  const name = card.dataset.example;
  const title = card.querySelector("h2").textContent;
  document.title = `${title} · bevy_tilenav`;
  document.querySelector("#gallery").hidden = true;
  document.querySelector("#player").hidden = false;
  document.querySelector("#player h1").textContent = title;
  document.querySelector("#source").href = `source/${name}.html`;
  // A page can start Bevy only once.
  retry.addEventListener("click", () => location.reload());
  if (!document.createElement("canvas").getContext("webgl2")) {
    return fail("The examples need WebGL2, which this browser lacks or has turned off. Turn on hardware acceleration, or try another browser.");
  }

  let examples;
  try {
    examples = await import("./examples.js");
    await examples.default({ module_or_path: download() });
  } catch (error) {
    console.error(error);
    if (error instanceof WebAssembly.CompileError) {
      return fail("The example could not be loaded. The download is damaged, or this browser is too old to run it.");
    }
    return fail("The example could not be downloaded. Check your connection, and try again.");
  }

  shareInput();
  canvas.addEventListener("webglcontextlost", () =>
    fail("The browser has stopped this page's graphics. That can happen after sleep, or when memory is short."),
  );
  // A panic arrives here, whether it happens in `run` or in a later frame.
  addEventListener("error", () => fail("The example has stopped because of an error. The browser's console has the details."));
  notice.hidden = true;
  canvas.focus();
  try {
    examples.run(name);
  } catch (error) {
    reportError(error);
  }
}

const wanted = new URLSearchParams(location.search).get("example");
const card = [...document.querySelectorAll("[data-example]")].find((it) => it.dataset.example === wanted);
if (card) {
  await play(card);
} else if (wanted) {
  const unknown = document.querySelector("#unknown");
  unknown.textContent = `There is no example called “${wanted}”. Pick one of these.`;
  unknown.hidden = false;
}

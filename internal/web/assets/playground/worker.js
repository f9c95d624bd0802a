// Runs the handler off the page's thread, so that typing never waits for it.

/**
 * What Go's loader and the program add to the worker's globals.
 * @typedef {{importObject: WebAssembly.Imports, run: (instance: WebAssembly.Instance) => Promise<void>}} Go
 * @typedef {typeof globalThis & {Go: new () => Go, callframeAnswer: (request: string) => string}} Globals
 */
const globals = /** @type {Globals} */ (globalThis);

async function start() {
  const file = (/** @type {string} */ name) => new URL(`../${name}`, import.meta.url).href;
  const [response] = await Promise.all([fetch(file("callframe.wasm")), import(file("wasm_exec.js"))]);
  const go = new globals.Go();
  // Not every file host sends the media type that instantiateStreaming insists on.
  const { instance } = await WebAssembly.instantiate(await response.arrayBuffer(), go.importObject);
  go.run(instance);
}

const started = start();

addEventListener("message", async ({ data, ports: [reply] }) => {
  try {
    await started;
    reply.postMessage({ answer: globals.callframeAnswer(data) });
  } catch (error) {
    reply.postMessage({ error: String(error) });
  }
});

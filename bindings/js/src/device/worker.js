// The worker behind `workerEngine`.

import { WbcError } from "../error.js";
import { LocalEngine } from "./engine.js";

/** @type {any} */
let engine;

addEventListener("message", async ({ data: { id, method, values } }) => {
  try {
    if (method === "create") engine = await LocalEngine.create(values[0]);
    postMessage({ id, value: method === "create" ? undefined : await engine[method](...values) });
  } catch (error) {
    postMessage({ id, error, ...(error instanceof WbcError && { kind: error.kind, code: error.code }) });
  }
});

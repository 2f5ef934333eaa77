// What differs between node and browsers.

import { WbcError } from "./error.js";

/** Undefined in a browser. An `import` would trouble bundlers. */
export const nodeFs = () => globalThis.process?.getBuiltinModule?.("node:fs");

/**
 * @param {Response} response
 * @param {string} fault
 */
export function badResponse(response, fault = `answered with status ${response.status}`) {
  response.body?.cancel().catch(() => {});
  // A query may hold a token.
  return new WbcError("try-again", "Fetch", `${response.url.split("?")[0] || "the server"} ${fault}`);
}

/**
 * `fetch` and its bodies report a network failure as a `TypeError`, which here means a wrong argument.
 * Under a test runner, that class can be another realm's.
 * @param {any} error
 * @returns {error is Error}
 */
export const isNetworkFailure = (error) => error?.name === "TypeError";

/**
 * @param {unknown} cause
 * @returns {never}
 */
export function networkFailure(cause) {
  if (!isNetworkFailure(cause)) throw cause;
  throw new WbcError("try-again", "Fetch", `the download failed: ${cause.message}`, { cause });
}

/**
 * @template T
 * @param {Promise<T>} work
 * @param {AbortSignal} signal
 * @returns {Promise<T>}
 */
export function unlessAborted(work, signal) {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}

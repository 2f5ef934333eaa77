// The page's half of an engine in a worker. `worker.js` is the other.

import { wrongType } from "../arguments.js";
import { WbcError } from "../error.js";

/** @import { Engine } from "./engine.js" */

/** @param {unknown} [cause] */
function workerFailure(cause) {
  const cure =
    "If a bundler has left it out, build wbc-device/worker.js and start it in the option makeWorker. " +
    "A content security policy must allow it in worker-src";
  return new WbcError("try-again", "Fetch", `the device's worker did not load, or has failed. ${cure}`, { cause });
}

function ownWorker() {
  try {
    // Vite and webpack recognise this very form, and bundle the worker.
    return new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
  } catch (cause) {
    throw workerFailure(cause);
  }
}

/**
 * @param {object} wasm
 * @param {() => object} makeWorker
 * @returns {Promise<Engine>}
 */
export async function workerEngine(wasm, makeWorker = ownWorker) {
  const worker = /** @type {Worker} */ (makeWorker());
  if (!(worker instanceof Worker)) throw wrongType("what makeWorker gives", "a Worker", worker);
  /** @type {Map<number, {resolve: (value: any) => void, reject: (error: unknown) => void}>} */
  const waiting = new Map();
  let count = 0;
  /** @type {WbcError | undefined} */
  let ending;

  /** @param {WbcError} error */
  function end(error) {
    worker.terminate();
    ending = error;
    for (const { reject } of waiting.values()) reject(error);
    waiting.clear();
  }

  /**
   * @param {string} method
   * @param {unknown[]} values
   * @returns {Promise<any>}
   */
  const send = (method, ...values) =>
    new Promise((resolve, reject) => {
      if (ending) throw ending;
      // Posting a view would copy all of its buffer.
      const copies = values.map((value) =>
        ArrayBuffer.isView(value) ? new Uint8Array(/** @type {any} */ (value)) : value,
      );
      worker.postMessage({ id: ++count, method, values: copies });
      waiting.set(count, { resolve, reject });
    });

  worker.onerror = () => end(workerFailure());
  worker.onmessage = ({ data: { id, value, error, kind, code } }) => {
    if (!error) waiting.get(id)?.resolve(value);
    else waiting.get(id)?.reject(kind ? new WbcError(kind, code, error.message) : error);
    waiting.delete(id);
  };
  await send("create", wasm);
  return {
    run: (...values) => send("run", ...values),
    share: (file) => send("share", file),
    close: () => end(new WbcError("wrong-use", "Closed", "the device has been closed")),
  };
}

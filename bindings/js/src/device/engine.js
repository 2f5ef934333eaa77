// A device's module, in this thread or in a worker. Only values that can be posted pass to and from it.

import { boxOpener } from "../boxes.js";
import { Instance } from "../instance.js";
import { nodeFs } from "../platform.js";
import { openStorage } from "../storage.js";

/** @import { Export, Output } from "../instance.js" */
/** @typedef {Pick<LocalEngine, "run" | "share"> & {close(): void}} Engine */

export class LocalEngine {
  #instance;
  #fileCount = 0;

  /** @param {Instance} instance */
  constructor(instance) {
    this.#instance = instance;
    instance.openBox = boxOpener();
  }

  /** @param {object} wasm */
  static async create(wasm) {
    return new LocalEngine(await Instance.create(wasm));
  }

  /**
   * @param {Export} name
   * @param {(number | boolean | undefined)[]} values
   * @param {Uint8Array} [data]
   * @param {Uint8Array} [label]
   * @returns {Promise<{result: number, outputs: Output[]}>}
   */
  async run(name, values, data, label) {
    if (data) this.#instance.setData(data);
    if (label) this.#instance.setLabel(label);
    const result = this.#instance.call(name, ...values);
    return { result, outputs: await Promise.all(this.#instance.takeOutputs()) };
  }

  /**
   * Opens a table file so that others can read it too. Gives its number, or 0 if this thread cannot.
   * @param {string | object} file A path or a `FileSystemFileHandle`.
   */
  async share(file) {
    const opened = await openShared(file);
    if (!opened) return 0;
    this.#instance.files.set(++this.#fileCount, { ...openStorage(opened.storage), close: opened.close });
    return this.#fileCount;
  }

  close() {
    this.#instance.close();
  }
}

/** @param {string | object} file */
async function openShared(file) {
  if (typeof file === "string") {
    const fs = /** @type {typeof import("node:fs")} */ (nodeFs());
    const descriptor = fs.openSync(file, "r");
    return { storage: descriptor, close: () => fs.closeSync(descriptor) };
  }
  // Only a worker has these handles. A browser that knows no `mode` would lock the other tabs out.
  const handles = /** @type {any} */ (globalThis).FileSystemSyncAccessHandle;
  if (!handles || !("mode" in handles.prototype)) return undefined;
  const handle = await /** @type {any} */ (file).createSyncAccessHandle({ mode: "read-only" });
  return { storage: handle, close: () => handle.close() };
}

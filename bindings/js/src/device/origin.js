// A device's place in a browser: its key and records in IndexedDB, and its tables in the private file system.
// A browser that cannot write to that, such as WebKitGTK or Safari before 26, keeps its tables in IndexedDB too.

import { EMPTY } from "../arguments.js";
import { transact } from "../database.js";
import { WbcError } from "../error.js";

/**
 * @template T
 * @param {T} value
 * @param {string[]} names
 * @returns {(error: DOMException) => T}
 */
const orElse =
  (value, ...names) =>
  (error) => {
    if (!names.includes(error.name)) throw error;
    return value;
  };

/**
 * @param {string} place
 * @returns {import("./host.js").Place}
 */
export function originPlace(place) {
  if (!globalThis.navigator?.locks || !globalThis.indexedDB) {
    const needs = "a page that is served by https or from localhost, in a browser with Web Locks and IndexedDB";
    throw new WbcError("wrong-use", "Unsupported", `a device needs ${needs}`);
  }
  const id = `wbc-device-${encodeURIComponent(place)}`;
  /** @type {(name: string) => Promise<any>} */
  const get = (name) => transact(id, "readonly", name, (value) => value);
  /** @type {(name: string, value: unknown) => Promise<unknown>} */
  const put = (name, value) => transact(id, "readwrite", name, (_, records) => records.put(value, name));
  const hasFiles = "storage" in navigator && "FileSystemWritableFileStream" in globalThis;
  // It is looked up each time, since the user can clear the site's data under an open page.
  const folder = async () => (await navigator.storage.getDirectory()).getDirectoryHandle(id, { create: true });
  /** @param {string} name */
  const locate = async (name) =>
    hasFiles ? (await folder()).getFileHandle(name).catch(orElse(undefined, "NotFoundError")) : undefined;
  /**
   * It looks in both places, since an update can give a browser the file system.
   * @param {string} name
   * @returns {Promise<Blob>}
   */
  const contents = async (name) =>
    (await (await locate(name))?.getFile().catch(orElse(undefined, "NotFoundError"))) ??
    (await get(name)) ??
    new Blob();

  return {
    lock: () =>
      new Promise((held, reject) =>
        navigator.locks.request(id, () => new Promise((end) => held(() => end(0)))).catch(reject),
      ),
    // A browser may ask the user, and enrolling need not wait for that. A worker cannot ask.
    keep: () => void navigator.storage?.persist?.().catch(() => {}),
    load: async (name) => (await get(name)) ?? EMPTY,
    store: put,
    async makeKey(slot) {
      const keys = await crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, false, ["sign"]);
      await put(`key-${slot}`, keys.privateKey);
      return crypto.subtle.exportKey("raw", keys.publicKey);
    },
    async sign(slot, bytes) {
      const key = await get(`key-${slot}`);
      return key ? crypto.subtle.sign({ name: "ECDSA", hash: "SHA-256" }, key, bytes) : undefined;
    },
    async list() {
      const keys = await transact(id, "readonly", "", (_, records) => records.getAllKeys());
      const names = new Set(keys.result.map(String));
      if (hasFiles) for await (const name of (await folder()).keys()) names.add(name);
      return [...names];
    },
    async delete(name) {
      await transact(id, "readwrite", name, (_, records) => records.delete(name));
      if (!hasFiles) return;
      // Another tab may have the file open, and a later handshake then deletes it.
      await (await folder()).removeEntry(name).catch(orElse(undefined, "NotFoundError", "NoModificationAllowedError"));
    },
    async create(name) {
      if (!hasFiles) {
        /** @type {Blob[]} */
        const parts = [];
        return {
          append: async (bytes) => parts.push(new Blob([bytes])),
          commit: () => put(name, new Blob(parts)),
          abandon: async () => {},
        };
      }
      const file = await (await (await folder()).getFileHandle(name, { create: true })).createWritable();
      return { append: (bytes) => file.write(bytes), commit: () => file.close(), abandon: () => file.abort() };
    },
    size: async (name) => (await contents(name)).size,
    read: async (name, start, end) => new Uint8Array(await (await contents(name)).slice(start, end).arrayBuffer()),
    locate,
  };
}

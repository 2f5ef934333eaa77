import * as check from "./arguments.js";
import { transact } from "./database.js";

/** @type {Map<string, import("./messages.js").RecordStore>} Calls queue by their store, so a name has only one. */
const stores = new Map();

/**
 * A store in an IndexedDB database of its own, which tabs and workers can share. A browser may evict
 * it unless `navigator.storage.persist()` is granted, and the device then needs a new ID.
 * @param {string} name The database's name.
 * @returns {import("./messages.js").RecordStore}
 */
export function indexedDbStore(name) {
  if (typeof name !== "string") throw check.wrongType("name", "a string", name);

  /** @type {import("./messages.js").RecordStore} */
  const store = stores.get(name) ?? {
    load: (slot) => transact(name, "readonly", slot, (record) => record),
    replace: (slot, old, next) =>
      transact(name, "readwrite", slot, (record, records) => {
        const isUnchanged =
          record && old ? indexedDB.cmp(new Uint8Array(record), new Uint8Array(old)) === 0 : record === old;
        if (isUnchanged) records.put(next, slot);
        return isUnchanged;
      }),
  };
  stores.set(name, store);
  return store;
}

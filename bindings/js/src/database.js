// An IndexedDB database with one store.

const RECORDS = "records";

/**
 * Resolves with what `use` makes of the slot's record, once the transaction is on disk.
 * @template T
 * @param {string} name The database's.
 * @param {IDBTransactionMode} mode
 * @param {string} slot
 * @param {(record: Uint8Array | undefined, records: IDBObjectStore) => T} use
 * @returns {Promise<T>}
 */
export async function transact(name, mode, slot, use) {
  const database = await openDatabase(name);
  try {
    const transaction = database.transaction(RECORDS, mode, { durability: "strict" });
    const records = transaction.objectStore(RECORDS);
    const request = records.get(slot);
    return await new Promise((resolve, reject) => {
      transaction.onabort = () => reject(transaction.error);
      request.onsuccess = () => {
        const result = use(request.result, records);
        transaction.oncomplete = () => resolve(result);
      };
    });
  } finally {
    database.close();
  }
}

/**
 * @param {string} name
 * @returns {Promise<IDBDatabase>}
 */
function openDatabase(name) {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(name, 1);
    request.onupgradeneeded = () => request.result.createObjectStore(RECORDS);
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

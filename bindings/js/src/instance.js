// The border with `../rust`.

import { WbcError } from "./error.js";

/** @import { ErrorKind } from "./error.js" */
/** @typedef {Uint8Array<ArrayBuffer>} Output */
/** @typedef {(offset: number, buffer: Uint8Array) => void} ReadAt Fills the buffer, or throws. */
/**
 * Answers the module's questions about records, or gives undefined if it cannot yet.
 * @typedef {object} Records
 * @property {(slot: Uint8Array) => Uint8Array | null | undefined} load
 * @property {(slot: Uint8Array, old: Output | undefined, next: Output) => boolean | undefined} replace
 */
/**
 * Gives the plaintext from `start` up to `end`, or undefined to leave the box to the module.
 * @typedef {(key: Output, chunk: number, nonce: Output, box: Output, start: number, end: number)
 *   => Promise<Output> | undefined} BoxOpener
 */
/**
 * @typedef {"argument" | "load_piece" | "load" | "load_stored" | "verify" | "identity" | "seal" | "open"
 *   | "sealed_by" | "sealer" | "opener" | "range_opener" | "unpacker" | "free_stream" | "push" | "output_len"
 *   | "select" | "wanted" | "verified_len" | "provision" | "messenger" | "free_messenger" | "message"
 *   | "device" | "answer" | "enrol" | "call" | "refused" | "explain" | "unpack" | "exchange" | "free_exchange"} Export
 */

export const RECORD_LENGTH = 16;
const [SLOT_LENGTH, KEY_LENGTH, NONCE_LENGTH] = [17, 32, 12];
/** @type {TextDecoder | undefined} Made late, so that a platform without it gets a clear error. */
let decoder;

/** @param {Uint8Array} bytes */
export const text = (bytes) => (decoder ??= new TextDecoder("utf-8", { ignoreBOM: true })).decode(bytes);

/** @param {Uint8Array} bytes */
export const hex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

/** @param {unknown} cause */
const outOfMemory = (cause) => ({
  cause: new WbcError("try-again", "OutOfMemory", "there is not enough memory", { cause }),
});

/**
 * The module, with a memory of its own for one table file or device. A memory never shrinks, so only
 * dropping it gives a table's room back.
 */
export class Instance {
  /** @type {Record<Export, (...values: unknown[]) => number> & {memory: WebAssembly.Memory} | undefined} */
  #exports;
  #memory = new Uint8Array(0);
  #isRunning = false;
  /** @type {Output[]} */
  #outputs = [];
  #hasFailed = false;
  /** @type {{cause: unknown} | undefined} What an import caught, since none may throw. */
  #caught;
  // Asking for one salt at a time would cost more than sealing a short message.
  #salts = new Uint8Array(4096);
  #saltsLeft = 0;
  /** @type {Map<number, {readAt: ReadAt, close?: () => void}>} Table files that stay on their storage. */
  files = new Map();
  /** @type {Records | undefined} */
  records;
  /** @type {BoxOpener | undefined} */
  openBox;
  /** @type {{deref(): Instance | undefined}} Apps see this type, and their `lib` may have no `WeakRef`. */
  weakly = new WeakRef(this);

  /** @param {object} module A `WebAssembly.Module`. */
  static async create(module) {
    const instance = new Instance();
    const compiled = /** @type {WebAssembly.Module} */ (module);
    const { exports } = await WebAssembly.instantiate(compiled, { host: instance.#imports() });
    instance.#exports = /** @type {any} */ (exports);
    return instance;
  }

  get isClosed() {
    return !this.#exports;
  }

  close() {
    this.#refuseIfRunning();
    this.#exports = this.openBox = undefined;
    for (const number of this.files.keys()) this.#closeFile(number);
    this.#memory = new Uint8Array(0);
  }

  /**
   * Calls an export, and throws the error that it reports.
   * @param {Export} name
   * @param {(number | boolean | undefined)[]} values
   */
  call(name, ...values) {
    if (!this.#exports) throw new WbcError("wrong-use", "Closed", "the tables or the device have been closed");
    this.#refuseIfRunning();
    this.#isRunning = true;
    let result;
    try {
      result = this.#exports[name](...values);
    } catch (trap) {
      // The module stopped half way, and cannot be trusted again.
      this.#exports = undefined;
      throw trap;
    } finally {
      this.#isRunning = false;
    }
    if (!this.#hasFailed && !this.#caught) return result;
    const [outputs, hasFailed, caught] = [this.#outputs, this.#hasFailed, this.#caught];
    [this.#outputs, this.#hasFailed, this.#caught] = [[], false, undefined];
    if (!hasFailed) throw caught?.cause;
    const [kind, code, ...message] = outputs.map(text);
    throw new WbcError(/** @type {ErrorKind} */ (kind), code, message.join(""), caught);
  }

  /**
   * Calls an export, and returns the bytes that it gives. A content's may be promises of bytes.
   * @param {Export} name
   * @param {(number | boolean | undefined)[]} values
   */
  collect(name, ...values) {
    this.call(name, ...values);
    return this.takeOutputs();
  }

  takeOutputs() {
    const outputs = this.#outputs;
    this.#outputs = [];
    return outputs;
  }

  /** @param {Uint8Array} bytes */
  setData(bytes) {
    const pointer = this.call("argument", false, bytes.length);
    this.#heap().set(bytes, pointer >>> 0);
  }

  /** @param {Uint8Array} bytes */
  setLabel(bytes) {
    const pointer = this.call("argument", true, bytes.length);
    this.#heap().set(bytes, pointer >>> 0);
  }

  /** @param {number} number */
  #closeFile(number) {
    try {
      this.files.get(number)?.close?.();
    } catch {
      // It was only read, so nothing is lost.
    }
    this.files.delete(number);
  }

  #refuseIfRunning() {
    if (this.#isRunning) throw new WbcError("wrong-use", "Busy", "tables cannot be used from their own storage's read");
  }

  #heap() {
    // Growing the memory empties every view of it.
    if (this.#memory.length === 0 && this.#exports) this.#memory = new Uint8Array(this.#exports.memory.buffer);
    return this.#memory;
  }

  /**
   * @param {number} pointer
   * @param {number} length
   */
  #view(pointer, length) {
    return this.#heap().subarray(pointer >>> 0, (pointer >>> 0) + length);
  }

  /**
   * @param {number} pointer
   * @param {number} length
   */
  #copy(pointer, length) {
    return this.#heap().slice(pointer >>> 0, (pointer >>> 0) + length);
  }

  /** @returns {Record<string, (...values: number[]) => number | boolean | void>} */
  #imports() {
    return {
      give: (pointer, length) => {
        try {
          this.#outputs.push(this.#copy(pointer, length));
        } catch (cause) {
          this.#caught = outOfMemory(cause);
        }
      },
      fail: () => {
        [this.#outputs, this.#hasFailed] = [[], true];
      },
      random: (pointer, length) => {
        const [heap, salts] = [this.#heap(), this.#salts];
        for (let i = 0; i < length; i++) {
          if (this.#saltsLeft === 0) this.#saltsLeft = crypto.getRandomValues(salts).length;
          heap[(pointer >>> 0) + i] = salts[salts.length - this.#saltsLeft--];
        }
      },
      now: () => Date.now() / 1000,
      open_box: (key, chunk, nonce, box, length, start, end) => {
        try {
          const [keyBytes, nonceBytes] = [this.#view(key, KEY_LENGTH), this.#view(nonce, NONCE_LENGTH)];
          const plaintext = this.openBox?.(keyBytes, chunk, nonceBytes, this.#view(box, length), start, end);
          if (plaintext) this.#outputs.push(/** @type {any} */ (plaintext));
          return Boolean(plaintext);
        } catch (cause) {
          this.#caught = outOfMemory(cause);
          return true;
        }
      },
      close: (file) => this.#closeFile(file),
      read: (file, offset, pointer, length) => {
        try {
          /** @type {{readAt: ReadAt}} */ (this.files.get(file)).readAt(offset, this.#view(pointer, length));
          return true;
        } catch (cause) {
          this.#caught = { cause };
          return false;
        }
      },
      load_record: (slot, pointer) => {
        const record = this.records?.load(this.#view(slot, SLOT_LENGTH));
        if (record) this.#view(pointer, RECORD_LENGTH).set(record);
        return record === undefined ? -1 : record !== null;
      },
      replace_record: (slot, old, next) => {
        const oldRecord = old ? this.#copy(old, RECORD_LENGTH) : undefined;
        return this.records?.replace(this.#view(slot, SLOT_LENGTH), oldRecord, this.#copy(next, RECORD_LENGTH)) ?? -1;
      },
    };
  }
}

/**
 * It holds the instance weakly, or a storage or a store that refers to a handle would never be collected.
 * @typedef {{owner: Instance["weakly"], free: Export, pointer: number}} Allocation
 */

/** @param {Allocation} allocation */
function release({ owner, free, pointer }) {
  const instance = owner.deref();
  if (instance && !instance.isClosed) instance.call(free, pointer);
}

const abandoned = new FinalizationRegistry(release);

/** Owns an object in the module, until it is freed or collected. */
export class Handle {
  /** @type {Allocation | undefined} */
  #allocation;

  /**
   * @param {Instance} instance
   * @param {Export} free
   * @param {number} pointer
   */
  constructor(instance, free, pointer) {
    this.instance = instance;
    this.#allocation = { owner: instance.weakly, free, pointer };
    abandoned.register(this, this.#allocation, this);
  }

  get pointer() {
    if (!this.#allocation) throw new WbcError("wrong-use", "Closed", "the stream has ended");
    return this.#allocation.pointer;
  }

  free() {
    if (this.#allocation) release(this.#allocation);
    this.#allocation = undefined;
    abandoned.unregister(this);
  }
}

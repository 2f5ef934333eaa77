// Runs the steps of the module's client, one at a time, and answers their questions.

import * as check from "../arguments.js";
import { WbcError } from "../error.js";
import { hex, text } from "../instance.js";
import { gather } from "../sources.js";
import { post } from "./transport.js";

/** @import { Export, Output } from "../instance.js" */
/** @import { Engine } from "./engine.js" */
/** @import { Transport } from "./transport.js" */

/**
 * Holds a device's signing keys, such as in a TPM. They must sign nothing else.
 * @typedef {object} Signer
 * @property {(slot: number) => Promise<check.Bytes>} makeKey Makes a key on P-256 in slot 0 or 1, in place of any
 *   that is there, and gives its public half as an uncompressed point of 65 bytes.
 * @property {(slot: number, bytes: Output) => Promise<check.Bytes | undefined>} sign Signs by ECDSA with SHA-256,
 *   raw or in DER, or gives undefined if the key is gone.
 */
/**
 * A table file that is being written.
 * @typedef {object} NewFile
 * @property {(bytes: Output) => Promise<unknown>} append
 * @property {() => Promise<unknown>} commit
 * @property {() => Promise<unknown>} abandon
 */
/**
 * A device's storage. Small records are apart from table files, and a missing one of either is empty.
 * @typedef {object} Storage
 * @property {() => Promise<() => unknown>} lock Gives what unlocks it.
 * @property {() => void} keep Asks the platform not to evict it.
 * @property {(name: string) => Promise<Uint8Array>} load
 * @property {(name: string, bytes: Uint8Array) => Promise<unknown>} store Atomic and durable.
 * @property {() => Promise<string[]>} list
 * @property {(name: string) => Promise<unknown>} delete
 * @property {(name: string) => Promise<NewFile>} create
 * @property {(name: string) => Promise<number>} size
 * @property {(name: string, start: number, end: number) => Promise<Uint8Array>} read
 * @property {(name: string) => Promise<string | object | undefined>} locate Gives a path or a
 *   `FileSystemFileHandle`, if the table is in a file.
 */
/** @typedef {Storage & Signer} Place */
/**
 * @typedef {object} Parts
 * @property {Engine} engine
 * @property {Place} place
 * @property {Signer} [signer]
 * @property {Transport} transport
 * @property {(done: number, total: number) => void} [onProgress]
 */
/**
 * What one step holds until it is over.
 * @typedef {{admit?: (publicKey: string) => unknown, unlock?: () => unknown, file?: NewFile}} Step
 */

/**
 * @param {unknown} cause
 * @returns {never}
 */
export function storageFailure(cause) {
  if (cause instanceof WbcError) throw cause;
  const reason = cause instanceof Error ? cause.message : cause;
  throw new WbcError("try-again", "Storage", `the device's storage failed: ${reason}`, { cause });
}

export class Host {
  #parts;
  /** @type {Promise<unknown>} */
  #lastStep = Promise.resolve();
  #isAdmitting = false;

  /** @param {Parts} parts */
  constructor(parts) {
    this.#parts = parts;
  }

  /**
   * Gives the address of what the step has made.
   * @param {Export} name
   * @param {number[]} values
   * @param {{data?: Uint8Array, label?: Uint8Array, admit?: Step["admit"]}} [inputs]
   */
  async step(name, values, { data, label, admit } = {}) {
    // If this came from `admit` itself, each would wait for the other.
    if (this.#isAdmitting && !admit) {
      throw new WbcError("needs-admission", "NeedsAdmission", "the device is being admitted: wait for enrol to end");
    }
    const outcome = this.#lastStep.then(async () => {
      /** @type {Step} */
      const step = { admit };
      try {
        return await this.#converse(step, (await this.#parts.engine.run(name, values, data, label)).outputs);
      } finally {
        await step.file?.abandon().catch(() => {});
        await step.unlock?.();
      }
    });
    this.#lastStep = outcome.catch(() => {});
    return outcome;
  }

  /**
   * @param {Step} step
   * @param {Output[]} question
   */
  async #converse(step, question) {
    /** @type {unknown[]} The client may go on after an error, and report it later. */
    const errors = [];
    for (;;) {
      const [verb, [first, second]] = [text(question[0]), new Float64Array(question[2].buffer)];
      if (verb === "done") return first;
      if (verb === "failed") throw errors[first - 1];
      const [number = 0, bytes = check.EMPTY] = await this.#answer(step, verb, question[1], first, second).then(
        (answer) => answer ?? [],
        (error) => /** @type {[number]} */ ([-errors.push(error)]),
      );
      // An answer that has no room must still be given, or the step would keep the client for ever.
      const { engine } = this.#parts;
      const { outputs } = await engine.run("argument", [false, bytes.length]).then(
        () => engine.run("answer", [number], bytes),
        (error) => engine.run("answer", [-errors.push(error)]),
      );
      question = outputs;
    }
  }

  /**
   * What the app's own functions throw reaches it unchanged.
   * @param {Step} step
   * @param {string} verb
   * @param {Output} bytes
   * @param {number} first
   * @param {number} second
   * @returns {Promise<[number, Uint8Array?] | void>}
   */
  async #answer(step, verb, bytes, first, second) {
    const { place, signer, transport, onProgress } = this.#parts;
    switch (verb) {
      case "challenge":
      case "ask":
      case "call": {
        const { status, pieces } = await post(transport, verb, bytes);
        return [status, (await gather(pieces, first)).subarray(0, first)];
      }
      case "makeKey": {
        place.keep();
        const key = await (signer ? signer.makeKey(first) : place.makeKey(first).catch(storageFailure));
        return [0, check.bytes(key, "what makeKey gives")];
      }
      case "sign": {
        const signature = await (signer ? signer.sign(first, bytes) : place.sign(first, bytes).catch(storageFailure));
        return [0, check.bytes(signature ?? check.EMPTY, "what sign gives")];
      }
      case "admit":
        this.#isAdmitting = true;
        try {
          return void (await step.admit?.(hex(bytes)));
        } finally {
          this.#isAdmitting = false;
        }
      case "progress":
        return void onProgress?.(first, second);
      default:
        return this.#useStorage(step, verb, bytes, first, second).catch(storageFailure);
    }
  }

  /**
   * @param {Step} step
   * @param {string} verb
   * @param {Output} bytes
   * @param {number} start
   * @param {number} end
   * @returns {Promise<[number, Uint8Array?] | void>}
   */
  async #useStorage(step, verb, bytes, start, end) {
    const { place, engine } = this.#parts;
    const name = `${hex(bytes.subarray(0, 16))}.tables`;
    switch (verb) {
      case "lock":
        return void (step.unlock ??= await place.lock());
      case "loadState":
        return [0, await place.load("state")];
      case "storeState":
        return void (await place.store("state", bytes));
      case "list": {
        const names = (await place.list()).filter((name) => /^[0-9a-f]{32}\.tables$/.test(name));
        const digits = names.flatMap((name) => name.slice(0, 32).match(/../g) ?? []);
        return [0, Uint8Array.from(digits, (pair) => parseInt(pair, 16))];
      }
      case "delete":
        await step.file?.abandon().catch(() => {});
        step.file = undefined;
        return void (await place.delete(name));
      case "create":
        return void (step.file = await place.create(name));
      case "append":
        return void (await step.file?.append(bytes));
      case "commit":
        await step.file?.commit();
        return void (step.file = undefined);
      case "size":
        return [await place.size(name)];
      case "read":
        return [0, await place.read(name, start, end)];
      case "share": {
        const file = await place.locate(name);
        return [file ? await engine.share(file) : 0];
      }
      default:
        throw new Error(`the module is of another release, and asks for ${verb}`);
    }
  }
}

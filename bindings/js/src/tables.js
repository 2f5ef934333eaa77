import * as check from "./arguments.js";
import { boxOpener } from "./boxes.js";
import { Instance, hex, text } from "./instance.js";
import { channel, provision } from "./messages.js";
import { compiledModule } from "./module.js";
import { badResponse } from "./platform.js";
import { rangeReader } from "./ranges.js";
import { pieces } from "./sources.js";
import { openStorage } from "./storage.js";
import { PIECE_LENGTH, asOpener, startStream, transformStream, transformWhole } from "./streams.js";

/** @import { Bytes } from "./arguments.js" */
/** @import { Receiver, RecordStore, Sender } from "./messages.js" */
/** @import { RangeReader } from "./ranges.js" */
/** @import { Part, Source } from "./sources.js" */
/** @import { TableStorage } from "./storage.js" */

/**
 * @typedef {object} ModuleOptions
 * @property {object} [wasm] A `WebAssembly.Module` of `wbc-device/wbc.wasm`, for a host that does
 *   not let scripts compile WebAssembly.
 */
/**
 * @typedef {object} TableOptions
 * @property {boolean} [skipChecksum] Without its checksum, a damaged table goes unnoticed and seals
 *   data that nobody can open.
 * @property {"either" | "peer" | "marked-peer"} [senders] Whose streams the tables open. By default
 *   that is either end's. `peer` refuses this device's own, and `marked-peer` also refuses those of an
 *   earlier release, which do not say who sealed them.
 */
/** @typedef {ModuleOptions & TableOptions} LoadOptions */
/**
 * @typedef {object} OpenOptions
 * @property {string | Bytes} [associatedData] Authenticated but not stored, so both ends give the
 *   same. A string stands for its UTF-8.
 */
/**
 * @typedef {object} SealOptions
 * @property {string | Bytes} [associatedData] Authenticated but not stored, so both ends give the
 *   same. A string stands for its UTF-8.
 * @property {number} [chunkSize] A power of two from 256 to 65536, which is the default.
 */
/**
 * @typedef {object} MessageOptions
 * @property {number} [tagLength] From 6 to 14 bytes, and 12 by default. Both ends fix it beforehand.
 * @property {number} [reserve] Writes to the store only once in this many counters. After a restart
 *   a sender skips up to that many, and a receiver loses up to that many messages. Leave it out if
 *   tabs or workers share the store.
 */

/** @param {SealOptions} options */
function chunkSize(options) {
  check.options(options, "associatedData", "chunkSize");
  return check.optionalInteger(options.chunkSize, "chunkSize");
}

/** In the order in which the module numbers them. */
const SENDERS = [undefined, "either", "peer", "marked-peer"];

/** @param {LoadOptions} options */
function loadSettings(options) {
  check.options(options, "skipChecksum", "senders", "wasm");
  const { skipChecksum, senders } = options;
  if (skipChecksum !== undefined && typeof skipChecksum !== "boolean") {
    throw check.wrongType("skipChecksum", "a boolean", skipChecksum);
  }
  if (!SENDERS.includes(senders)) throw new TypeError(`senders must be one of ${SENDERS.slice(1).join(", ")}`);
  return [skipChecksum, SENDERS.indexOf(senders)];
}

/**
 * A table file's bytes, and their length if that is known. A response's `Content-Length` may be that
 * of a compressed body.
 * @param {Bytes | Blob | Response} file
 * @returns {[Part, number?]}
 */
function contentsOf(file) {
  // In node, the first use of `Response` loads all of `fetch`.
  const bytes = check.asBytes(file);
  if (bytes) return [bytes, bytes.length];
  if (file instanceof Blob) return [file.stream(), file.size];
  if (!(file instanceof Response)) {
    throw check.wrongType("file", "a Uint8Array, an ArrayBuffer, a Blob or a Response", file);
  }
  if (!file.ok) throw badResponse(file);
  return [file.body ?? check.EMPTY];
}

/** A device's tables. **Whoever copies the whole table file can do all that they can.** */
export class Tables {
  #instance;

  /**
   * @private
   * @param {unknown} instance
   */
  constructor(instance) {
    if (!(instance instanceof Instance)) throw new TypeError("use Tables.load or Tables.fromStorage");
    this.#instance = instance;
    instance.openBox = boxOpener();
    const [suite, device, keyId] = instance.collect("identity");
    /** @readonly The cipher's name, such as `space-16`. */
    this.suite = text(suite);
    /** @readonly The device's ID. */
    this.device = text(device);
    /** @readonly The key id, in hex. */
    this.keyId = hex(keyId);
  }

  /**
   * Verifies a table file of under 2 GiB, and holds it in memory.
   * @param {Bytes | Blob | Response} file
   * @param {LoadOptions} [options]
   */
  static async load(file, options = {}) {
    const settings = loadSettings(options);
    const [contents, length] = contentsOf(file);
    const instance = await Instance.create(await compiledModule(options.wasm));
    for await (const piece of pieces(contents)) {
      for (let start = 0; start < piece.length; start += PIECE_LENGTH) {
        instance.setData(piece.subarray(start, start + PIECE_LENGTH));
        instance.call("load_piece", length);
      }
    }
    instance.call("load", ...settings, false);
    return new Tables(instance);
  }

  /**
   * Verifies a `bigkey` suite's table file of any size, and leaves it on its storage. Each chunk then
   * costs 264 reads. Verifying reads the whole file once, unless `skipChecksum` is given.
   * @param {TableStorage} storage
   * @param {LoadOptions} [options]
   */
  static async fromStorage(storage, options = {}) {
    return new Tables(await overStorage("load_stored", storage, options, ...loadSettings(options)));
  }

  /**
   * Reads all of a table file, and rejects unless it matches its checksum.
   * @param {TableStorage} storage
   * @param {ModuleOptions} [options]
   */
  static async verify(storage, options = {}) {
    check.options(options, "wasm");
    await overStorage("verify", storage, options);
  }

  /**
   * Encrypts and authenticates a message. It can be replayed, and a `sender`'s cannot.
   * @param {Bytes} message
   * @param {SealOptions} [options]
   * @returns {Uint8Array<ArrayBuffer>}
   */
  seal(message, options = {}) {
    return this.#whole("seal", check.bytes(message, "message"), chunkSize(options), options);
  }

  /**
   * Opens a whole message, and returns nothing of one that is not authentic to its end.
   * @param {Bytes} sealed
   * @param {OpenOptions} [options]
   * @returns {Uint8Array<ArrayBuffer>}
   */
  open(sealed, options = {}) {
    check.options(options, "associatedData");
    return this.#whole("open", check.bytes(sealed, "sealed"), 0, options);
  }

  /**
   * The end that a sealed message names as its sealer, or undefined if an earlier release sealed it.
   * **Only opening the same bytes proves it.**
   * @param {Bytes} sealed The message, or at least its first 512 bytes.
   */
  sealedBy(sealed) {
    this.#instance.setData(check.bytes(sealed, "sealed").subarray(0, PIECE_LENGTH));
    const [end] = this.#instance.collect("sealed_by").map(text);
    return /** @type {"device" | "server" | undefined} */ (end);
  }

  /**
   * @param {"seal" | "open"} verb
   * @param {Uint8Array} input
   * @param {number | undefined} chunkSize
   * @param {OpenOptions} options
   */
  #whole(verb, input, chunkSize, options) {
    const instance = this.#instance;
    const label = check.associatedData(options);
    if (input.length > PIECE_LENGTH) return transformWhole(startStream(instance, `${verb}er`, label, chunkSize), input);
    instance.setLabel(label);
    instance.setData(input);
    return instance.collect(verb, chunkSize)[0];
  }

  /**
   * Seals a stream of any length.
   * @param {SealOptions} [options]
   * @returns {TransformStream<Bytes, Uint8Array<ArrayBuffer>>}
   */
  sealStream(options = {}) {
    const size = chunkSize(options);
    return transformStream(startStream(this.#instance, "sealer", check.associatedData(options), size));
  }

  /**
   * Opens a stream of any length. **What has come out is a true prefix, but the stream is whole only
   * if it closes with no error.**
   * @param {OpenOptions} [options]
   * @returns {TransformStream<Bytes, Uint8Array<ArrayBuffer>>}
   */
  openStream(options = {}) {
    check.options(options, "associatedData");
    return transformStream(startStream(this.#instance, "opener", check.associatedData(options)));
  }

  /**
   * Reads ranges of a file that was sealed for this device. Its first and last bytes are read at once.
   * @param {Source} source
   * @param {OpenOptions} [options]
   * @returns {Promise<RangeReader>}
   */
  async openRanges(source, options = {}) {
    check.options(options, "associatedData");
    const [instance, label] = [this.#instance, new Uint8Array(check.associatedData(options))];
    return rangeReader(instance, source, (length) => asOpener(startStream(instance, "range_opener", label, length)));
  }

  /**
   * Reads ranges of a content that was packed once for all devices. Once the licence has ended, by
   * `Date.now()`, opening and reading fail with the code `LicenceEnded`.
   * @param {Source} source
   * @param {{licence: Bytes, name: string | Bytes}} options This device's licence, and the name under
   *   which the content was packed.
   * @returns {Promise<RangeReader>}
   */
  async openContent(source, options) {
    check.options(options, "licence", "name");
    const licence = new Uint8Array(check.bytes(options.licence, "licence").subarray(0, PIECE_LENGTH));
    const name = new Uint8Array(check.label(options.name, "name"));
    return rangeReader(this.#instance, source, (length) => {
      this.#instance.setData(licence);
      return asOpener(startStream(this.#instance, "unpacker", name, length));
    });
  }

  /**
   * Writes the first records for compact messages, and throws if either is in use. **Call it when the
   * device gets its ID, and never after a record was lost:** that would use counters twice, and let
   * old messages in. Give such a device a new ID.
   * @param {RecordStore} store
   */
  provision(store) {
    return provision(this.#instance, store);
  }

  /**
   * Seals compact messages to the server, and never uses a counter twice.
   * @param {RecordStore} store
   * @param {MessageOptions} [options]
   * @returns {Sender}
   */
  sender(store, options = {}) {
    return { seal: channel(this.#instance, store, true, options) };
  }

  /**
   * Opens compact messages from the server, each at most once. They may come up to 63 places late.
   * @param {RecordStore} store
   * @param {MessageOptions} [options]
   * @returns {Receiver}
   */
  receiver(store, options = {}) {
    return { open: channel(this.#instance, store, false, options) };
  }

  /** Lets go of the memory. The tables then throw, as does all that was made from them. */
  close() {
    this.#instance.close();
  }
}

/**
 * @param {"load_stored" | "verify"} name
 * @param {TableStorage} storage
 * @param {ModuleOptions} options
 * @param {(number | boolean | undefined)[]} settings
 */
async function overStorage(name, storage, options, ...settings) {
  const { size, readAt } = openStorage(storage);
  const instance = await Instance.create(await compiledModule(options.wasm));
  instance.files.set(1, { readAt });
  instance.call(name, size, ...settings);
  return instance;
}

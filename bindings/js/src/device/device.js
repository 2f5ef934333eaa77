import * as check from "../arguments.js";
import { WbcError } from "../error.js";
import { compiledModule } from "../module.js";
import { nodeFs, unlessAborted } from "../platform.js";
import { gather, pieces } from "../sources.js";
import { LocalEngine } from "./engine.js";
import { folderPlace } from "./folder.js";
import { Held } from "./held.js";
import { Host } from "./host.js";
import { licensedReader } from "./licences.js";
import { originPlace } from "./origin.js";
import { fetchTransport, post } from "./transport.js";
import { workerEngine } from "./worker-engine.js";

/** @import { Bytes } from "../arguments.js" */
/** @import { RangeReader } from "../ranges.js" */
/** @import { Source } from "../sources.js" */
/** @import { Parts, Signer } from "./host.js" */
/** @import { Transport } from "./transport.js" */

/**
 * @typedef {object} DeviceOptions
 * @property {string | URL | Transport} gateway The gateway's address, or your own way to reach it.
 * @property {string} name What your backend calls this installation.
 * @property {string[]} anchors The gateway's public keys, as `wbc anchor` prints them.
 * @property {string} place Where the device keeps its state: a folder's path, or in a browser any name.
 * @property {(done: number, total: number) => void} [onProgress] Called while a table grows.
 * @property {number} [maxTableLength] The most bytes in a table file. By default `bigkey-1024m` just fits.
 * @property {boolean} [shareTables] In a page, leaves a big key in its file, which a worker reads. Tabs then
 *   need no copy of it each, but calls are slower. Node always leaves it there.
 * @property {() => object} [makeWorker] Starts a `Worker` of `wbc-device/worker.js` for `shareTables`, if your
 *   bundler does not bring that file along by itself.
 * @property {Signer} [signer] Keeps the signing key in your hardware.
 * @property {object} [wasm] A `WebAssembly.Module` of `wbc-device/wbc.wasm`, as for `Tables.load`.
 */
/** @typedef {{signal?: AbortSignal}} CallOptions */
/**
 * What the backend answered, which is authentic.
 * @template [Body=Uint8Array<ArrayBuffer>]
 * @typedef {object} Reply
 * @property {number} status The backend's HTTP status, or 502 or 504 if the gateway could not get one.
 * @property {Body} body
 */

/** A browser cannot stream a request on every connection, so it holds the body whole. */
const MAX_BUFFERED_LENGTH = 64 << 20;
const CALL_ID_LENGTH = 16;

/**
 * @param {unknown} value
 * @param {string} name
 */
function utf8(value, name) {
  if (typeof value !== "string") throw check.wrongType(name, "a string", value);
  return check.label(value, name);
}

/**
 * A copy, since the caller may use its buffer again while the call waits for a lease.
 * @param {unknown} body
 */
function wholeBody(body) {
  const bytes = check.label(body, "body");
  if (bytes.length > MAX_BUFFERED_LENGTH && !nodeFs()) {
    throw new RangeError(
      `in a browser a call's body has at most ${MAX_BUFFERED_LENGTH} bytes, so send it in several calls`,
    );
  }
  return new Uint8Array(bytes);
}

/** One installation of an app, as its gateway knows it. Its calls run side by side. */
export class Device {
  #parts;
  #host;

  /**
   * @private
   * @param {unknown} host
   * @param {unknown} parts
   */
  constructor(host, parts) {
    if (!(host instanceof Host)) throw new TypeError("use Device.open");
    this.#host = host;
    this.#parts = /** @type {Parts} */ (parts);
  }

  /**
   * Makes the device. It reads no state and sends nothing to the gateway yet.
   * @param {DeviceOptions} options
   */
  static async open(options) {
    check.options(
      options,
      "gateway",
      "name",
      "anchors",
      "place",
      "onProgress",
      "maxTableLength",
      "shareTables",
      "makeWorker",
      "signer",
      "wasm",
    );
    const { gateway, anchors, place, onProgress, shareTables = false, makeWorker, signer } = options;
    const wasm = await compiledModule(options.wasm);
    if (!Array.isArray(anchors) || anchors.some((anchor) => typeof anchor !== "string")) {
      throw check.wrongType("anchors", "an array of strings", anchors);
    }
    if (utf8(place, "place").length === 0) throw new TypeError("place must not be empty");
    if (onProgress !== undefined) check.callback(onProgress, "onProgress");
    if (typeof shareTables !== "boolean") throw check.wrongType("shareTables", "a boolean", shareTables);
    if (makeWorker !== undefined) check.callback(makeWorker, "makeWorker");
    if (signer !== undefined && !check.hasMethods(signer, "makeKey", "sign")) {
      throw check.wrongType("signer", "an object with makeKey and sign", signer);
    }
    const [name, most] = [utf8(options.name, "name"), check.optionalInteger(options.maxTableLength, "maxTableLength")];
    const parts = {
      transport: typeof gateway === "function" ? gateway : fetchTransport(gateway),
      place: nodeFs() ? folderPlace(place) : originPlace(place),
      signer,
      onProgress,
      engine: await (shareTables && !nodeFs() ? workerEngine(wasm, makeWorker) : LocalEngine.create(wasm)),
    };
    try {
      await parts.engine.run("device", [most], utf8(anchors.map((anchor) => `${anchor},`).join(""), "anchors"), name);
    } catch (error) {
      parts.engine.close();
      throw error;
    }
    return new Device(new Host(parts), parts);
  }

  /**
   * Makes a new key, has `admit` get it admitted, and grows the device's tables. A device that the
   * gateway still accepts is left as it is, and `admit` is not called.
   * @param {(publicKey: string) => unknown} admit Logs the user in afresh, and sends the key, which is in
   *   hex, to your backend. If it throws, or gives a `Response` that is not `ok`, the device keeps the key that it had.
   */
  async enrol(admit) {
    check.callback(admit, "admit");
    /** @param {string} publicKey */
    const checked = async (publicKey) => {
      const answer = await admit(publicKey);
      // `fetch` resolves when a login is refused, and going on would replace a key that may still be wanted.
      if (answer instanceof Response && !answer.ok) {
        throw new WbcError(
          "needs-admission",
          "NeedsAdmission",
          `the key was not admitted: the login got status ${answer.status}`,
        );
      }
    };
    await this.#host.step("enrol", [], { admit: checked });
  }

  /**
   * Sends `body` to a route of the backend, which gets it once at most. An error of the kind
   * `needs-admission` asks for `enrol`. After any other, the backend may or may not have had the call.
   * @param {string} route
   * @param {string | Bytes} body A string stands for its UTF-8.
   * @param {CallOptions} [options]
   * @returns {Promise<Reply>}
   */
  async call(route, body, options = {}) {
    return this.#callOnce(route, wholeBody(body), check.EMPTY, options);
  }

  /**
   * A call that the backend can safely get twice, since it changes nothing or the backend remembers
   * its id. The device sends it again if it finds that its lease has ended.
   * @param {string} route
   * @param {string | Bytes} body
   * @param {Bytes} callId 16 bytes.
   * @param {CallOptions} [options]
   * @returns {Promise<Reply>}
   */
  async callRepeatable(route, body, callId, options = {}) {
    const [bytes, id] = [wholeBody(body), new Uint8Array(check.bytes(callId, "callId"))];
    if (id.length !== CALL_ID_LENGTH)
      throw new RangeError(`callId must have ${CALL_ID_LENGTH} bytes, not ${id.length}`);
    return this.#callOnce(route, bytes, id, options).catch((error) => {
      if (error?.code !== "LeaseLost") throw error;
      return this.#callOnce(route, bytes, id, options);
    });
  }

  /**
   * A call whose reply is a stream. Each piece is authentic, but **the reply is whole only if the stream
   * closes with no error.** A browser first reads all of the body, which may have up to 64 MiB.
   * @param {string} route
   * @param {string | Bytes | Blob | ReadableStream<Uint8Array>} body
   * @param {CallOptions} [options]
   * @returns {Promise<Reply<ReadableStream<Uint8Array<ArrayBuffer>>>>}
   */
  async callStream(route, body, options = {}) {
    let source = body instanceof Blob ? body.stream() : body instanceof ReadableStream ? body : wholeBody(body);
    if (source instanceof ReadableStream && !nodeFs()) {
      source = wholeBody(await gather(pieces(source, options.signal), MAX_BUFFERED_LENGTH));
    }
    const { status, output, stop } = await this.#send(route, source, check.EMPTY, options);
    const reply = new ReadableStream({
      async pull(controller) {
        const next = await output.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
      cancel: stop,
    });
    return { status, body: reply };
  }

  /**
   * Reads ranges of a content. The device stores its licence, and calls `licence` only if it has none,
   * or that one has ended or is for tables that a rotation has replaced, even in the middle of a read.
   * @param {Source} source
   * @param {{name: string | Bytes, licence: () => Promise<Bytes | Reply>}} options The name under which the
   *   content was packed, and what asks your backend for a licence, usually by a call.
   * @returns {Promise<RangeReader>}
   */
  async openContent(source, options) {
    check.options(options, "name", "licence");
    const [label, licence] = [
      new Uint8Array(check.label(options.name, "name")),
      check.callback(options.licence, "licence"),
    ];
    const { engine, place } = this.#parts;
    const fetchLicence = async () => {
      const answer = await licence();
      if (!(answer instanceof Object && "status" in answer)) return answer;
      if (answer.status === 200) return answer.body;
      const kind = answer.status >= 500 ? "try-again" : "refused";
      throw new WbcError(kind, "NoLicence", `the backend gave no licence, but status ${answer.status}`);
    };
    return licensedReader(place, source, label, fetchLicence, async (data, length) => {
      return new Held(engine, "stream", await this.#host.step("unpack", [length], { data, label }));
    });
  }

  /** Lets go of the tables and the lease. The stored state stays, and the device then throws. */
  close() {
    this.#parts.engine.close();
  }

  /**
   * @param {string} route
   * @param {Uint8Array} body
   * @param {Uint8Array} callId
   * @param {CallOptions} options
   */
  async #callOnce(route, body, callId, options) {
    const { status, output } = await this.#send(route, body, callId, options);
    return { status, body: await gather(output) };
  }

  /**
   * Resolves once the reply's first chunk has opened.
   * @param {string} route
   * @param {Uint8Array | ReadableStream<Uint8Array>} body
   * @param {Uint8Array} callId
   * @param {CallOptions} options
   */
  async #send(route, body, callId, options) {
    check.options(options, "signal");
    const [host, { engine, transport }, { signal }] = [this.#host, this.#parts, options];
    signal?.throwIfAborted();
    const starting = host
      .step("call", [], { data: callId, label: utf8(route, "route") })
      .then((pointer) => new Held(engine, "exchange", pointer));
    const exchange = await (signal ? unlessAborted(starting, signal) : starting);
    const request = new AbortController();
    const abort = () => request.abort(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener("abort", abort);

    async function* seal() {
      if (body instanceof Uint8Array) return yield* exchange.push(body, true);
      for await (const piece of pieces(body, request.signal)) yield* exchange.push(piece, false);
      yield* exchange.push(check.EMPTY, true);
    }

    async function* converse() {
      try {
        const sealed = body instanceof Uint8Array ? await gather(seal()) : seal();
        const answer = await post(transport, "call", sealed, request);
        if (answer.status !== 200) {
          request.abort();
          await host.step("refused", [exchange.pointer, answer.status]);
          throw new WbcError(
            "try-again",
            "LeaseLost",
            "the lease had ended, and the call may or may not have been carried out",
          );
        }
        for await (const piece of answer.pieces) yield* exchange.push(piece, false, true);
        yield* exchange.push(check.EMPTY, true, true);
      } catch (error) {
        request.abort(error);
        // Damage in the tables looks like forgery.
        if (error instanceof WbcError && (error.kind === "refused" || error.code.startsWith("Table"))) {
          await host.step("explain", [exchange.pointer]);
        }
        throw error;
      } finally {
        signal?.removeEventListener("abort", abort);
        exchange.free();
      }
    }

    const rest = converse();
    const first = await rest.next();
    async function* output() {
      if (!first.done) yield first.value;
      yield* rest;
    }
    /** @param {unknown} reason */
    const stop = (reason) => {
      request.abort(reason);
      rest.return().catch(() => {});
    };
    return { status: exchange.result, output: output(), stop };
  }
}

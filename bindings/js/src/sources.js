// Where sealed bytes are read from, by range.

import * as check from "./arguments.js";
import { networkFailure } from "./platform.js";
import { RemoteFile } from "./remote.js";

/**
 * A sealed file. A string or a `URL` is fetched with `Range` headers, as is a `Request`, whose
 * headers, credentials, cache mode and signal are kept. Across origins the server must expose `Content-Range`.
 * @typedef {string | URL | Request | Blob | check.Bytes | CustomSource} Source
 */
/**
 * @typedef {object} CustomSource
 * @property {number} size The file's length.
 * @property {(start: number, end: number, signal: AbortSignal) => Part | Promise<Part>} read
 *   Gives the bytes from `start` up to `end`, or just the first of them.
 */
/** @typedef {check.Bytes | ReadableStream<Uint8Array>} Part */

/**
 * @param {Source} source
 * @returns {CustomSource}
 */
export function openSource(source) {
  if (typeof source === "string" || source instanceof URL) return new RemoteFile(new Request(source));
  if (source instanceof Request) return new RemoteFile(source);
  if (source instanceof Blob) return { size: source.size, read: (start, end) => source.slice(start, end).stream() };
  const bytes = check.asBytes(source);
  if (bytes) return { size: bytes.length, read: (start, end) => bytes.subarray(start, end) };
  if (!check.hasMethods(source, "read")) {
    throw check.wrongType("source", "a URL, a Request, a Blob, bytes, or an object with size and read", source);
  }
  const custom = /** @type {CustomSource} */ (source);
  return { size: check.integer(custom.size, "source.size"), read: custom.read.bind(custom) };
}

/**
 * The pieces of a stream or of bytes. Stopping early cancels the stream, and so does the signal.
 * @param {Part} part
 * @param {AbortSignal} [signal]
 * @returns {AsyncGenerator<Uint8Array>}
 */
export async function* pieces(part, signal) {
  if (!(part instanceof ReadableStream)) return yield check.bytes(part, "what a source reads");
  // Safari cannot iterate over a stream.
  const reader = part.getReader();
  const cancel = () => void reader.cancel().catch(() => {});
  // A source may ignore its signal.
  signal?.addEventListener("abort", cancel);
  try {
    for (let next; !signal?.aborted && !(next = await reader.read().catch(networkFailure)).done; ) {
      yield check.bytes(next.value, "what a source reads");
    }
    if (signal?.aborted) throw signal.reason;
  } finally {
    signal?.removeEventListener("abort", cancel);
    cancel();
  }
}

/**
 * Joins the pieces, and stops once it has more than `most` bytes.
 * @param {AsyncIterable<Uint8Array>} source
 */
export async function gather(source, most = Infinity) {
  const parts = [];
  let length = 0;
  for await (const piece of source) {
    parts.push(piece);
    if ((length += piece.length) > most) break;
  }
  const whole = new Uint8Array(length);
  parts.reduce((start, part) => (whole.set(part, start), start + part.length), 0);
  return whole;
}

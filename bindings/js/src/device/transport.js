// A device's requests to its gateway.

import * as check from "../arguments.js";
import { WbcError } from "../error.js";
import { isNetworkFailure, unlessAborted } from "../platform.js";
import { pieces } from "../sources.js";

/** @import { Output } from "../instance.js" */
/** @import { Part } from "../sources.js" */

/**
 * Posts `body` to this path of the gateway, once, and stops when the signal aborts. A `Response` is a
 * right result. The body is a stream only for `callStream`, and never in a browser.
 * @typedef {(path: "challenge" | "ask" | "call", body: Output | ReadableStream<Output>, signal: AbortSignal)
 *   => Promise<{status: number, body: Part | null}>} Transport
 */

/** Longer than the gateway waits for its backend, so that its own answer comes first. */
const SILENCE_MS = 120_000;
/** `fetch` does not report an upload's progress, so one is given the time that this speed needs. */
const SLOWEST_BYTES_PER_MS = 8;

/**
 * @param {unknown} cause
 * @returns {never}
 */
function transportFailure(cause) {
  if (!isNetworkFailure(cause)) throw cause;
  throw new WbcError("try-again", "Io", `the connection to the gateway failed: ${cause.message}`, { cause });
}

/**
 * @param {string | URL} gateway
 * @returns {Transport}
 */
export function fetchTransport(gateway) {
  if (typeof gateway !== "string" && !(gateway instanceof URL)) {
    throw check.wrongType("gateway", "a URL or a function", gateway);
  }
  // A page may give a path on its own origin.
  const base = String(gateway).startsWith("/") ? globalThis.location?.href : undefined;
  const url = URL.canParse(gateway, base) ? new URL(gateway, base) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.search) {
    const message = "the gateway's address is a URL that starts with https:// or http://, with no query";
    throw new WbcError("wrong-use", "GatewayAddress", message);
  }
  const start = url.origin + url.pathname.replace(/\/*$/, "/");
  const settings = /** @type {const} */ ({ method: "POST", redirect: "error", duplex: "half" });
  return (path, body, signal) => fetch(start + path, { ...settings, body, signal }).catch(transportFailure);
}

/**
 * Gives the answer's status and pieces. Only time spent waiting for the gateway counts as silence.
 * @param {Transport} transport
 * @param {Parameters<Transport>[0]} path
 * @param {Output | AsyncGenerator<Output>} body
 * @param {AbortController} [request]
 */
export async function post(transport, path, body, request = new AbortController()) {
  const { signal } = request;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let timer;
  const pause = () => clearTimeout(timer);
  const expire = () => request.abort(new WbcError("try-again", "Io", "the gateway has not answered in time"));
  const wait = (length = 0) => {
    pause();
    timer = setTimeout(expire, SILENCE_MS + length / SLOWEST_BYTES_PER_MS);
  };
  let isAnswered = false;

  /** @param {AsyncGenerator<Output>} source */
  const upload = (source) =>
    new ReadableStream({
      async pull(controller) {
        if (!isAnswered) pause();
        try {
          const next = await source.next();
          if (next.done) controller.close();
          else controller.enqueue(next.value);
          if (!isAnswered) wait();
        } catch (error) {
          // So that the caller gets this error, and not what the transport makes of it.
          request.abort(error);
          throw error;
        }
      },
      cancel: () => void source.return(undefined).catch(() => {}),
    });

  /** @param {Part} part */
  async function* download(part) {
    try {
      wait();
      for await (const piece of pieces(part, signal)) {
        pause();
        yield piece;
        wait();
      }
    } catch (error) {
      if (!(error instanceof WbcError && error.code === "Fetch")) throw error;
      transportFailure(error.cause);
    } finally {
      pause();
    }
  }

  try {
    signal.throwIfAborted();
    wait(body instanceof Uint8Array ? body.length : 0);
    const answer = await unlessAborted(
      transport(path, body instanceof Uint8Array ? body : upload(body), signal),
      signal,
    );
    return {
      status: check.integer(answer?.status, "a transport's status", 999),
      pieces: download(answer.body ?? check.EMPTY),
    };
  } finally {
    isAnswered = true;
    pause();
  }
}

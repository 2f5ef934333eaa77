// The tests need the `wbc` command on the PATH, and the repository's vectors.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import serveStatic from "serve-static";
import { Tables, WbcError } from "wbc-device";

export const VECTORS = process.env.WBC_VECTORS ?? join(import.meta.dirname, "../../../vectors");
export const KEY = join(VECTORS, "format-1/server.key");

export const folder = mkdtempSync(join(tmpdir(), "wbc-js-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

export const read = (...path) => new Uint8Array(readFileSync(join(...path)));
export const frozen = (name) => read(VECTORS, "format-2", name);
export const fromHex = (hex) => new Uint8Array(Buffer.from(hex, "hex"));
export const concat = (pieces) => new Uint8Array(Buffer.concat(pieces));
export const pattern = (length) =>
  new Uint8Array(
    Buffer.alloc(
      length,
      Uint8Array.from({ length: 251 }, (_, i) => i),
    ),
  );

export function save(name, bytes) {
  writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

/** The input is a file, since Deno writes all of a pipe's input before it reads any output. */
export function wbc(words, input) {
  const files = input === undefined ? [] : [save("input", input)];
  return new Uint8Array(execFileSync("wbc", [...words, "--quiet", ...files], { maxBuffer: 1 << 30 }));
}

/** It takes several turns, since finalizers run later, and Bun keeps whatever a stale stack still points to. */
export async function collectGarbage(turns = 5) {
  for (let i = 0; i < turns; i++) {
    await sleep(1);
    if (globalThis.Bun) globalThis.Bun.gc(true);
    else globalThis.gc();
  }
  await sleep(1);
}

/** The server's side for one device, and that device's tables. */
export async function provisioned(suite = "space-16", device = "phone") {
  const fromKey = ["--key", KEY, "--cipher", suite, "--device", device];
  const file = wbc(["compile", ...fromKey, "-o", "-"]);
  return {
    file,
    tables: await Tables.load(file),
    encrypt: (plaintext, ...words) => wbc(["encrypt", ...fromKey, ...words], plaintext),
    decrypt: (sealed, ...words) => wbc(["decrypt", ...fromKey, ...words], sealed),
  };
}

/** The header of a table file, however large the rest would be. */
export async function tableHeader(fromKey) {
  const compiler = spawn("wbc", ["compile", ...fromKey, "-o", "-"], { stdio: ["ignore", "pipe", "ignore"] });
  let header = Buffer.alloc(0);
  for await (const piece of compiler.stdout) if ((header = Buffer.concat([header, piece])).length >= 4096) break;
  compiler.kill();
  return header.subarray(0, 4096);
}

/** A content that the command has packed, and the options with which `device` opens it. */
export function packed(plaintext, { suite, device }, ...words) {
  const name = "film";
  const content = wbc(["pack", "--key", KEY, "--name", name, ...words], plaintext);
  const fromKey = ["--key", KEY, "--cipher", suite, "--device", device];
  const licence = wbc(["license", ...fromKey, "--name", name, "-o", "-", save("packed", content)]);
  return { content, licensed: { licence, name } };
}

export function flipped(bytes, index) {
  const copy = bytes.slice();
  copy[index] ^= 1 << index % 8;
  return copy;
}

/** A validator for `assert.throws` and `assert.rejects`. */
export const failure = (kind, code) => (error) => {
  assert(error instanceof WbcError, error ?? "there was no error");
  assert.deepEqual([error.kind, error.code], [kind, code ?? error.code], error.message);
  return true;
};

/** Damage to a header can make it name another key. */
export const refusal = (error) => failure(error?.kind === "wrong-key" ? "wrong-key" : "refused")(error);

/** What came out of a stream, and the error that ended it, if any. */
export async function drain(stream) {
  const pieces = [];
  try {
    for await (const piece of stream) pieces.push(piece);
    return { bytes: concat(pieces) };
  } catch (error) {
    return { bytes: concat(pieces), error };
  }
}

export function inPieces(bytes, length) {
  const count = Math.ceil(bytes.length / length);
  return ReadableStream.from(Array.from({ length: count }, (_, i) => bytes.subarray(i * length, (i + 1) * length)));
}

/** A store that answers a turn of the event loop later. */
export function memoryStore(records = new Map()) {
  const later = () => new Promise(setImmediate);
  return {
    records,
    writes: 0,
    async load(slot) {
      await later();
      return records.get(slot);
    },
    async replace(slot, old, next) {
      await later();
      if (String(records.get(slot)) !== String(old)) return false;
      records.set(slot, next);
      this.writes++;
      return true;
    },
  };
}

/** Serves on the loopback interface until the test ends. Gives the origin. */
export async function serve(test, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  test.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

export function files(root, options) {
  const handler = serveStatic(root, options);
  return (request, response) => handler(request, response, (error) => response.writeHead(error?.status ?? 404).end());
}

/** Loads tables, and gives their module's memory too. With `mirror`, they take the server's part in messages. */
export async function loadWatched(file, { mirror = false } = {}) {
  const { instantiate } = WebAssembly;
  let memory;
  WebAssembly.instantiate = async (...values) => {
    const { exports } = await instantiate(...values);
    memory = exports.memory;
    return { exports: { ...exports, load: (skipChecksum, senders) => exports.load(skipChecksum, senders, mirror) } };
  };
  try {
    return { tables: await Tables.load(file), memory };
  } finally {
    WebAssembly.instantiate = instantiate;
  }
}

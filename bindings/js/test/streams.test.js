import assert from "node:assert/strict";
import { Duplex, Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { test } from "node:test";
import { createGunzip, gzipSync } from "node:zlib";
import { Tables } from "wbc-device";
import {
  collectGarbage,
  VECTORS,
  concat,
  drain,
  failure,
  flipped,
  inPieces,
  loadWatched,
  pattern,
  provisioned,
  read,
  refusal,
} from "./support.js";

const { file, tables, encrypt, decrypt } = await provisioned("spnbox-16");

test("messages go to and from the command", async () => {
  for (const length of [0, 64, 65535, 65536, 65537, 131072, 300000]) {
    const [plaintext, options] = [pattern(length), { associatedData: "für dich" }];
    assert.deepEqual(decrypt(tables.seal(plaintext, options), "--aad", "für dich"), plaintext);
    const opened = tables.open(encrypt(plaintext, "--aad", "für dich"), options);
    assert.deepEqual(opened, plaintext);
    assert.equal(opened.buffer.byteLength, length);
  }
});

test("streams go to and from the command, however they are cut", async () => {
  const plaintext = pattern(200000);
  for (const [chunkSize, cut] of [
    [256, 97],
    [65536, 65536],
    [4096, 1 << 20],
  ]) {
    const { bytes } = await drain(inPieces(plaintext, cut).pipeThrough(tables.sealStream({ chunkSize })));
    assert.deepEqual(decrypt(bytes), plaintext);
    const sealed = encrypt(plaintext, "--chunk-size", `${chunkSize}`);
    assert.equal(sealed.length, bytes.length);
    assert.deepEqual(await drain(inPieces(sealed, cut).pipeThrough(tables.openStream())), { bytes: plaintext });
  }
});

test("every message has its own salt", () => {
  const sealed = Array.from({ length: 300 }, () => String(tables.seal(pattern(0))));
  assert.equal(new Set(sealed).size, sealed.length);
});

test("damage is refused, and only a true prefix comes out", async () => {
  const plaintext = pattern(600);
  const sealed = tables.seal(plaintext, { chunkSize: 256 });
  const chunks = sealed.length - 600 - 3 * 32;
  const [header, a, b, c] = [[0, chunks], [chunks, chunks + 288], [chunks + 288, chunks + 576], [chunks + 576]].map(
    (span) => sealed.subarray(...span),
  );
  const damaged = [
    ...Array.from(sealed, (_, i) => flipped(sealed, i)),
    ...Array.from(sealed, (_, i) => sealed.subarray(0, i)),
    ...[
      [sealed, pattern(1)],
      [sealed, sealed],
      [header, b, a, c],
      [header, a, c],
      [header, a, a, b, c],
    ].map(concat),
  ];
  for (const bytes of damaged) {
    assert.throws(() => tables.open(bytes), refusal);
    await assert.rejects(async () => (await tables.openRanges(bytes)).read(), refusal);
    const outcome = await drain(inPieces(bytes, 300).pipeThrough(tables.openStream()));
    refusal(outcome.error);
    assert.deepEqual(outcome.bytes, plaintext.subarray(0, outcome.bytes.length));
  }
  const long = tables.seal(pattern(200000));
  for (const bytes of [flipped(long, 150000), long.subarray(0, -1)]) assert.throws(() => tables.open(bytes), refusal);
});

test("an error names its cause", async () => {
  const sealed = tables.seal(pattern(9), { associatedData: "a" });
  const { tables: other } = await provisioned("spnbox-16", "tablet");
  assert.throws(() => tables.open(sealed), {
    name: "WbcError",
    code: "Unauthentic",
    message: /^chunk 0 is not authentic/,
  });
  assert.throws(() => other.open(sealed), failure("wrong-key", "DeviceMismatch"));
  assert.throws(() => tables.open(file), /this is a table file, not a sealed file/);
  assert.throws(() => tables.seal(sealed, { chunkSize: 1000 }), failure("wrong-use", "ChunkSize"));
});

test("a stream says which end sealed it, and tables can refuse their own", async () => {
  const [own, fromServer] = [tables.seal(pattern(5)), encrypt(pattern(5))];
  const unmarked = read(VECTORS, "format-1/spnbox-16.wbc");
  assert.deepEqual(
    [own, fromServer, unmarked].map((bytes) => tables.sealedBy(bytes)),
    ["device", "server", undefined],
  );
  assert.deepEqual(tables.open(own), pattern(5));
  const wary = await Tables.load(file, { senders: "peer" });
  assert.deepEqual(wary.open(fromServer), pattern(5));
  assert.throws(() => wary.open(own), failure("refused", "Reflected"));
  await assert.rejects(wary.openRanges(own), failure("refused", "Reflected"));
  failure("refused", "Reflected")((await drain(inPieces(own, 9).pipeThrough(wary.openStream()))).error);

  const old = (extension) => read(VECTORS, `format-1/spnbox-8.${extension}`);
  const openOld = async (senders) =>
    (await Tables.load(old("tables"), { senders })).open(old("wbc"), { associatedData: "frozen" });
  assert.deepEqual(await openOld("peer"), pattern(600));
  await assert.rejects(openOld("marked-peer"), failure("refused", "Unmarked"));
});

test("the usual wrappers give all of a stream, or an error", async () => {
  const members = Array.from({ length: 20 }, (_, i) => gzipSync(pattern(100 + i)));
  const sealed = tables.seal(concat(members), { chunkSize: 256 });
  const plaintext = concat(members.map((_, i) => pattern(100 + i)));
  const opened = (bytes) => inPieces(bytes, 100).pipeThrough(tables.openStream());
  const throughNode = async (...streams) => new Uint8Array(await pipeline(...streams, createGunzip(), buffer));
  const wrappers = [
    (bytes) => throughNode(Readable.fromWeb(opened(bytes))),
    (bytes) => throughNode(Readable.from([bytes]), Duplex.fromWeb(tables.openStream())),
    async (bytes) => throughNode(Readable.fromWeb((await tables.openRanges(bytes)).stream())),
  ];
  if (globalThis.Deno) console.log("NOT RUN in Deno: DecompressionStream, which there takes only one gzip member");
  else wrappers.push((bytes) => new Response(opened(bytes).pipeThrough(new DecompressionStream("gzip"))).arrayBuffer());
  for (const wrapper of wrappers) {
    assert.deepEqual(new Uint8Array(await wrapper(sealed)), plaintext);
    for (let cut = 1; cut < sealed.length; cut += 97) await assert.rejects(wrapper(sealed.subarray(0, -cut)));
  }
});

test("a stream that has failed goes on failing, and a failed source is never sealed whole", async () => {
  const reader = inPieces(flipped(tables.seal(pattern(900), { chunkSize: 256 }), 100), 300)
    .pipeThrough(tables.openStream())
    .getReader();
  for (let i = 0; i < 3; i++) await assert.rejects(reader.read(), failure("refused", "Unauthentic"));
  async function* failing() {
    yield pattern(900);
    await new Promise(setImmediate);
    throw new Error("unplugged");
  }
  const { bytes, error } = await drain(
    ReadableStream.from(failing()).pipeThrough(tables.sealStream({ chunkSize: 256 })),
  );
  assert.equal(error.message, "unplugged");
  assert.throws(() => tables.open(bytes), refusal);
});

test("readers that are dropped hold none of the module's memory", async () => {
  const { tables, memory } = await loadWatched(file);
  const sealed = tables.seal(pattern(70000));
  for (let i = 0; i < 50; i++) await (await tables.openRanges(sealed)).read(0, 1);
  assert(memory.buffer.byteLength < 3 << 20);
});

test("memory that runs out is an error, and the tables go on working", async () => {
  const { tables, memory } = await loadWatched(file);
  const sealed = tables.seal(pattern(70000));
  // The module's allocator cannot use what others have added, and WebAssembly ends at 4 GiB.
  memory.grow(65536 - 32 - memory.buffer.byteLength / 65536);
  const streams = [];
  assert.throws(
    () => {
      while (streams.length < 100) streams.push(tables.sealStream());
    },
    failure("try-again", "OutOfMemory"),
  );
  await assert.rejects(tables.openRanges(sealed), failure("try-again", "OutOfMemory"));
  assert.throws(
    () => tables.seal(pattern(1), { associatedData: pattern(8 << 20) }),
    failure("try-again", "OutOfMemory"),
  );
  assert.deepEqual(tables.open(tables.seal(pattern(1000))), pattern(1000));
  await Promise.all(streams.map((stream) => stream.writable.abort()));
  streams.length = 0;
  await collectGarbage();
  assert.deepEqual(tables.open(sealed), pattern(70000));
});

test("a long stream or message takes under 1 MiB of the module's memory", async () => {
  const { tables, memory } = await loadWatched(file);
  const [before, plaintext] = [memory.buffer.byteLength, pattern(8 << 20)];
  const { bytes } = await drain(inPieces(plaintext, 3 << 20).pipeThrough(tables.sealStream()));
  assert.equal((await drain(inPieces(bytes, 3 << 20).pipeThrough(tables.openStream()))).bytes.length, plaintext.length);
  assert.deepEqual(tables.open(bytes), plaintext);
  assert(memory.buffer.byteLength - before < 1 << 20);
});

test("streams that are aborted or abandoned are freed", async () => {
  const { tables, memory } = await loadWatched(file);
  for (let i = 0; i < 30; i++) {
    await tables.sealStream().writable.abort();
    tables.sealStream();
    await collectGarbage(1);
  }
  assert(memory.buffer.byteLength < 3 << 20);
});

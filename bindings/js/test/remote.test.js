import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { collectGarbage, drain, failure, flipped, packed, pattern, provisioned, serve } from "./support.js";

const { tables } = await provisioned("bigkey-1m");
const plaintext = pattern(1 << 20);
const { content, licensed } = packed(plaintext, tables);
const kinds = {
  sealed: [tables.seal(plaintext), (source) => tables.openRanges(source)],
  content: [content, (source) => tables.openContent(source, licensed)],
};

/** Serves ranges of `site.bytes`, and notes them. `site.send` writes each body. */
async function host(t, bytes) {
  const site = { bytes, asked: [], send: (response, body) => response.end(body) };
  site.url = await serve(t, (request, response) => {
    const [first, last] = request.headers.range.match(/\d+/g).map(Number);
    const body = site.bytes.subarray(first, last + 1);
    site.asked.push(body.length);
    const range = `bytes ${first}-${first + body.length - 1}/${site.bytes.length}`;
    site.send(response.writeHead(206, { "Content-Range": range, "Content-Length": body.length }), body);
  });
  return site;
}

for (const [kind, [bytes, open]] of Object.entries(kinds)) {
  test(`${kind}: adjacent reads fetch their chunk once, in turn or at once`, async (t) => {
    const site = await host(t, bytes);
    const reader = await open(site.url);
    const read = async (start, length = 4096) =>
      assert.deepEqual(await reader.read(start, start + length), plaintext.subarray(start, start + length));
    const starts = (chunk) => Array.from({ length: 16 }, (_, i) => chunk * 65536 + i * 4096);
    const chunksFetched = () => Math.floor(site.asked.splice(0).reduce((sum, length) => sum + length, 0) / 65536);
    chunksFetched();
    for (const start of starts(2)) await read(start);
    assert.equal(chunksFetched(), 1);
    await Promise.all(starts(4).map((start) => read(start)));
    assert.equal(chunksFetched(), 1);
    for (const start of [400000, 600000]) await read(start, 200000);
    assert.equal(chunksFetched(), 7);
  });

  test(`${kind}: a chunk that came damaged is fetched again`, async (t) => {
    const site = await host(t, flipped(bytes, 100000));
    const reader = await open(site.url);
    await assert.rejects(reader.read(100000, 100001), failure("refused"));
    site.bytes = bytes;
    assert.deepEqual(await reader.read(), plaintext);
  });

  test(`${kind}: when a server hangs up on a paused stream, the rest is asked for`, async (t) => {
    const site = await host(t, bytes);
    const film = await open(site.url);
    const paused = new Promise((resolve) => {
      site.send = (response, body) => {
        if (body.length < bytes.length - 10000) response.end(body);
        else response.write(body.subarray(0, 200000), () => resolve(response));
      };
    });
    const stream = film.stream();
    const reader = stream.getReader();
    const [{ value: first }, response] = await Promise.all([reader.read(), paused]);
    await once(response.socket.resetAndDestroy(), "close");
    reader.releaseLock();
    const rest = await drain(stream);
    assert.deepEqual(rest, { bytes: plaintext.subarray(first.length) });
  });

  test(`${kind}: a request's signal aborts a read, even after garbage collection`, async (t) => {
    for (const sendsSome of [false, true]) {
      const [site, aborting] = [await host(t, bytes), new AbortController()];
      const reader = await open(new Request(site.url, { signal: aborting.signal }));
      const stalled = new Promise((resolve) => {
        site.send = (response, body) => resolve((sendsSome && response.write(body.subarray(0, 9)), response));
      });
      const reading = reader.read(300000, 300001);
      const closed = once(await stalled, "close");
      await collectGarbage();
      aborting.abort(new Error("enough"));
      await assert.rejects(reading, /enough/);
      await closed;
      await assert.rejects(reader.read(), /enough/);
    }
  });

  test(`${kind}: a redirect is followed`, async (t) => {
    const { url } = await host(t, bytes);
    const moved = await serve(t, (_, response) => response.writeHead(308, { Location: url }).end());
    assert.deepEqual(await (await open(moved)).read(), plaintext);
  });

  test(`${kind}: a server that sends more than was asked for is hung up on`, async (t) => {
    const endless = await serve(t, ({ headers }, response) => {
      const more = () => response.write(pattern(65536), (error) => error || more());
      response.writeHead(206, {
        "Content-Range": `bytes ${parseInt(headers.range.slice("bytes=".length))}-${2 ** 40}/${2 ** 41}`,
      });
      more();
    });
    await assert.rejects(open(endless), failure("refused"));
  });
}

test("a content's first byte comes after two round trips", async (t) => {
  const small = packed(plaintext, tables, "--chunk-size", "256");
  for (const [film, start] of [
    [{ content, licensed }, 0],
    [{ content, licensed }, 500000],
    [small, 0],
  ]) {
    // Each request is answered only once the reader can do nothing more without it.
    let [waiting, rounds, isDone] = [[], 0, false];
    t.mock.method(globalThis, "fetch", async (_, { headers }) => {
      await new Promise((resolve) => waiting.push(resolve));
      const [first, last] = headers.get("Range").match(/\d+/g).map(Number);
      const range = `bytes ${first}-${last}/${film.content.length}`;
      return new Response(film.content.slice(first, last + 1), { status: 206, headers: { "Content-Range": range } });
    });
    const firstPiece = (async () => {
      const reader = (await tables.openContent("http://127.0.0.1/film", film.licensed)).stream(start).getReader();
      const { value } = await reader.read();
      await reader.cancel();
      return value;
    })().finally(() => (isDone = true));
    while (rounds < 2 && !isDone) {
      await new Promise((resolve) => setTimeout(resolve, 20));
      if (waiting.length > 0) rounds++;
      for (const answer of waiting.splice(0)) answer();
    }
    assert.equal((await firstPiece)[0], plaintext[start]);
  }
});

test("WebCrypto opens only boxes whose hash is right, and the module opens them where there is none", async (t) => {
  const decrypt = t.mock.method(crypto.subtle, "decrypt");
  const damaged = await tables.openContent(flipped(content, 100000), licensed);
  await assert.rejects(damaged.read(65536, 65537), failure("refused", "UnauthenticContent"));
  assert.equal(decrypt.mock.callCount(), 0);
  assert.deepEqual(await damaged.read(200000, 300000), plaintext.subarray(200000, 300000));
  assert.equal(decrypt.mock.callCount(), 2);
  const secure = Object.getOwnPropertyDescriptor(globalThis, "crypto");
  t.after(() => Object.defineProperty(globalThis, "crypto", secure));
  Object.defineProperty(globalThis, "crypto", { value: {} });
  assert.deepEqual(await damaged.read(200000, 300000), plaintext.subarray(200000, 300000));
  assert.equal(decrypt.mock.callCount(), 2);
});

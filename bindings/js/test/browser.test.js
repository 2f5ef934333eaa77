import assert from "node:assert/strict";
import { cpSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { OBEDIENCE, crashAndRelaunch, launchBrowser, notRun } from "./browsers.js";
import {
  VECTORS,
  files,
  folder,
  loadWatched,
  memoryStore,
  packed,
  pattern,
  provisioned,
  read,
  serve,
} from "./support.js";

let browser = await launchBrowser();
after(() => browser.close());
const page = await browser.newPage();

const site = join(folder, "site");
for (const part of ["src", "dist"]) {
  cpSync(new URL(`../${part}`, import.meta.resolve("wbc-device")), join(site, "wbc-device", part), { recursive: true });
}
const imports = { "wbc-device": "./wbc-device/src/index.js" };
writeFileSync(join(site, "index.html"), `<script type="importmap">${JSON.stringify({ imports })}</script>${OBEDIENCE}`);
writeFileSync(join(site, "browser.tables"), (await provisioned("space-16", "browser")).file);

test("a page's messages and streams go to and from the command, and a cut stream fails", async (t) => {
  await page.goto(await serve(t, files(site)));
  for (const suite of ["space-16", "spnbox-16", "wem-16", "bigkey-1m"]) {
    const { file, encrypt, decrypt } = await provisioned(suite);
    writeFileSync(join(site, suite), file);
    writeFileSync(join(site, `${suite}.wbc`), encrypt(pattern(70000)));
    const { whole, streamed, cut } = await page.evaluate(async (suite) => {
      const { Tables } = await import("wbc-device");
      const tables = await Tables.load(await fetch(suite));
      const sealed = await (await fetch(`${suite}.wbc`)).blob();
      const opened = (blob) => blob.stream().pipeThrough(tables.openStream());
      return {
        whole: tables.seal(tables.open(await sealed.arrayBuffer()).slice(-99)),
        streamed: await new Response(opened(sealed).pipeThrough(tables.sealStream())).bytes(),
        cut: await opened(sealed.slice(0, -1))
          .pipeTo(new WritableStream())
          .catch((error) => error.kind),
      };
    }, suite);
    assert.deepEqual([decrypt(whole), decrypt(streamed), cut], [pattern(70000).slice(-99), pattern(70000), "refused"]);
  }
});

test("a page reads a range of a content from a web server", async (t) => {
  cpSync(join(VECTORS, "format-2"), site, { recursive: true });
  await page.goto(await serve(t, files(site)));
  const scene = await page.evaluate(async () => {
    const { Tables } = await import("wbc-device");
    const tables = await Tables.load(await fetch("bigkey-1m.tables"));
    const licence = await (await fetch("bigkey-1m.licence")).arrayBuffer();
    const film = await tables.openContent("film.content", { licence, name: "film" });
    return new Response(film.stream(60000, 69000)).bytes();
  });
  assert.deepEqual(scene, pattern(69000).subarray(60000));
});

test("a content that is packed again at the same address opens after a reload", async (t) => {
  const origin = await serve(t, files(site, { maxAge: "1d" }));
  const device = { suite: "space-16", device: "phone" };
  writeFileSync(join(site, "phone.tables"), (await provisioned()).file);
  for (const length of [300000, 400000]) {
    const { content, licensed } = packed(pattern(length), device);
    writeFileSync(join(site, "film"), content);
    utimesSync(join(site, "film"), length, length);
    await page.goto(origin);
    const end = await page.evaluate(async (licensed) => {
      const { Tables } = await import("wbc-device");
      const film = await (await Tables.load(await fetch("phone.tables"))).openContent("film", licensed);
      return (await film.read()).slice(-1000);
    }, licensed);
    assert.deepEqual(end, pattern(length).subarray(-1000));
  }
});

test("a worker leaves a big key in the private file system", async (t) => {
  const { file, encrypt, decrypt } = await provisioned("bigkey-4m");
  writeFileSync(join(site, "big.tables"), file);
  writeFileSync(join(site, "big.wbc"), encrypt(pattern(200000)));
  cpSync(join(import.meta.dirname, "worker.js"), join(site, "worker.js"));
  await page.goto(await serve(t, files(site)));
  if (!(await page.evaluate(() => "storage" in navigator))) return notRun(t, "it has no such file system");
  const outcome = await page.evaluate(
    () =>
      new Promise((resolve, reject) => {
        Object.assign(new Worker("worker.js", { type: "module" }), {
          onmessage: ({ data }) => resolve(data),
          onerror: reject,
        });
      }),
  );
  assert.deepEqual(outcome, {
    sealed: outcome.sealed,
    damaged: "TableChecksum",
    closed: ["TableRead", "InvalidStateError"],
  });
  assert.deepEqual(decrypt(outcome.sealed), pattern(200000));
});

test("records in IndexedDB outlast a crash of the browser, and are shared by racing tabs", async (t) => {
  const [{ tables: server }, store] = [
    await loadWatched(read(site, "browser.tables"), { mirror: true }),
    memoryStore(),
  ];
  await server.provision(store);
  const command = await server.sender(store).seal(pattern(3));
  const origin = await serve(t, files(site));
  const exchange = async (tab, isNew) => {
    await tab.goto(origin);
    return tab.evaluate(
      async ({ command, isNew }) => {
        const { Tables, indexedDbStore } = await import("wbc-device");
        const [tables, store] = [await Tables.load(await fetch("browser.tables")), indexedDbStore("wbc")];
        if (isNew) return tables.provision(store);
        const opened = await tables
          .receiver(store)
          .open(command)
          .then(String, (error) => error.code);
        return { opened, sent: await Promise.all([1, 2, 3].map(() => tables.sender(store).seal(new Uint8Array(1)))) };
      },
      { command, isNew },
    );
  };
  await exchange(page, true);
  const outcomes = await Promise.all([exchange(page), exchange(await browser.newPage())]);
  browser = await crashAndRelaunch(browser);
  outcomes.push(await exchange(await browser.newPage()));
  assert.deepEqual(outcomes.map(({ opened }) => opened).sort(), ["0,1,2", "Replayed", "Replayed"]);
  const receiver = server.receiver(store);
  for (const message of outcomes.flatMap(({ sent }) => sent))
    assert.deepEqual(await receiver.open(message), new Uint8Array(1));
});

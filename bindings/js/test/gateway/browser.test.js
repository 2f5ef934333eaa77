/* global Device, device, echo, enrol, logins, playable, start */

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { crashAndRelaunch, isChromium, launchBrowser, notRun } from "../browsers.js";
import { read } from "../support.js";
import { CONTROL, control, film, makeSite, pack, seek, stateOf, visit } from "./support.js";

makeSite();
let browser = await launchBrowser();
after(() => browser.close());
let page = await browser.newPage();
const DRIVER = "it needs Chromium's debugging protocol";
const echoed = (tab, text = "x") => tab.evaluate((text) => echo(text), text);

test("a page enrols, and goes on after a reload and a restart of the gateway", async () => {
  await visit(page, "page");
  assert.equal(await echoed(page), "NeedsAdmission");
  const [asked, canAsk] = await page.evaluate(async () => {
    let asked = 0;
    if (navigator.storage) navigator.storage.persist = async () => asked++;
    await enrol();
    return [asked, "storage" in navigator];
  });
  assert.equal(asked, Number(canAsk));
  assert.equal(await echoed(await visit(page, "page")), "x");
  await control("restart");
  assert.equal(await echoed(page), "x");
  const key = await page.evaluate(async () => {
    const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
    const database = await result(indexedDB.open("wbc-device-page"));
    const { type, extractable } = await result(database.transaction("records").objectStore("records").get("key-0"));
    database.close();
    return { type, extractable };
  });
  assert.deepEqual(key, { type: "private", extractable: false });
});

test("a request is buffered up to its limit, and a reply streams", async () => {
  const outcome = await page.evaluate(async () => {
    const reply = await device.callStream("echo", new Blob([new Uint8Array(300_000).fill(7)]));
    const pieces = [];
    await reply.body.pipeTo(new WritableStream({ write: (piece) => void pieces.push(piece) }));
    const endless = new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(8 << 20)) });
    const refusal = await device.callStream("echo", endless).catch((error) => error.name);
    return [pieces.length > 1, pieces.flatMap((piece) => [...piece]).filter((byte) => byte === 7).length, refusal];
  });
  assert.deepEqual(outcome, [true, 300_000, "RangeError"]);
});

test("a page that sleeps past its lease takes another", async (t) => {
  await control("restart?lease-seconds=5");
  t.after(() => control("restart"));
  assert.equal(await echoed(await visit(page, "page")), "x");
  const session = await browser.newCDPSession?.(page);
  await session?.send("Page.setWebLifecycleState", { state: "frozen" });
  await sleep(6000);
  await session?.send("Page.setWebLifecycleState", { state: "active" });
  assert.equal(await echoed(page), "x");
});

test("tables in IndexedDB outlast the coming of a file system, and a rotation deletes them", async () => {
  const withoutFiles = async () => {
    await visit(page, "updated");
    await page.evaluate(() => (delete window.FileSystemWritableFileStream, start("updated")));
  };
  const tablesInDatabase = () =>
    page.evaluate(async () => {
      const { transact } = await import(new URL("src/database.js", location).href);
      const keys = await transact("wbc-device-updated", "readonly", "", (_, records) => records.getAllKeys());
      return keys.result.filter((name) => name.endsWith(".tables"));
    });
  await withoutFiles();
  await page.evaluate(() => enrol());
  const [old] = await tablesInDatabase();
  assert.match(old, /tables/);
  assert.equal(await echoed(await visit(page, "updated", { shareTables: true })), "x");
  await control("rotate/updated");
  for (const lease of ["rotates", "uses the new tables", "deletes the old"]) {
    assert.equal(await echoed(await visit(page, "updated"), lease), lease);
  }
  assert(!(await tablesInDatabase()).includes(old));
});

test("cleared storage needs admission, and nothing enrols by itself", async (t) => {
  if (!isChromium) return notRun(t, DRIVER);
  const session = await browser.newCDPSession(page);
  await session.send("Storage.clearDataForOrigin", { origin: CONTROL, storageTypes: "all" });
  assert.equal(await echoed(await visit(page, "page")), "NeedsAdmission");
  await page.evaluate(() => enrol("space-8"));
  assert.equal(await echoed(page), "x");
});

test("eight tabs enrol and call at once, with one login", async () => {
  const tabs = await Promise.all(
    Array.from({ length: 8 }, async (_, i) => visit(await browser.newPage(), "tabs", { shareTables: i % 2 === 0 })),
  );
  const counts = await Promise.all(tabs.map((tab) => tab.evaluate(() => enrol().then(() => logins))));
  assert.equal(
    counts.reduce((sum, count) => sum + count),
    1,
  );
  assert.deepEqual(await Promise.all(tabs.map((tab, i) => echoed(tab, `${i}`))), [..."01234567"]);
  assert.equal((await stateOf("tabs")).locked, false);
  const refusal = await tabs[0].evaluate(() =>
    Device.open({ gateway: "/", name: "a", anchors: [], place: "a", shareTables: true }).catch((error) => [
      error.name,
      error.code,
    ]),
  );
  assert.deepEqual(refusal, ["WbcError", "NoAnchor"]);
  await Promise.all(tabs.map((tab) => tab.close()));
});

test("a tab that shares its table's file never loads it, unless the browser has no read-only handles", async (t) => {
  if (!isChromium) return notRun(t, DRIVER);
  for (const hasHandles of [true, false]) {
    await visit(page, "tabs");
    await page.evaluate(() => {
      const { arrayBuffer } = Blob.prototype;
      window.loaded = 0;
      Blob.prototype.arrayBuffer = function () {
        window.loaded += this.size;
        return arrayBuffer.call(this);
      };
      return start("tabs", { shareTables: true });
    });
    if (!hasHandles)
      await page
        .workers()
        .at(-1)
        .evaluate(() => delete globalThis.FileSystemSyncAccessHandle.prototype.mode);
    assert.equal(await echoed(page), "x");
    assert.equal((await page.evaluate(() => window.loaded)) < 10_000, hasHandles);
  }
});

for (const shareTables of [false, true]) {
  test(`a film plays and seeks, past a stopped service worker and its licence's end (shareTables: ${shareTables})`, async (t) => {
    if (shareTables && !isChromium) return notRun(t, DRIVER);
    const bytes = read(film());
    const [name, url] = [`viewer-${shareTables}`, pack("film", bytes)];
    await visit(page, name, { shareTables });
    const duration = await page.evaluate(async (url) => {
      await enrol();
      await navigator.serviceWorker.register("worker.js", { type: "module" });
      window.licences = 0;
      const licence = () => device.call(`licence/${600 * ++window.licences}`, "film");
      window.media = await playable(await device.openContent(url, { name: "film", licence }), { type: "video/mp4" });
      const video = Object.assign(document.querySelector("video"), { src: window.media.url });
      await video.play();
      return video.duration;
    }, url);
    assert.equal(duration, 60);
    await seek(page, 41.5);

    const session = await browser.newCDPSession?.(page);
    await session?.send("ServiceWorker.enable");
    await session?.send("ServiceWorker.stopAllWorkers");
    await seek(page, 23.5);
    await session?.send("ServiceWorker.stopAllWorkers");
    for (const thread of [page, ...(page.workers?.() ?? [])]) {
      await thread.evaluate(() => {
        const { now } = Date;
        Date.now = () => now() + 700_000;
      });
    }
    await page.evaluate(() => {
      // Another address, so that nothing comes from what the element has buffered.
      return Object.assign(document.querySelector("video"), { src: `${window.media.url}?again` }).play();
    });
    await seek(page, 55.5);
    assert.equal(await page.evaluate(() => window.licences), 2);

    const answers = await page.evaluate(async () => {
      const get = async (headers) => {
        const answer = await fetch(window.media.url, { headers });
        return [answer.status, (await answer.arrayBuffer()).byteLength];
      };
      const answers = await Promise.all(
        [{}, { Range: "bytes=-5" }, { Range: "bytes=3-9" }, { Range: "bytes=999999999-" }].map(get),
      );
      window.media.close();
      return [...answers, await get()];
    });
    assert(bytes.length > 3 << 20);
    assert.deepEqual(answers, [
      [200, bytes.length],
      [206, 5],
      [206, 7],
      [416, 0],
      [404, 0],
    ]);
  });
}

test("a browser that is killed while it writes its tables finishes the enrolment, with no second login", async () => {
  await visit(page, "killed");
  await page.evaluate(
    () =>
      new Promise((stalled, failed) => {
        const stall = () => (stalled(), new Promise(() => {}));
        const file = navigator.storage && FileSystemWritableFileStream.prototype;
        if (file) {
          const { write } = file;
          let count = 0;
          file.write = function (bytes) {
            const written = write.call(this, bytes);
            return ++count < 3 ? written : stall();
          };
        } else {
          // A table goes into IndexedDB in one write, and this is the reading back.
          Blob.prototype.arrayBuffer = stall;
        }
        enrol().then(() => failed(new Error("nothing stalled")), failed);
      }),
  );
  browser = await crashAndRelaunch(browser);
  page = await browser.newPage();
  for (const name of ["killed", "tabs"]) assert.equal(await echoed(await visit(page, name)), "x");
});

test("the example logs in, calls, plays its film and is revoked", async (t) => {
  if (!isChromium) return notRun(t, DRIVER);
  const example = spawn(process.execPath, [join(import.meta.dirname, "../../example/start.js"), film()], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => example.kill());
  const [, origin, password] = /(http:\S+) .* (\S+)$/.exec((await once(createInterface(example.stdout), "line"))[0]);
  page.setDefaultTimeout(180_000);
  const shows = (text) => page.getByRole("status").filter({ hasText: text }).waitFor();
  const click = (name) => page.getByRole("button", { name }).click();
  async function logIn(password) {
    await page.getByLabel("User").fill("guest");
    await page.getByLabel("Password").fill(password);
    await click("Log in");
  }
  await page.goto(origin);
  await logIn("wrong");
  await shows("password is wrong");
  await logIn(password);
  await shows("Hello, guest.");
  await page.reload();
  await shows("Hello, guest.");
  await click("Play the film");
  await shows("is playing");
  await seek(page, 30.5);
  await click("Revoke this device");
  await shows("not admitted");
  assert.equal((await fetch(`${origin}/admit`, { method: "POST", body: "{}" })).status, 401);
});

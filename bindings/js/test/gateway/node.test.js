import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Device } from "wbc-device";
import { drain, failure, flipped, folder, fromHex, inPieces, pattern, read, save, serve } from "../support.js";
import { ANCHOR, GATEWAY, LOGIN, control, pack, stateOf } from "./support.js";

const settings = (name) => ({ gateway: GATEWAY, name, anchors: [ANCHOR], place: join(folder, name) });
const open = (name, options) => Device.open({ ...settings(name), ...options });
const login =
  (name, suite = "bigkey-1m") =>
  (body) =>
    fetch(`${LOGIN}/${name}?suite=${suite}`, { method: "POST", body });
const text = ({ body }) => new TextDecoder().decode(body);
const needsAdmission = failure("needs-admission", "NeedsAdmission");
const filesOf = (name, ending) => readdirSync(join(folder, name)).filter((file) => file.endsWith(ending));
const direct = (path, body, signal) => fetch(`${GATEWAY}/${path}`, { method: "POST", body, signal, duplex: "half" });

async function enrolled(name, options, suite) {
  const device = await open(name, options);
  await device.enrol(login(name, suite));
  return device;
}

for (const suite of ["bigkey-1m", "space-8"]) {
  test(`a device with ${suite} enrols once, and calls with bytes and streams`, async () => {
    const reports = [];
    const device = await open(suite, { onProgress: (done, total) => reports.push(done / total) });
    await assert.rejects(device.call("echo", ""), needsAdmission);
    await device.enrol(login(suite, suite));
    assert.deepEqual([reports, reports.at(-1)], [reports.toSorted(), 1]);
    await (await open(suite)).enrol(() => assert.fail("it is admitted already"));

    const written = () => statSync(join(folder, suite, "state")).mtimeMs;
    await device.call("echo", "");
    const before = written();
    assert.deepEqual(await device.call("echo", ""), { status: 200, body: new Uint8Array(0) });
    const teapot = await device.call("teapot", "");
    assert.deepEqual([teapot.status, text(teapot)], [418, "short and stout"]);
    assert.equal(
      text(await device.callRepeatable("whoami", "", new Uint8Array(16).fill(17))),
      `${suite} ${"1".repeat(32)}`,
    );
    const bodies = Array.from({ length: 30 }, (_, i) => `é${i}`);
    assert.deepEqual((await Promise.all(bodies.map((body) => device.call("echo", body)))).map(text), bodies);
    const reply = await device.callStream("echo", inPieces(pattern(200_000), 7001));
    assert.deepEqual([reply.status, await drain(reply.body)], [200, { bytes: pattern(200_000) }]);
    assert.equal(written(), before);
    device.close();
    await assert.rejects(device.call("echo", ""), failure("wrong-use", "Closed"));
  });
}

test("wrong settings and arguments are named", async () => {
  await assert.rejects(open("a", { anchors: [] }), failure("wrong-use", "NoAnchor"));
  for (const anchor of ["04", ""]) await assert.rejects(open("a", { anchors: [anchor] }), { code: "PublicKey" });
  await assert.rejects(open("a", { anchors: ANCHOR }), /anchors must be an array/);
  await assert.rejects(open("a", { gateway: "gateway.example" }), failure("wrong-use", "GatewayAddress"));
  await assert.rejects(open("a", { name: "a".repeat(300) }), failure("wrong-use", "Name"));
  await assert.rejects(open("a", { folder }), /no option "folder"/);
  const device = await enrolled("arguments", { gateway: `${GATEWAY}/`, anchors: [`${ANCHOR}\n`] });
  await assert.rejects(device.call("a".repeat(300), ""), { code: "Route" });
  await assert.rejects(device.call("echo", {}), TypeError);
  await assert.rejects(device.callRepeatable("echo", "", new Uint8Array(15)), RangeError);
  await assert.rejects(device.call("echo", "", { signal: AbortSignal.abort() }), { name: "AbortError" });
  const broken = new ReadableStream({ pull: (controller) => controller.error(new Error("no disk")) });
  await assert.rejects(device.callStream("echo", broken), /no disk/);
  await (await device.callStream("echo", pattern(300_000))).body.cancel();
  assert.equal(text(await device.call("echo", "still")), "still");
  await assert.rejects(enrolled("small", { maxTableLength: 1000 }), { code: "TablesOverLimit" });
  writeFileSync(join(folder, "a-file"), "");
  await assert.rejects(enrolled("a-file"), failure("try-again", "Storage"));
});

test("a revoked device needs admission, and a failed login changes nothing", async () => {
  const device = await enrolled("revoked");
  await control("revoke/revoked");
  await assert.rejects(device.call("echo", ""), needsAdmission);
  const state = read(folder, "revoked/state");
  await assert.rejects(
    device.enrol(() => Promise.reject(new Error("cancelled"))),
    /cancelled/,
  );
  await assert.rejects(
    device.enrol(() => new Response(null, { status: 401 })),
    /status 401/,
  );
  await assert.rejects(
    device.enrol(() => device.call("echo", "")),
    needsAdmission,
  );
  assert.deepEqual(read(folder, "revoked/state"), state);
  await device.enrol(login("revoked"));
  assert.equal(text(await device.call("echo", "back")), "back");
});

test("a copy of the folder raises the alarm", async () => {
  await enrolled("original");
  cpSync(join(folder, "original"), join(folder, "copy"), { recursive: true });
  await (await open("original", { place: join(folder, "copy") })).call("echo", "");
  await assert.rejects((await open("original")).call("echo", ""), needsAdmission);
  assert.equal((await stateOf("original")).locked, true);
});

for (const victim of ["request", "reply"]) {
  test(`tables that are damaged before a ${victim} need admission`, async () => {
    let damage;
    const device = await enrolled(victim, { gateway: (...request) => direct(...request).finally(damage) });
    const path = join(folder, victim, filesOf(victim, ".tables")[0]);
    const damaged = read(path).map((byte, i) => (i < 4096 ? byte : byte ^ 1));
    damage = () => writeFileSync(path, damaged);
    if (victim === "request") damage();
    await assert.rejects(device.call("echo", ""), needsAdmission);
  });
}

test("a forged refusal repeats only a repeatable call, and a changed reply is refused", async () => {
  let tamper;
  const device = await enrolled("forged", {
    async gateway(path, body, signal) {
      const [answer, change] = [await direct(path, body, signal), tamper];
      tamper = undefined;
      return change ? change(new Uint8Array(await answer.arrayBuffer())) : answer;
    },
  });
  const refusal = () => ({ status: 401, body: null });
  tamper = refusal;
  await assert.rejects(device.call("echo", ""), failure("try-again", "LeaseLost"));
  tamper = refusal;
  assert.equal(text(await device.callRepeatable("echo", "twice", new Uint8Array(16))), "twice");
  tamper = (bytes) => ({ status: 200, body: flipped(bytes, bytes.length - 1) });
  await assert.rejects(device.call("echo", "x"), failure("refused"));
  const stop = new AbortController();
  let answer;
  tamper = () => new Promise((resolve) => ((answer = resolve), stop.abort()));
  await assert.rejects(device.call("echo", "x", { signal: stop.signal }), { name: "AbortError" });
  // Other calls share the handshake, so it goes on until it has an answer.
  answer({ status: 503, body: null });
});

test("a connection that breaks, before or during the answer, can be tried again", async (t) => {
  await enrolled("cut-off");
  for (const start of [(_, done) => done(), (response, done) => response.write("half", done)]) {
    const gateway = await serve(t, (_, response) => start(response, () => response.destroy()));
    await assert.rejects((await open("cut-off", { gateway })).call("echo", ""), failure("try-again", "Io"));
  }
});

test("a signer keeps the key out of the folder", async () => {
  const keys = [];
  const signer = {
    async makeKey(slot) {
      keys[slot] = await crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, false, ["sign"]);
      return crypto.subtle.exportKey("raw", keys[slot].publicKey);
    },
    sign: async (slot, bytes) =>
      keys[slot] && crypto.subtle.sign({ name: "ECDSA", hash: "SHA-256" }, keys[slot].privateKey, bytes),
  };
  assert.equal(text(await (await enrolled("signer", { signer })).call("echo", "x")), "x");
  assert.deepEqual(filesOf("signer", "key-0"), []);
  keys.length = 0;
  await assert.rejects((await open("signer", { signer })).call("echo", ""), needsAdmission);
});

test("a seed gives the key of RFC 9180's vector A.3.1, as in the other languages' folders", async (t) => {
  const seed = fromHex("4270e54ffd08d79d5928020af4686d8f6b7d35dbe470265f1f5aa22816ce860e");
  const device = await open("seed");
  t.mock.method(crypto, "getRandomValues", () => seed, { times: 1 });
  await assert.rejects(
    device.enrol((key) => Promise.reject(new Error(key))),
    /04a92719c6195d5085104f469a8b9814d5838ff7/,
  );
  assert.deepEqual(read(folder, "seed/key-0"), seed);
});

test("a process that is killed while it writes gives up the lock, and its enrolment is finished", async () => {
  mkdirSync(join(folder, "killed"));
  const program = `const { Device } = await import(${JSON.stringify(import.meta.resolve("wbc-device"))});
    const onProgress = (done, total) => done > total / 4 && process.kill(process.pid, "SIGKILL");
    const device = await Device.open({ ...${JSON.stringify(settings("killed"))}, onProgress });
    await device.enrol((body) => fetch("${LOGIN}/killed", { method: "POST", body }));`;
  const child = fork(save("killed.mjs", program));
  assert.equal((await once(child, "exit"))[1], "SIGKILL");
  const devices = await Promise.all([1, 2, 3, 4].map(() => open("killed")));
  assert.deepEqual(
    (await Promise.all(devices.map((device) => device.call("echo", "x")))).map(text),
    Array(4).fill("x"),
  );
  assert.equal((await stateOf("killed")).locked, false);
});

test("a licence is stored, renewed in the middle of a read, and fetched again after a rotation", async (t) => {
  const [plaintext, device] = [pattern(1_000_000), await enrolled("viewer")];
  const url = pack("clip", plaintext);
  let [fetched, seconds] = [0, 600];
  const licensed = (device) => ({
    name: "clip",
    licence: () => (fetched++, device.call(`licence/${seconds}`, "clip")),
  });
  const stored = async () => {
    while (filesOf("viewer", ".licence").length === 0 || existsSync(join(folder, "viewer/staged"))) await sleep(20);
  };
  const clip = await device.openContent(url, licensed(device));
  await stored();
  const offline = await open("viewer", { gateway: () => assert.fail("a stored licence needs no gateway") });
  assert.deepEqual(
    await (await offline.openContent(url, licensed(offline))).read(5, 70_000),
    plaintext.slice(5, 70_000),
  );
  assert.equal(fetched, 1);

  const stream = clip.stream();
  const reader = stream.getReader();
  const { value: first } = await reader.read();
  reader.releaseLock();
  const now = Date.now;
  let ahead = 700_000;
  t.mock.method(Date, "now", () => now() + ahead);
  seconds = 1200;
  assert.deepEqual([await drain(stream), fetched], [{ bytes: plaintext.slice(first.length) }, 2]);
  ahead = 1_400_000;
  await assert.rejects(clip.read(0, 10), failure("refused", "LicenceEnded"));
  seconds = 2000;
  pack("clip", plaintext.toReversed());
  await assert.rejects(clip.read(0, 10), failure("try-again", "ContentReplaced"));
  t.mock.restoreAll();

  const [old] = filesOf("viewer", ".tables");
  await control("new-secret");
  for (const lease of ["rotates", "deletes the old tables"]) await (await open("viewer")).call("echo", lease);
  assert.equal(filesOf("viewer", old).length, 0);
  const [rotated, before] = [await open("viewer"), fetched];
  assert.deepEqual(await (await rotated.openContent(url, licensed(rotated))).read(), plaintext.toReversed());
  assert.equal(fetched, before + 1);

  rmSync(join(folder, "viewer"), { recursive: true });
  const evicted = await open("viewer");
  await assert.rejects(evicted.openContent(url, licensed(evicted)), needsAdmission);
  const unpaid = { name: "other", licence: () => rotated.call("teapot", "") };
  await assert.rejects(rotated.openContent(url, unpaid), failure("refused", "NoLicence"));
});

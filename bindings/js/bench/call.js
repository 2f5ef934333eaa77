// Times a call from Chromium. Run it under scripts/node/with-gateway.js, with a release build as $WBC_GATEWAY.
/* global device, enrol, start */

import { closeSync, cpSync, fdatasyncSync, openSync, writeSync } from "node:fs";
import { Agent, request as forward } from "node:http";
import { join } from "node:path";
import { launchBrowser } from "../test/browsers.js";
import { CONTROL, GATEWAY, makeSite, visit } from "../test/gateway/support.js";
import { folder, serve } from "../test/support.js";
import { race, round } from "./timing.js";

const suite = process.argv[2] ?? "bigkey-64m";
const [agent, endings] = [new Agent({ keepAlive: true }), []];
const proxy = await serve({ after: (end) => endings.push(end) }, (request, response) => {
  const relay = (answer) => answer.pipe(response.writeHead(200, { "Access-Control-Allow-Origin": "*" }));
  request.pipe(forward(`${CONTROL}/echo`, { method: "POST", agent }, relay));
});

cpSync(new URL("timing.js", import.meta.url), join(makeSite(), "timing.js"));
const browser = await launchBrowser();
const page = await visit(await browser.newPage(), "timed");

const enrolment = await page.evaluate(async (suite) => {
  const began = performance.now();
  let [last, longestBlock] = [began, 0];
  const ticks = setInterval(
    () => ([longestBlock, last] = [Math.max(longestBlock, performance.now() - last), performance.now()]),
  );
  await enrol(suite);
  await new Promise((resolve) => setTimeout(resolve, 10));
  clearInterval(ticks);
  return { enrolment: performance.now() - began, longestBlock };
}, suite);

const calls = await page.evaluate(
  async ({ proxy, gateway }) => {
    const { race } = await import("./timing.js");
    const [body, count, inMemory] = [new Uint8Array(200), 10, device];
    await start("timed", { shareTables: true });
    const sharing = device;
    // This one's transport is timed apart, and what is left is the library's own work.
    let [inTransport, own] = [0, Infinity];
    await start("timed", {
      async gateway(path, body) {
        const began = performance.now();
        const answer = await fetch(`${gateway}/${path}`, { method: "POST", body });
        const whole = { status: answer.status, body: await answer.bytes() };
        inTransport += performance.now() - began;
        return whole;
      },
    });
    const repeated = (call) => async () => {
      for (let i = 0; i < count; i++) await call();
    };
    const best = await race(30, count * 1e6, {
      plain: repeated(async () => (await fetch(proxy, { method: "POST", body })).bytes()),
      call: repeated(() => inMemory.call("echo", body)),
      callSharingTables: repeated(() => sharing.call("echo", body)),
      async apart() {
        const began = performance.now() - inTransport;
        await repeated(() => device.call("echo", body))();
        own = Math.min(own, (performance.now() - inTransport - began) / count);
      },
    });
    return { plain: best.plain, call: best.call, callSharingTables: best.callSharingTables, library: own };
  },
  { proxy, gateway: GATEWAY },
);
await browser.close();
for (const end of [...endings, () => agent.destroy()]) end();

const file = openSync(join(folder, "log"), "w");
const write = () => (writeSync(file, new Uint8Array(4096)), fdatasyncSync(file));
const { durableWrite } = await race(100, 1e6, { durableWrite: write });
closeSync(file);

console.log(`A call of 200 bytes with ${suite}, in ms. At most 1 should be added, beside one durable write.`);
const times = { ...enrolment, ...calls, durableWrite, added: calls.call - calls.plain - durableWrite };
console.table(Object.fromEntries(Object.entries(times).map(([name, time]) => [name, round(time)])));

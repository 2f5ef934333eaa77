// These tests run under scripts/node/with-gateway.js, one file at a time.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { OBEDIENCE } from "../browsers.js";
import { wbc } from "../support.js";

export const { GATEWAY, ANCHOR, LOGIN, CONTROL, CONTENTS, KEY } = process.env;
export const SITE = `${CONTROL}/site/`;

export async function control(path) {
  const answer = await fetch(`${CONTROL}/${path}`, { method: "POST" });
  assert.equal(answer.status, 200, path);
  return answer.text();
}

export const stateOf = async (name) => JSON.parse(await control(`state/${name}`));

export function pack(name, plaintext) {
  writeFileSync(join(CONTENTS, name), wbc(["pack", "--key", KEY, "--name", name], plaintext));
  return `${CONTROL}/contents/${name}`;
}

/** Puts the package and a page at `SITE`. The page's `start(name, options)` opens its `device`. */
export function makeSite() {
  const site = join(CONTENTS, "site");
  mkdirSync(site, { recursive: true });
  for (const part of ["src", "dist"]) {
    cpSync(new URL(`../${part}`, import.meta.resolve("wbc-device")), join(site, part), { recursive: true });
  }
  writeFileSync(join(site, "worker.js"), 'import "./src/service-worker.js";');
  writeFileSync(
    join(site, "index.html"),
    `<video muted></video>${OBEDIENCE}<script type="module">
      import * as wbc from "./src/index.js";
      Object.assign(window, wbc, {
        logins: 0,
        async start(name, options) {
          const settings = { gateway: "${GATEWAY}", name, anchors: ["${ANCHOR}"], place: name };
          window.device = await wbc.Device.open({ ...settings, ...options });
          window.enrol = (suite = "bigkey-1m") =>
            device.enrol((body) => (logins++, fetch("/login/" + name + "?suite=" + suite, { method: "POST", body })));
        },
        echo: (text) =>
          device.call("echo", text).then(({ body }) => new TextDecoder().decode(body), (error) => error.code ?? error.name),
      });
    </script>`,
  );
  return site;
}

export async function visit(page, name, options) {
  await page.goto(`${SITE}index.html`);
  await page.evaluate(([name, options]) => window.start(name, options), [name, options]);
  return page;
}

/** A minute of video, whose grey is four times the second, as colours vary by decoder. Noise makes it several MiB. */
export function film() {
  const path = join(CONTENTS, "film.mp4");
  const grey = "geq=r=4*floor(T):g=4*floor(T):b=4*floor(T)";
  const picture = `color=s=16x16:r=10:d=60,format=gbrp,${grey},scale=256:144,format=yuv420p`;
  const words = `-v error -f lavfi -i ${picture},noise=c0s=12:c0f=t -c:v libx264 -preset ultrafast -g 20 -qp 24`;
  if (!existsSync(path)) execFileSync("ffmpeg", [...words.split(" "), path]);
  return path;
}

/** Seeks the page's video, and checks the second that the decoded frame shows. WebKitGTK draws it a little darker. */
export async function seek(page, time) {
  const lag = Math.floor(time) - (await secondShownAt(page, time));
  assert(lag === 0 || (lag === 1 && process.env.WBC_BROWSER === "webkit"), `the frame at ${time} is ${lag} s behind`);
}

const secondShownAt = (page, time) =>
  page.evaluate(async (time) => {
    const video = document.querySelector("video");
    video.pause();
    await new Promise((resolve, reject) => {
      Object.assign(video, { onseeked: resolve, onerror: () => reject(Error(video.error.message)), currentTime: time });
    });
    const canvas = new OffscreenCanvas(64, 64).getContext("2d");
    canvas.drawImage(video, 0, 0, 64, 64);
    const reds = canvas.getImageData(0, 0, 64, 64).data.filter((_, i) => i % 4 === 0);
    return Math.round(reds.reduce((sum, red) => sum + red) / reds.length / 4);
  }, time);

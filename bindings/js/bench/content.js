// Times a content in node and in Chromium. It needs the `wbc` command on the PATH.

import { cpSync } from "node:fs";
import { join } from "node:path";
import { launchBrowser } from "../test/browsers.js";
import { files, folder, packed, pattern, provisioned, save, serve } from "../test/support.js";
import { timeContent } from "./timing.js";

const { file, tables } = await provisioned();
const { content, licensed } = packed(pattern(16 << 20), tables);
const node = await timeContent(tables, content, licensed);

for (const [name, bytes] of Object.entries({ "index.html": "", tables: file, content })) save(name, bytes);
cpSync(new URL("timing.js", import.meta.url), join(folder, "timing.js"));
for (const part of ["src", "dist"]) {
  cpSync(new URL(`../${part}`, import.meta.resolve("wbc-device")), join(folder, part), { recursive: true });
}
const [browser, endings] = [await launchBrowser(), []];
const page = await browser.newPage();
await page.goto(await serve({ after: (end) => endings.push(end) }, files(folder)));
const chromium = await page.evaluate(async (licensed) => {
  const [{ Tables }, { timeContent }] = [await import("/src/index.js"), await import("/timing.js")];
  return timeContent(await Tables.load(await fetch("tables")), await (await fetch("content")).bytes(), licensed);
}, licensed);
await browser.close();
for (const end of endings) end();

console.log("A content of 16 MiB, in ns per byte. At most 2.5 should be added to WebCrypto's AES-GCM.");
console.table({ node, chromium });

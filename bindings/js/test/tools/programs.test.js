// The package in node: under its module systems, a bundler and test runners.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import * as esbuild from "esbuild";
import { folder, serve } from "../support.js";
import { APP, FILM, node, tool } from "./support.js";

test("CommonJS can require it, or import it where node is too old for that", async () => {
  const names = "console.log(Object.keys(wbc).join())";
  const [old, all] = ["--no-experimental-require-module", "Device,Tables,WbcError,indexedDbStore,playable"];
  assert.equal(await node(["-e", `const wbc = require("wbc-device"); ${names}`]), all);
  await assert.rejects(node([old, "-e", 'require("wbc-device")']), /dynamic import\(\)/);
  assert.equal(await node([old, "-e", `import("wbc-device").then((wbc) => ${names})`]), all);
});

for (const [format, ending] of [
  ["cjs", "cjs"],
  ["esm", "mjs"],
]) {
  test(`esbuild's bundle in the format ${format} needs no other file`, async () => {
    const outfile = join(folder, `program.${ending}`);
    await esbuild.build({ entryPoints: [join(APP, "program.js")], bundle: true, platform: "node", format, outfile });
    assert.equal(await node([outfile]), FILM);
  });
}

async function runner(t, words) {
  return node(words, { CLOSED: await serve(t, (request) => request.destroy()) });
}

for (const environment of ["node", "jsdom"]) {
  test(`Vitest, in the environment ${environment}`, async (t) => {
    const words = [tool("vitest/vitest.mjs"), "run", "--globals", "--no-color", `--environment=${environment}`];
    assert.match(await runner(t, words), /2 passed/);
  });
}

const jest = (...flags) => [tool("jest/bin/jest.js"), "--no-cache", "--json", "--config={}", ...flags];

test("Jest runs it as an ES module, and otherwise the error names the cure", async (t) => {
  const report = await runner(t, ["--experimental-vm-modules", ...jest()]);
  assert.equal(JSON.parse(report).numPassedTests, 2);
  await assert.rejects(runner(t, jest()), /ecmascript-modules/);
  await assert.rejects(runner(t, ["--experimental-vm-modules", ...jest("--env=jsdom")]), /@jest-environment node/);
});

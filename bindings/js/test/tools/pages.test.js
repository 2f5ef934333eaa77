// A page with a device, its worker and the service worker, as each bundler builds it.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { nodeResolve } from "@rollup/plugin-node-resolve";
import * as esbuild from "esbuild";
import { rollup } from "rollup";
import serveStatic from "serve-static";
import webpack from "webpack";
import { launchBrowser } from "../browsers.js";
import { GATEWAY, LOGIN, control } from "../gateway/support.js";
import { folder, serve } from "../support.js";
import { APP, FILM, settings } from "./support.js";

const browser = await launchBrowser();
after(() => browser.close());
const page = await browser.newPage();

const packaged = (name) => fileURLToPath(import.meta.resolve(`wbc-device/${name}`));
const entries = { page: join(APP, "page.js"), "service-worker": join(APP, "service-worker.js") };
const STRICT = `default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; connect-src 'self' ${GATEWAY} ${new URL(LOGIN).origin}`;
const NO_WORKER = /^Fetch: .*wbc-device\/worker.js .*makeWorker/;

/** As a single-page app's server does, it answers with the page for any file that it lacks. */
function site(t, root, { policy = STRICT, type = "module" } = {}) {
  const handler = serveStatic(root, { index: false });
  return serve(t, (request, response) => {
    response.setHeader("Content-Security-Policy", policy);
    handler(request, response, () => {
      const html = `<!doctype html><script type="${type}" src="page.js"></script>`;
      response.setHeader("Content-Type", "text/html").end(html);
    });
  });
}

async function visit(url) {
  await control(`restart?allow-origin=${new URL(url).origin}`);
  await page.goto(url, { timeout: 300_000 });
}

const play = (options) => page.evaluate(([settings, options]) => window.play(settings, options), [settings(), options]);
const playWithGivenWorker = () =>
  page.evaluate((settings) => window.play(settings, { shareTables: true, makeWorker: window.makeWorker }), settings());

async function check(url, { bringsWorker }) {
  await visit(url);
  assert.equal(await play(), FILM);
  const sharing = await play({ shareTables: true });
  if (bringsWorker) assert.equal(sharing, FILM);
  else assert.match(sharing, NO_WORKER);
}

for (const name of ["vite7", "vite"]) {
  const vite = await import(name);
  const publicDir = join(folder, "public");
  cpSync(packaged("service-worker.js"), join(publicDir, "service-worker.js"));
  const config = { root: APP, publicDir, cacheDir: join(APP, "node_modules/.vite", name), logLevel: "error" };
  const local = { host: "127.0.0.1" };

  test(`Vite ${vite.version}'s development server`, async (t) => {
    const server = await (await vite.createServer({ ...config, server: local })).listen();
    t.after(() => server.close());
    await check(server.resolvedUrls.local[0], { bringsWorker: name !== "vite7" });
    assert.equal(await playWithGivenWorker(), FILM);
  });

  test(`Vite ${vite.version}'s build`, async (t) => {
    const build = { outDir: join(folder, name) };
    await vite.build({ ...config, build });
    const server = await vite.preview({ ...config, build, preview: local });
    t.after(() => server.close());
    await check(server.resolvedUrls.local[0], { bringsWorker: true });
    assert.equal(await playWithGivenWorker(), FILM);
  });
}

test("webpack, under a strict content security policy", async (t) => {
  const path = join(folder, "webpack");
  const stats = await promisify(webpack)({ mode: "production", entry: entries, output: { path } });
  assert.deepEqual([stats.compilation.errors, stats.compilation.warnings], [[], []]);
  await check(await site(t, path, { type: "" }), { bringsWorker: true });
});

async function byRollup(outdir, entryPoints) {
  for (const [name, input] of Object.entries(entryPoints)) {
    const bundle = await rollup({ input, plugins: [nodeResolve()], onwarn: ({ message }) => assert.fail(message) });
    await bundle.write({ file: join(outdir, `${name}.js`) });
  }
}

const byEsbuild = (outdir, entryPoints) => esbuild.build({ entryPoints, outdir, bundle: true, logLevel: "error" });

for (const [name, build] of Object.entries({ Rollup: byRollup, esbuild: byEsbuild })) {
  test(`${name}, under a strict content security policy`, async (t) => {
    const outdir = join(folder, name);
    await build(outdir, entries);
    await check(await site(t, outdir), { bringsWorker: false });
    await build(outdir, { worker: packaged("worker.js") });
    assert.equal(await playWithGivenWorker(), FILM);
  });
}

test("a page that cannot have a device is told why", async (t) => {
  const outdir = join(folder, "restricted");
  await esbuild.build({
    entryPoints: { ...entries, worker: packaged("worker.js") },
    outdir,
    bundle: true,
    format: "esm",
  });
  await visit(await site(t, outdir, { policy: "script-src 'self'" }));
  assert.match(await play(), /^Unsupported: .*'wasm-unsafe-eval'/);
  await visit(await site(t, outdir, { policy: "worker-src 'none'" }));
  assert.match(await play({ shareTables: true }), /^Fetch: .*worker-src/);
  await visit((await site(t, outdir)).replace("127.0.0.1", "insecure.test"));
  assert.match(await play(), /^Unsupported: .*https/);
});

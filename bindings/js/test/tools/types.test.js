// The declarations under TypeScript's usual settings, with `skipLibCheck` off, and the package's own layout.

import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { APP, node, tool } from "./support.js";

const ownTools = join(import.meta.dirname, "../../../node_modules");
const COMPILERS = { 5: tool("typescript/bin/tsc"), 7: join(ownTools, "typescript/bin/tsc") };
const PLATFORMS = {
  page: { lib: ["es2020", "dom"], types: [] },
  worker: { lib: ["es2022", "webworker"], types: [] },
  node: { lib: ["es2022"], types: ["node"] },
  "page and node": { lib: ["esnext", "dom"], types: ["node"] },
};

const PROGRAM = `import { Device, Tables } from "wbc-device";
  async function use(device: Device, tables: Tables): Promise<number> {
    const film = await device.openContent("film", { name: "film", licence: () => device.call("licence", "film") });
    new Response(film.stream().pipeThrough(tables.sealStream()));
    // @ts-expect-error Text is not bytes.
    tables.seal("text");
    return (await device.call("echo", "")).status;
  }`;

for (const [version, module, moduleResolution, file, platform] of [
  [5, "commonjs", "node10", "typed.ts", "node"],
  [5, "node16", "node16", "typed.mts", "worker"],
  [5, "esnext", "bundler", "typed.ts", "page"],
  [7, "nodenext", "nodenext", "typed.cts", "node"],
  [7, "nodenext", "nodenext", "typed.mts", "page and node"],
  [7, "esnext", "bundler", "typed.ts", "page"],
  [7, "esnext", "bundler", "typed.ts", "worker"],
]) {
  test(`TypeScript ${version} with ${moduleResolution} checks ${file} for a ${platform}`, async () => {
    const typeRoots = [join(ownTools, "@types")];
    const compilerOptions = { module, moduleResolution, typeRoots, target: "es2020", strict: true, noEmit: true };
    const config = { compilerOptions: { ...compilerOptions, ...PLATFORMS[platform] }, files: [file] };
    writeFileSync(join(APP, file), PROGRAM);
    writeFileSync(join(APP, "types.json"), JSON.stringify(config));
    await node([COMPILERS[version], "--project", "types.json"]);
  });
}

const installed = dirname(fileURLToPath(import.meta.resolve("wbc-device/package.json")));

test("publint finds no fault", () => node([tool(".bin/publint"), "--strict", "--pack=false", installed]));

test("attw finds no fault", () =>
  node([tool(".bin/attw"), process.env.TARBALL, "--no-definitely-typed", "--profile=esm-only", "--entrypoints", "."]));

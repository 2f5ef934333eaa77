// These tests run in `.ci/slow/bundlers`, which puts the tools in this folder's node_modules.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { ANCHOR, CONTENTS, GATEWAY, LOGIN, pack } from "../gateway/support.js";
import { folder, read } from "../support.js";

export const APP = join(import.meta.dirname, "app");
export const FILM = "the end";
pack("film", FILM);

/** What the app's scenario takes, for a device that is new. */
export function settings() {
  const name = crypto.randomUUID();
  const content = [...read(CONTENTS, "film")];
  return { gateway: GATEWAY, anchors: [ANCHOR], name, place: join(folder, name), login: `${LOGIN}/${name}`, content };
}

export const tool = (path) => join(import.meta.dirname, "node_modules", path);

/** Runs node in the app's folder. A failure's message has all that it printed. */
export async function node(words, variables) {
  const env = { PATH: process.env.PATH, SETTINGS: JSON.stringify(settings()), ...variables };
  const { stdout } = await promisify(execFile)(process.execPath, words, { cwd: APP, env }).catch((error) => {
    throw new Error(error.message + error.stdout);
  });
  return stdout.trim();
}

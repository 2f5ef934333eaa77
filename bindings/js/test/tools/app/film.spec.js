/* global expect, test */

import { readFilm } from "./scenario.js";

const settings = JSON.parse(process.env.SETTINGS);

test("a device reads a content", async () => expect(await readFilm(settings)).toBe("the end"), 300_000);

test("a gateway that is down can be tried again", async () => {
  await expect(readFilm({ ...settings, gateway: process.env.CLOSED })).rejects.toMatchObject({ code: "Io" });
}, 300_000);

// What every tool must be able to run.

import { Device } from "wbc-device";

/** Enrols a device, calls for a licence, and gives a reader of the content. */
export async function openFilm({ login, content, ...settings }, options) {
  const device = await Device.open({ ...settings, ...options });
  await device.enrol(async (body) => void (await fetch(login, { method: "POST", body, mode: "no-cors" })));
  return device.openContent(new Uint8Array(content), { name: "film", licence: () => device.call("licence", "film") });
}

export async function readFilm(settings) {
  const bytes = await (await openFilm(settings)).read();
  return new TextDecoder().decode(bytes);
}

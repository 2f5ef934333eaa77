import { playable } from "wbc-device";
import { openFilm } from "./scenario.js";

/** Gives the content as the service worker serves it, or else the error. */
window.play = async (settings, options) => {
  try {
    const film = await openFilm(settings, options);
    await navigator.serviceWorker.register("service-worker.js");
    return await (await fetch((await playable(film, { type: "text/plain" })).url)).text();
  } catch (error) {
    return `${error.code}: ${error.message}`;
  }
};
window.makeWorker = () => new Worker("worker.js", { type: "module" });

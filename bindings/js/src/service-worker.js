// The service worker's half of the player. Register this file, or import it into your own service
// worker, by `importScripts` or as a module. It holds no tables, no lease and no state: it asks the
// page that made a request for each range, and leaves every other request alone.

{
  /** @type {any} */
  const worker = globalThis;
  const start = new URL(".wbc-media/", worker.registration.scope).href;

  /**
   * @typedef {object} Answer
   * @property {number} status
   * @property {number} size
   * @property {Record<string, string>} [headers]
   * @property {Uint8Array<ArrayBuffer>} [body]
   */

  /**
   * @param {Request} request
   * @param {string} pageId
   */
  const respond = async (request, pageId) => {
    const page = request.mode !== "navigate" && (await worker.clients.get(pageId));
    if (!page) return new Response(null, { status: 404 });
    /** @type {(range: string) => Promise<Answer>} */
    const ask = (range) =>
      new Promise((resolve) => {
        const { port1, port2 } = new MessageChannel();
        port1.onmessage = ({ data }) => {
          resolve(data);
          port1.close();
        };
        page.postMessage({ wbcMedia: request.url.split(/[?#]/)[0], range }, [port2]);
      });
    const range = request.headers.get("Range");
    const { status, size, headers, body } = await ask(range ?? "bytes=0-");
    // GStreamer, which plays for WebKitGTK and sends this header, can fail to seek after a short answer.
    const wantsRest = !range || (request.headers.has("Icy-MetaData") && range.endsWith("-"));
    if (!wantsRest || !body) return new Response(body, { status: !range && size === 0 ? 200 : status, headers });

    const first = range ? parseInt(range.slice("bytes=".length)) : 0;
    let sent = first + body.length;
    const rest = new ReadableStream({
      start: (controller) => controller.enqueue(body),
      async pull(controller) {
        if (sent === size) return controller.close();
        const next = (await ask(`bytes=${sent}-`)).body;
        if (!next) throw new Error("the page could not read the content");
        sent += next.length;
        controller.enqueue(next);
      },
    });
    const restHeaders = new Headers({ ...headers, "Content-Length": `${size - first}` });
    if (range) restHeaders.set("Content-Range", `bytes ${first}-${size - 1}/${size}`);
    else restHeaders.delete("Content-Range");
    return new Response(rest, { status: range ? 206 : 200, headers: restHeaders });
  };

  worker.addEventListener("fetch", (/** @type {any} */ event) => {
    if (event.request.url.startsWith(start)) event.respondWith(respond(event.request, event.clientId));
  });
  worker.addEventListener("message", (/** @type {any} */ event) => {
    if (event.data === "wbc-claim") event.waitUntil(worker.clients.claim());
  });
}

// The browser that $WBC_BROWSER names: chromium, which is the default, firefox or webkit.
//
// Playwright drives only its own builds of the last two. So their pages take orders over HTTP, and
// offer the few methods of Playwright's that the tests need.

import { execFileSync, spawn } from "node:child_process";
import { on, once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { folder } from "./support.js";

const BROWSER = process.env.WBC_BROWSER ?? "chromium";
export const isChromium = BROWSER === "chromium";
const profile = join(folder, "profile");

/** Skips a test, and says so. */
export function notRun(t, reason) {
  console.log(`NOT RUN in ${BROWSER}: "${t.name}", since ${reason}`);
  t.skip();
}

const encode = (value) => JSON.stringify(value, (_, part) => (part instanceof Uint8Array ? { u8: [...part] } : part));
const decode = (json) => JSON.parse(json, (_, part) => (part?.u8 ? new Uint8Array(part.u8) : part));

/** Runs in the page. Each request has the outcome of the last order, and its answer is the next one. */
async function obey(port, encode, decode) {
  for (let outcome = {}; ; ) {
    const answer = await fetch(`http://127.0.0.1:${port}`, { method: "POST", body: encode(outcome) });
    const { source, argument } = decode(await answer.text());
    try {
      outcome = { value: await (0, eval)(`(${source})`)(argument) };
    } catch (error) {
      outcome = { error: `${error}\n${error?.stack}` };
    }
  }
}

/** Every page of a test has this in its HTML. */
export const OBEDIENCE = isChromium
  ? ""
  : `<script>onload = () => (${obey})(location.hash.slice(1), ${encode}, ${decode})</script>`;

/** A server for one document, since a browser keeps only six requests to a server open. */
async function command(open) {
  const server = createServer().listen(0, "127.0.0.1").unref();
  server.on("connection", (socket) => socket.unref());
  await once(server, "listening");
  const requests = on(server, "request");
  let waiting;
  async function nextOutcome() {
    const limit = setTimeout(() => requests.throw(new Error(`${BROWSER} has not answered`)), 300_000);
    try {
      for (;;) {
        const [request, response] = (await requests.next()).value;
        if (request.method === "GET") response.setHeader("Content-Type", "text/html").end(OBEDIENCE);
        else return ((waiting = response), decode(await text(request)));
      }
    } finally {
      clearTimeout(limit);
    }
  }
  await open(server.address().port);
  await nextOutcome();
  let last = Promise.resolve();
  return (action, argument) => {
    const result = last.then(async () => {
      waiting.setHeader("Access-Control-Allow-Origin", "*").end(encode({ source: `${action}`, argument }));
      const { value, error } = await nextOutcome();
      if (error) throw new Error(error);
      return value;
    });
    last = result.catch(() => {});
    return result;
  };
}

const FIREFOX_PREFERENCES = {
  "app.normandy.enabled": false,
  "app.update.enabled": false,
  "browser.newtabpage.enabled": false,
  "browser.sessionstore.resume_from_crash": false,
  "datareporting.healthreport.uploadEnabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "dom.disable_open_during_load": false,
  "dom.popup_maximum": -1,
  "dom.push.connection.enabled": false,
  "extensions.update.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.dns.disabled": true,
  "toolkit.startup.max_resumed_crashes": -1,
  "toolkit.telemetry.enabled": false,
};

const COMMANDS = {
  firefox() {
    const lines = Object.entries(FIREFOX_PREFERENCES).map(([name, value]) => `user_pref("${name}", ${value});\n`);
    writeFileSync(join(profile, "user.js"), lines.join(""));
    return ["firefox-esr", "--headless", "--no-remote", "--profile", profile];
  },
  webkit: () => [process.env.MINIBROWSER, "--javascript-can-open-windows-automatically=true"],
};

async function launchObedient() {
  mkdirSync(profile, { recursive: true });
  const [program, ...flags] = COMMANDS[BROWSER]();
  const env = {
    PATH: process.env.PATH,
    DISPLAY: process.env.DISPLAY,
    XAUTHORITY: process.env.XAUTHORITY,
    HOME: profile,
  };
  let child;
  const killGroup = () => process.kill(-child.pid, "SIGKILL");
  const inFirstPage = await command(async (port) => {
    child = spawn(program, [...flags, `http://127.0.0.1:${port}/#${port}`], { env, detached: true, stdio: "ignore" });
    await once(child, "spawn");
    process.prependListener("exit", killGroup);
  });
  let count = 0;
  return {
    async newPage() {
      const name = `page${count++}`;
      return {
        async goto(url) {
          await this.close();
          this.evaluate = await command((port) =>
            inFirstPage(([name, url]) => void (window[name] = open(url)), [name, `${url}#${port}`]),
          );
        },
        close: () => inFirstPage((name) => window[name]?.close(), name),
      };
    },
    async close() {
      process.off("exit", killGroup);
      killGroup();
      await once(child, "exit");
    },
  };
}

async function launchChromium() {
  const { chromium } = await import("playwright-core");
  // A profile on disk, since a private window keeps its storage in memory.
  return chromium.launchPersistentContext(profile, {
    executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      // A name for loopback that is not a secure context.
      "--host-resolver-rules=MAP insecure.test 127.0.0.1",
    ],
  });
}

export const launchBrowser = isChromium ? launchChromium : launchObedient;

/** Kills the browser with no warning, and starts it again with the same storage. */
export async function crashAndRelaunch(browser) {
  if (isChromium) {
    const { processInfo } = await (await browser.browser().newBrowserCDPSession()).send("SystemInfo.getProcessInfo");
    process.kill(processInfo.find(({ type }) => type === "browser").id, "SIGKILL");
    await once(browser, "close");
  } else {
    await browser.close();
  }
  return launchBrowser();
}

// The compiled WebAssembly module. Its bytes are inside a script, since bundlers lose or move a file
// that is named by its address, and web servers then answer with something else.

// @ts-ignore The build makes this file.
import gzippedBase64 from "../dist/wasm.js";
import { WbcError } from "./error.js";
import { gather, pieces } from "./sources.js";

/** An old or locked-down browser lacks some of these, and so does a simulated page such as Jest's. */
const NEEDED = ["WebAssembly", "TextEncoder", "TextDecoder", "ReadableStream", "DecompressionStream"];

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiling;

/**
 * The module that the caller gave, or else the package's own, which is compiled once.
 * @param {object} [wasm]
 * @returns {Promise<object>}
 */
export async function compiledModule(wasm) {
  const missing = NEEDED.filter((name) => !(name in globalThis));
  if (missing.length > 0) {
    const cure = "The README names the oldest browsers. In Jest, start the test with /** @jest-environment node */";
    throw new WbcError("wrong-use", "Unsupported", `this platform has no ${missing.join(", ")}. ${cure}`);
  }
  if (wasm instanceof WebAssembly.Module) return wasm;
  if (wasm !== undefined) throw new TypeError("wasm must be a WebAssembly.Module");
  return (compiling ??= compile().catch((error) => {
    compiling = undefined;
    throw error;
  }));
}

async function compile() {
  const digits = atob(gzippedBase64);
  const gzipped = new Uint8Array(digits.length);
  for (let i = 0; i < digits.length; i++) gzipped[i] = digits.charCodeAt(i);
  const source = new ReadableStream({ start: (controller) => (controller.enqueue(gzipped), controller.close()) });
  const bytes = await gather(pieces(source.pipeThrough(new DecompressionStream("gzip"))));
  return WebAssembly.compile(bytes).catch((cause) => {
    if (cause?.name !== "CompileError" && cause?.name !== "EvalError") throw cause;
    const cure =
      "A content security policy must have 'wasm-unsafe-eval' in script-src, and the engine must have SIMD. " +
      "Where only the host may compile, give wbc-device/wbc.wasm as the option wasm";
    throw new WbcError("wrong-use", "Unsupported", `the WebAssembly did not compile. ${cure}`, { cause });
  });
}

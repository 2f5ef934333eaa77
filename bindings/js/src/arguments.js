// WebAssembly would turn any value into a number or into zeros, so every argument is checked here.

/** @typedef {Uint8Array | ArrayBuffer} Bytes */

export const EMPTY = new Uint8Array(0);
/** @type {TextEncoder | undefined} Made late, so that a platform without it gets a clear error. */
let encoder;

/**
 * @param {string} name
 * @param {string} expected
 * @param {unknown} value Only its type is shown, since it may be plaintext.
 */
export function wrongType(name, expected, value) {
  const found = Object.prototype.toString.call(value).slice("[object ".length, -1);
  return new TypeError(`${name} must be ${expected}, not ${found}`);
}

/**
 * The value as bytes, if it is `Bytes` of this realm or of another, such as a frame.
 * @param {any} value
 * @returns {Uint8Array | undefined}
 */
export function asBytes(value) {
  const type = value?.[Symbol.toStringTag];
  if (type === "Uint8Array" && ArrayBuffer.isView(value)) return /** @type {Uint8Array} */ (value);
  return type === "ArrayBuffer" ? new Uint8Array(value) : undefined;
}

/**
 * @param {unknown} value
 * @param {string} name
 */
export function bytes(value, name) {
  const view = asBytes(value);
  if (!view) throw wrongType(name, "a Uint8Array or an ArrayBuffer", value);
  return view;
}

/**
 * Associated data or a content's name. Text stands for its UTF-8.
 * @param {unknown} value
 * @param {string} name
 */
export function label(value, name) {
  if (typeof value !== "string") {
    const view = asBytes(value);
    if (!view) throw wrongType(name, "a string, a Uint8Array or an ArrayBuffer", value);
    return view;
  }
  // Encoding would make different texts equal.
  if (!value.isWellFormed()) throw new TypeError(`${name} has half of a surrogate pair`);
  return (encoder ??= new TextEncoder()).encode(value);
}

/** @param {{associatedData?: unknown}} options */
export function associatedData({ associatedData = EMPTY }) {
  return label(associatedData, "associatedData");
}

/**
 * @param {unknown} value
 * @param {string} name
 */
export function integer(value, name, most = Number.MAX_SAFE_INTEGER) {
  if (typeof value !== "number") throw wrongType(name, "a number", value);
  if (!Number.isInteger(value) || value < 0 || value > most) {
    throw new RangeError(`${name} must be a whole number from 0 to ${most}, not ${value}`);
  }
  return value;
}

/**
 * An option whose default is the module's.
 * @param {unknown} value
 * @param {string} name
 * @param {number} [most]
 */
export const optionalInteger = (value, name, most) => (value === undefined ? value : integer(value, name, most));

/**
 * Refuses unknown options, since a misspelt `associatedData` would leave data unauthenticated.
 * @param {unknown} value
 * @param {string[]} names
 */
export function options(value, ...names) {
  if (Object.prototype.toString.call(value) !== "[object Object]") {
    throw wrongType("options", "an object", value);
  }
  for (const name in /** @type {object} */ (value)) {
    if (!names.includes(name)) {
      throw new TypeError(`there is no option ${JSON.stringify(name)} here, only ${names.join(", ")}`);
    }
  }
}

/**
 * @param {any} value
 * @param {string[]} names
 */
export function hasMethods(value, ...names) {
  return names.every((name) => typeof value?.[name] === "function");
}

/**
 * @template {Function} F
 * @param {F} value
 * @param {string} name
 */
export function callback(value, name) {
  if (typeof value !== "function") throw wrongType(name, "a function", value);
  return value;
}

// What the page keeps between visits. Where the browser forbids storage, it lasts for this visit.

/** @type {Map<string, string>} */
const unsaved = new Map();

/**
 * @param {string} key
 * @returns {any} The value last saved, or undefined.
 */
export function load(key) {
  try {
    return JSON.parse(unsaved.get(key) ?? localStorage.getItem(`thera.${key}`) ?? "") ?? undefined;
  } catch {
    return undefined;
  }
}

/**
 * @param {string} key
 * @param {unknown} value Null forgets it.
 */
export function save(key, value) {
  try {
    localStorage.setItem(`thera.${key}`, JSON.stringify(value));
  } catch {
    unsaved.set(key, JSON.stringify(value));
  }
}

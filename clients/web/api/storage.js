// What the page keeps between visits. Where the browser forbids storage, it lasts for this visit.

/** @param {"localStorage" | "sessionStorage"} area */
function storeIn(area) {
  /** @type {Map<string, string>} */
  const unsaved = new Map();
  return {
    /** @param {string} key @returns {any} The value last saved, or undefined. */
    load(key) {
      try {
        const text = unsaved.get(key) ?? window[area].getItem(`thera.${key}`);
        return JSON.parse(text ?? "") ?? undefined;
      } catch {
        return undefined;
      }
    },
    /** @param {string} key @param {unknown} value Null forgets it. */
    save(key, value) {
      try {
        window[area].setItem(`thera.${key}`, JSON.stringify(value));
      } catch {
        unsaved.set(key, JSON.stringify(value));
      }
    },
  };
}

export const { load, save } = storeIn("localStorage");

/** What one tab keeps through a reload. */
export const { load: loadForTab, save: saveForTab } = storeIn("sessionStorage");

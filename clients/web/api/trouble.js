// The calls and streams that are not getting through at the moment, and why.

/** Fires "change" when trouble begins or ends. */
export const troubleEvents = new EventTarget();

/** @type {Map<symbol, string>} */
const troubles = new Map();

/** A sentence for the player, or undefined if all is well. */
export function trouble() {
  return [...troubles.values()].at(0);
}

/** Returns the function by which one call or stream tells its trouble, or that it has none. */
export function troubleReporter() {
  const key = Symbol();
  return (/** @type {string | undefined} */ sentence = undefined) => {
    if (troubles.get(key) === sentence) return;
    if (sentence) troubles.set(key, sentence);
    else troubles.delete(key);
    troubleEvents.dispatchEvent(new Event("change"));
  };
}

// A browser opens six connections to a host, for all its tabs together, and a stream fills one.
// So a screen has one stream, and only the tabs used most recently have a slot to keep theirs open.

import { randomText } from "./identity.js";

const SLOTS = 3;

const thisTab = randomText();
const channel = new BroadcastChannel("thera.streams");

/** The tabs that have claimed a slot since this one did. */
const newer = new Set();
let claimedAt = 0;

export function hasStreamSlot() {
  return newer.size < SLOTS;
}

/** Whether this is the tab used last, which holds the streams that all tabs share. */
export function isNewestTab() {
  return newer.size === 0;
}

/** Fires "change" when the order of the tabs may have changed. */
export const slotEvents = new EventTarget();

export function claimStreamSlot() {
  newer.clear();
  claimedAt = Date.now();
  channel.postMessage({ tab: thisTab, time: claimedAt });
  slotEvents.dispatchEvent(new Event("change"));
}

channel.addEventListener("message", ({ data: { tab, time } }) => {
  if (time > claimedAt || (time === claimedAt && tab > thisTab)) newer.add(tab);
  else newer.delete(tab);
  slotEvents.dispatchEvent(new Event("change"));
});
addEventListener("pagehide", () => channel.postMessage({ tab: thisTab, time: -1 }));
addEventListener("focus", claimStreamSlot);
addEventListener("pointerdown", claimStreamSlot);

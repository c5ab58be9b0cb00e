// A browser opens six connections to a host, for all its tabs together, and a stream fills one.
// So a tab has one stream, and only the tabs used most lately hold theirs open.

import { randomText } from "./identity.js";

const HOLDERS = 3;

const thisTab = randomText();
const channel = new BroadcastChannel("thera.streams");

/** The tabs that have claimed a lease since this one did. */
const newer = new Set();
let claimedAt = 0;

export function hasLease() {
  return newer.size < HOLDERS;
}

export function claimLease() {
  newer.clear();
  claimedAt = Date.now();
  channel.postMessage({ tab: thisTab, time: claimedAt });
}

channel.addEventListener("message", ({ data: { tab, time } }) => {
  if (time >= claimedAt) newer.add(tab);
  else newer.delete(tab);
});
addEventListener("pagehide", () => channel.postMessage({ tab: thisTab, time: -1 }));
addEventListener("focus", claimLease);
addEventListener("pointerdown", claimLease);

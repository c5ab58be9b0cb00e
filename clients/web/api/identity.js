// Who this browser is. All its tabs are the same player.

import { load, save } from "./storage.js";

/** @typedef {{name: string, token: string}} Identity */

/**
 * Fires "chosen" when this tab sets the identity, "change" when another tab does or the server
 * rejects its token, and "rejected" with the name before that last change.
 */
export const identityEvents = new EventTarget();

// A rejected token stays in storage: it works again if the host only started on the wrong data.
let rejectedToken = "";

/** @returns {Identity | undefined} */
export function identity() {
  const saved = load("identity");
  return saved?.token && saved.token !== rejectedToken ? saved : undefined;
}

/** @param {Identity | null} next */
export function setIdentity(next) {
  rejectedToken = "";
  save("identity", next);
  identityEvents.dispatchEvent(new Event("chosen"));
}

/** @param {string} token One that the server does not know. */
export function markTokenRejected(token) {
  const me = identity();
  if (me?.token !== token) return;
  rejectedToken = token;
  identityEvents.dispatchEvent(new CustomEvent("rejected", { detail: me.name }));
  identityEvents.dispatchEvent(new Event("change"));
}

/** 192 random bits in hexadecimal, for tokens and request ids. */
export function randomText() {
  const bytes = crypto.getRandomValues(new Uint8Array(24));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

addEventListener("storage", ({ key }) => {
  if (key === "thera.identity") identityEvents.dispatchEvent(new Event("change"));
});

// Who this browser is. All its tabs are the same player.

import { load, save } from "./storage.js";

/** @typedef {{name: string, token: string}} Identity */

/** Fires "change" when another tab changes the identity, or the server rejects its token. */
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
}

/** @param {string} token One that the server does not know. */
export function markTokenRejected(token) {
  if (identity()?.token !== token) return;
  rejectedToken = token;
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

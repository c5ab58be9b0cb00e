// What floats over every screen. It moves nothing beneath it, and stays above dialogs.

import { trouble, troubleEvents } from "../api/trouble.js";
import { elementById, h, render } from "./dom.js";

const overlay = elementById("notices");

/** Fires "change" when a dialog has opened or closed. */
export const dialogEvents = new EventTarget();

/** @param {string} [role] */
function section(role) {
  const element = document.createElement("div");
  if (role) element.setAttribute("role", role);
  return overlay.appendChild(element);
}

const connection = section("status");
export const ALERTS = section();
export const REQUESTS = section("status");
export const MESSAGES = section("alert");

/** A modal dialog disables all that is outside it, so what must stay usable belongs in here. */
export function topLayer() {
  return [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
}

/** Call after a dialog has opened or closed. */
export function raiseOverlay() {
  // On the page it comes first, so that Tab soon reaches it. A dialog's own controls come first.
  if (topLayer() === document.body) document.body.prepend(overlay);
  else topLayer().append(overlay);
  dialogEvents.dispatchEvent(new Event("change"));
}

troubleEvents.addEventListener("change", () =>
  render(connection, trouble() && h("p.offline", trouble())),
);

// Telling people what happened: on the screen, to screen readers, and in dialogs.

import { TheraError } from "../api/connect.js";
import { button, elementById, h, render } from "./dom.js";
import { buttonRow } from "./layout.js";
import { MESSAGES, raiseOverlay } from "./overlay.js";

/** @import {Child} from "./dom.js" */

const NOTICE_MS = 8000;
const MOST_NOTICES = 2;

/** @type {Map<string, Child>} By their text, oldest first. */
const notices = new Map();

function drawNotices() {
  render(MESSAGES, [...notices.values()].slice(-MOST_NOTICES));
}

/**
 * @param {string} text
 * @param {{href?: string, link?: string, lasting?: boolean}} [options] A lasting notice stays until
 *   it is dismissed or its link is followed.
 * @returns {() => void} Takes it away.
 */
export function notify(text, { href, link = "Open", lasting = false } = {}) {
  const notice = h(
    "div.notice",
    { key: text },
    h("span", text),
    href && h("a.button", { href, onclick: dismiss }, link),
    button("×", dismiss, { class: "dismiss", "aria-label": "Dismiss" }),
  );
  function dismiss() {
    if (notices.get(text) === notice) notices.delete(text);
    drawNotices();
  }
  // Nobody reads a tab that is hidden.
  const expire = () => (document.hidden ? setTimeout(expire, NOTICE_MS) : dismiss());
  notices.delete(text);
  notices.set(text, notice);
  drawNotices();
  if (!lasting) setTimeout(expire, NOTICE_MS);
  return dismiss;
}

/** @param {unknown} error Shown if it is a failed call, and thrown again if it is a bug. */
export function report(error) {
  if (error instanceof TheraError) notify(error.message);
  else if (!(error instanceof DOMException && error.name === "AbortError")) throw error;
}

/** @param {string} text For screen readers only. */
export function announce(text) {
  render(elementById("announcer"), text);
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

/**
 * Show a modal dialog until it is closed.
 * @param {string} title
 * @param {(close: (answer?: string) => void, redraw: () => void) => Child} content
 * @returns {Promise<string>} The answer that it was closed with: empty if it was dismissed.
 */
export function openDialog(title, content) {
  const dialog = document.createElement("dialog");
  const body = dialog.appendChild(document.createElement("div"));
  body.className = "dialog-body";
  const close = (answer = "") => dialog.close(answer);
  const redraw = () =>
    render(
      body,
      h("h2", title),
      content(close, redraw),
      button("×", () => close(), { class: "close", "aria-label": "Close" }),
    );
  dialog.setAttribute("aria-label", title);
  redraw();
  document.body.append(dialog);
  dialog.showModal();
  raiseOverlay();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      raiseOverlay();
      dialog.remove();
      resolve(dialog.returnValue);
    }),
  );
}

/**
 * @param {string} question
 * @param {string} consequence
 * @param {string} verb
 */
export async function confirmed(question, consequence, verb) {
  const answer = await openDialog(question, (close) => [
    h("p", consequence),
    buttonRow(
      button("Cancel", () => close()),
      button(verb, () => close("yes"), { class: "danger" }),
    ),
  ]);
  return answer === "yes";
}

/**
 * A text to pass on, with a button that copies it.
 * @param {string} label
 * @param {string} text
 */
export function copyField(label, text) {
  /** @param {{currentTarget: HTMLElement}} event */
  async function copy({ currentTarget }) {
    currentTarget.parentElement?.querySelector("input")?.select();
    // The clipboard API is missing on plain http.
    const copied = await (navigator.clipboard?.writeText(text).then(
      () => true,
      () => false,
    ) ?? document.execCommand("copy"));
    notify(copied ? "Copied." : "It is selected: copy it with your keyboard or menu.");
  }
  return h(
    "div.copy",
    h("input", { readonly: true, value: text, "aria-label": label }),
    h("button.primary", { type: "button", onclick: copy }, "Copy"),
  );
}

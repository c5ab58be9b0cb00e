// Telling people what happened: on the screen, to screen readers, and in dialogs.

import { TheraError } from "../api/connect.js";
import { button, elementById, h, render } from "./dom.js";
import { buttonRow } from "./layout.js";
import { MESSAGES, raiseOverlay } from "./overlay.js";
import { isOnScreen } from "./routes.js";

/** @import {Child} from "./dom.js" */

const NOTICE_MS = 8000;
const MOST_NOTICES = 2;

/** @type {Map<string, {notice: Child, href?: string}>} By their text, oldest first. */
const notices = new Map();

function drawNotices() {
  for (const [text, { href }] of notices) if (href && isOnScreen(href)) notices.delete(text);
  render(
    MESSAGES,
    [...notices.values()].slice(-MOST_NOTICES).map(({ notice }) => notice),
  );
}
addEventListener("hashchange", drawNotices);

/**
 * @param {string} text
 * @param {{href?: string, lasting?: boolean}} [options] A notice goes when the screen that it links
 *   to is shown. Whoever gives a lasting one takes it away when its cause has gone.
 * @returns {() => void} Takes it away.
 */
export function notify(text, { href, lasting = false } = {}) {
  const notice = h(
    "div.notice",
    { key: text },
    h("span", text),
    href && h("a.button", { href }, "Open"),
    button("×", dismiss, { class: "dismiss", "aria-label": "Dismiss" }),
  );
  function dismiss() {
    if (notices.get(text)?.notice === notice) notices.delete(text);
    drawNotices();
  }
  // Nobody reads a tab that is hidden.
  const expire = () => (document.hidden ? setTimeout(expire, NOTICE_MS) : dismiss());
  notices.delete(text);
  notices.set(text, { notice, href });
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
 * @param {AbortSignal} [signal] Dismisses it.
 * @returns {Promise<string>} The answer that it was closed with: empty if it was dismissed.
 */
export function openDialog(title, content, signal) {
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
  signal?.addEventListener("abort", () => close());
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
 * @param {AbortSignal} [signal] Withdraws the question.
 */
export async function confirmed(question, consequence, verb, signal) {
  /** @param {(answer?: string) => void} close */
  const content = (close) => [
    h("p", consequence),
    buttonRow(
      button("Cancel", () => close()),
      button(verb, () => close("yes"), { class: "danger" }),
    ),
  ];
  return (await openDialog(question, content, signal)) === "yes";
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

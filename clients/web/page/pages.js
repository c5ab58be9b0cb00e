// Lists that the server has no stream of: asking for them again, and turning their pages.

import { pause } from "../api/connect.js";
import { button, h } from "./dom.js";
import { report } from "./notices.js";
import { attempt } from "./requests.js";

/** @import {Child} from "./dom.js" */

const REFRESH_MS = 4000;
const HIDDEN_MS = 500;

/**
 * Call `refresh` every few seconds while the tab can be seen, until `signal` is aborted.
 * @param {AbortSignal} signal @param {() => Promise<unknown>} refresh
 */
export async function keepFresh(signal, refresh) {
  for (;;) {
    await pause(REFRESH_MS, signal);
    while (document.hidden && !signal.aborted) await pause(HIDDEN_MS, signal);
    if (signal.aborted) return;
    await refresh().catch(report);
  }
}

/**
 * @template {{nextPageToken?: string}} Page
 * @param {AbortSignal} signal
 * @param {[string, string]} labels For the buttons to the page before and the page after.
 * @param {(pageToken: string, signal: AbortSignal) => Promise<Page>} fetchPage
 * @param {(page: Page, buttons: Child) => void} draw
 */
export async function showPages(signal, [back, on], fetchPage, draw) {
  let current = [""];
  /** @param {string[]} tokens One for each page up to this one. @param {Page} page */
  function show(tokens, page) {
    current = tokens;
    const before = tokens.length > 1 && tokens.slice(0, -1);
    const after = !!page.nextPageToken && [...tokens, page.nextPageToken];
    const number = h("span.quiet", `Page ${tokens.length}`);
    const buttons = h("div.buttons.pages", turner(back, before), number, turner(on, after));
    draw(page, (before || after) && buttons);
  }
  /** @param {string} label @param {string[] | false} tokens False if there is no such page. */
  function turner(label, tokens) {
    return button(label, () => tokens && turnTo(tokens), { "aria-disabled": !tokens });
  }
  /** @param {string[]} tokens */
  function turnTo(tokens) {
    const work = (/** @type {AbortSignal} */ stop) => fetchPage(tokens[tokens.length - 1], stop);
    return attempt("Turning the page", work, (page) => show(tokens, page));
  }
  async function refresh() {
    const tokens = current;
    const page = await fetchPage(tokens[tokens.length - 1], signal);
    if (tokens === current) show(tokens, page);
  }
  await refresh();
  await keepFresh(signal, refresh);
}

// A list that the server gives a page at a time, and the buttons that turn its pages.

import { button, h } from "./dom.js";
import { attempt } from "./requests.js";

/** @import {Child} from "./dom.js" */

/**
 * @template {{nextPageToken?: string}} Page
 * @param {AbortSignal} signal
 * @param {[string, string]} labels For the buttons to the page before and the page after.
 * @param {(pageToken: string, signal: AbortSignal) => Promise<Page>} fetchPage
 * @param {(page: Page, buttons: Child) => void} draw
 */
export async function showPages(signal, [back, on], fetchPage, draw) {
  /** @param {string[]} tokens One for each page up to this one. @param {Page} page */
  function show(tokens, page) {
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
  show([""], await fetchPage("", signal));
}

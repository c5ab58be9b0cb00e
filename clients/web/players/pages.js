// A list that the server gives a page at a time, and the buttons that turn its pages.

import { button, h } from "../page/dom.js";
import { attempt } from "../page/requests.js";

/** @template {{nextPageToken?: string}} Page */
export class Pages {
  /** The token of each page up to the one on show. */
  #tokens = [""];
  #next = "";
  #fetch;
  #show;

  /**
   * @param {(pageToken: string, signal: AbortSignal) => Promise<Page>} fetchPage
   * @param {(page: Page) => void} show
   */
  constructor(fetchPage, show) {
    this.#fetch = fetchPage;
    this.#show = show;
  }

  /** @param {AbortSignal} signal Shows the first page. */
  async open(signal) {
    this.#arrive([""], await this.#fetch("", signal));
  }

  /** @param {string} back @param {string} on The labels. */
  buttons(back, on) {
    const [first, last] = [this.#tokens.length === 1, !this.#next];
    if (first && last) return undefined;
    return h(
      "div.buttons.pages",
      button(back, () => first || this.#turn(this.#tokens.slice(0, -1)), {
        "aria-disabled": first,
      }),
      h("span.quiet", `Page ${this.#tokens.length}`),
      button(on, () => last || this.#turn([...this.#tokens, this.#next]), {
        "aria-disabled": last,
      }),
    );
  }

  /** @param {string[]} tokens */
  #turn(tokens) {
    return attempt(
      "Turning the page",
      (signal) => this.#fetch(tokens[tokens.length - 1], signal),
      (page) => this.#arrive(tokens, page),
    );
  }

  /** @param {string[]} tokens @param {Page} page */
  #arrive(tokens, page) {
    this.#tokens = tokens;
    this.#next = page.nextPageToken ?? "";
    this.#show(page);
  }
}

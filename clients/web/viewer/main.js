// The viewer of local records: the list of a file's matches, or the one that the address names.

import { elementById, h, render } from "../page/dom.js";
import { showList } from "./list.js";
import { showRecord } from "./record.js";
import { currentPlace, loadListing, Unavailable } from "./records.js";

const SLOW_MS = 300;

let current = new AbortController();

async function route() {
  current.abort();
  const { signal } = (current = new AbortController());
  const [root, place] = [elementById("screen"), currentPlace()];
  const loading = h("p.loading", { role: "status" }, "Loading…");
  const slow = setTimeout(() => render(root, loading), SLOW_MS);
  try {
    const listing = await loadListing(signal);
    if (place.record) await showRecord(root, signal, listing, place);
    else showList(root, listing, place);
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof Unavailable)) throw error;
    const reason = h("p", { role: "alert" }, error.message);
    const back = h("a", { href: "#" }, "All matches");
    render(root, h("section.card.stack", h("h1", "That did not work"), reason, back));
  } finally {
    clearTimeout(slow);
  }
}

addEventListener("hashchange", route);
route();

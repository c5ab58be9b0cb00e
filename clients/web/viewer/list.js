// The matches of a file, with filters.

import { button, h, render } from "../page/dom.js";
import { checkbox, select } from "../page/forms.js";
import { buttonRow } from "../page/layout.js";
import { setTitle } from "../page/title.js";
import { address, filtered } from "./records.js";

/** @import {Listing, Place, Summary} from "./records.js" */

const PAGE = 200;

/** @param {HTMLElement} root @param {Listing} listing @param {Place} place */
export function showList(root, listing, place, shown = PAGE) {
  const { file, records, errors } = listing;
  const fitting = filtered(records, place);
  setTitle(file);
  render(
    root,
    h(
      "section.card.stack.records",
      h("h1", file),
      filters(records, place),
      h("p.quiet", { role: "status" }, `Matches: ${fitting.length} of ${records.length}`),
      h(
        "ul.rows",
        fitting.slice(0, shown).map((record) => row(record, place)),
      ),
      fitting.length > shown &&
        button("Show more", () => showList(root, listing, place, shown + PAGE)),
      errors.slice(0, PAGE).map((error) => h("p.problem", error)),
    ),
  );
}

/** @param {Summary[]} records @param {Place} place */
function filters(records, place) {
  const names = [...new Set(records.flatMap((record) => record.names))].sort();
  const change = (/** @type {Place} */ filter) => location.assign(address({ ...place, ...filter }));
  const losers = ["", ...names].map((name) => [name, name || "anyone"]);
  return buttonRow(
    select("Lost by", losers, place.loser ?? "", (loser) => change({ loser }), "label.choice"),
    checkbox("Only forfeits", {
      checked: Boolean(place.forfeits),
      onchange: ({ target }) => change({ forfeits: target.checked ? "1" : "" }),
    }),
  );
}

/** @param {Summary} record @param {Place} place */
function row({ number, title, labels, actions, standing, unplayable, faults }, place) {
  return h(
    "li",
    { key: number },
    h(
      "a",
      { href: address({ ...place, record: String(number) }) },
      `${number}. ${labels.join(" vs ")}`,
    ),
    h("p.quiet", `${title}, ${actions} ${actions === 1 ? "action" : "actions"}. ${standing}`),
    unplayable && h("p.quiet", unplayable),
    faults.map(({ sentence }) => h("p.problem", sentence)),
  );
}

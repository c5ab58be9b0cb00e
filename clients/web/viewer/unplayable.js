// A record that cannot be stepped through: its result, its last position and its actions.

import { h } from "../page/dom.js";

/** @import {Child} from "../page/dom.js" */
/** @import {UnplayableRecord} from "./records.js" */

/** @param {UnplayableRecord} record @param {Child} links */
export function unplayableCard(record, links) {
  const { title, number, names, standing, faults, unplayable, lastPosition, played } = record;
  return h(
    "section.card.stack.records.unplayable",
    h("h1", `${title}, record ${number}`),
    links,
    h("p", names.join(" vs ")),
    h("h2", standing),
    faults.map(({ sentence }) => h("p.problem", sentence)),
    h("p.quiet", { role: "status" }, unplayable),
    lastPosition && [
      h("h2", "The last position"),
      h("pre.position", { tabindex: 0 }, lastPosition),
    ],
    played.length > 0 && [h("h2", "Actions"), h("ol.played", played.map(actionRow))],
  );
}

/** @param {UnplayableRecord["played"][number]} played */
function actionRow({ action, note, ms }) {
  return h(
    "li",
    action,
    ms !== null && h("span.quiet", `, after ${ms.toLocaleString("en")} ms`),
    note && h("pre.noted", note),
  );
}

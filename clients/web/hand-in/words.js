// Handing in, in words, and its addresses.

import { conjunction } from "../page/wording.js";

/** @import {Version} from "../api/protocol.js" */

const STATUSES = {
  VERSION_STATUS_PENDING: "waiting",
  VERSION_STATUS_ACCEPTED: "accepted",
  VERSION_STATUS_REFUSED: "refused",
  VERSION_STATUS_SUPERSEDED: "superseded",
};
const MOST_NAMED = 8;

/** @param {string} id @param {string} [player] Without one, everyone's. */
export function versionsRoute(id, player = "") {
  return `#/versions/${id}${player && `/${encodeURIComponent(player)}`}`;
}

/** @param {number | string} bytes Rounded up, so that what is over a limit never reads as it. */
export function sizeWords(bytes) {
  const unit = Math.min(3, Math.max(1, Math.floor(Math.log2(Number(bytes)) / 10)));
  const count = Number(bytes) / 1024 ** unit;
  const shown = unit > 1 && count < 10 ? Math.ceil(10 * count) / 10 : Math.ceil(count);
  return `${shown} ${["KiB", "MiB", "GiB"][unit - 1]}`;
}

/** @param {Version} version */
export function statusWords({ status, inPlay }) {
  return inPlay ? "in play" : STATUSES[status];
}

/** @param {Version} version */
export function isPending({ status }) {
  return status === "VERSION_STATUS_PENDING";
}

/** @param {string[]} paths Empty if there are none. */
export function leftOutWords(paths) {
  const others = paths.length > MOST_NAMED ? ["more"] : [];
  const names = conjunction.format([...paths.slice(0, MOST_NAMED), ...others]);
  return names && `Left out: ${names}.`;
}

// A handed-in version: its row in a list, its verdict and its logs.

import { button, h } from "../page/dom.js";
import { buttonRow } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { openDialog } from "../page/notices.js";
import { attemptCall } from "../page/requests.js";
import { matchRoute } from "../page/routes.js";
import { counted, momentWords } from "../tournament/words.js";
import { leftOutWords, sizeWords, statusWords } from "./words.js";

/** @import {Child} from "../page/dom.js" */
/** @import {Version} from "../api/protocol.js" */

/** @param {Version} version */
export function isRefused({ status }) {
  return status === "VERSION_STATUS_REFUSED";
}

/** @param {string} label @param {string | undefined} text A bot's own words, boxed apart from ours. */
export function printedBox(label, text) {
  if (!text?.trim()) return undefined;
  return h(
    "figure.printed",
    { key: label },
    h("figcaption.quiet", label),
    h("div", { tabindex: 0 }, h("pre", text.trimEnd())),
  );
}

/** @param {Version} version With its files and logs. */
export function logs({ buildLog, trialOutput, trialMatchId }) {
  return [
    printedBox("Its build printed", buildLog),
    printedBox("In its trial it printed", trialOutput),
    trialMatchId &&
      h("p", h("a", { href: matchRoute(trialMatchId) }, "See its trial, turn by turn")),
  ];
}

/**
 * @param {string} tournamentId @param {Version} version
 * @param {{named?: boolean, control?: Child}} [options] Whether the row names the entrant.
 */
export function versionRow(tournamentId, version, { named, control } = {}) {
  const { player, number, inPlay, createTime, size = 0 } = version;
  const title = named ? `${playerName(player)}, version ${number}` : `Version ${number}`;
  const tone = inPlay ? "able" : !isRefused(version) && "plain";
  const marks = { class: "small", "aria-label": `Details of ${title}` };
  return h(
    "li",
    { key: `${player} ${number}` },
    h(
      "div",
      h("p", h("strong", title), " ", h("span.state", { class: tone }, statusWords(version))),
      h("p.quiet", `${momentWords(createTime)} · ${sizeWords(size)}`),
    ),
    buttonRow(
      control,
      button("Details", () => openVersion(tournamentId, version, title), marks),
    ),
  );
}

/** @param {string} tournamentId @param {Version} listed @param {string} title */
function openVersion(tournamentId, { player, number }, title) {
  const request = { tournamentId, player, number };
  return attemptCall("Fetching the version", "SubmissionService/GetVersion", request, (answer) =>
    openDialog(title, () => details(tournamentId, answer.version)),
  );
}

/** @param {string} tournamentId @param {Version} version */
function details(tournamentId, version) {
  const { player, number, verdict, run, build, files = [], leftOut = [] } = version;
  const listed = files.map(({ path, size = 0 }) => `${path} (${sizeWords(size)})`);
  const download = `thera submissions ${tournamentId} --player ${player} --version ${number} --out bot`;
  return h(
    "div.stack.version",
    h("p", { class: isRefused(version) && "problem" }, verdict),
    logs(version),
    h("p", build && ["Built with ", h("code", build), ". "], "Runs ", h("code", run), "."),
    h(
      "details",
      h("summary", counted(files.length, "file", "files")),
      printedBox("Its files", listed.join("\n")),
    ),
    leftOut.length > 0 && h("p.quiet", leftOutWords(leftOut)),
    h("p.quiet", "To download it: ", h("code", download)),
  );
}

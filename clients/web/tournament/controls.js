// What an entrant and the organiser can do on a tournament's page.

import { identity } from "../api/identity.js";
import { ensureNamed } from "../page/account.js";
import { button, h } from "../page/dom.js";
import { buttonRow } from "../page/layout.js";
import { playerName } from "../page/names.js";
import { confirmed, notify } from "../page/notices.js";
import { attemptCall } from "../page/requests.js";
import { hasStarted, readNames } from "./words.js";

/** @import {Tournament} from "../api/protocol.js" */

/** @param {string} tournamentId @param {string[]} players If empty, the player enters. */
async function enter(tournamentId, players, done = () => {}) {
  if (!(await ensureNamed())) return;
  await attemptCall(
    "Entering",
    "TournamentService/JoinTournament",
    { tournamentId, players },
    done,
  );
}

/** @param {Tournament} tournament @param {string} player */
async function withdraw(tournament, player) {
  const consequence = "Results so far stand, and the matches that are due are forfeited.";
  const question = `Withdraw ${playerName(player)}?`;
  if (hasStarted(tournament) && !(await confirmed(question, consequence, "Withdraw"))) return;
  const request = { tournamentId: tournament.id, player };
  await attemptCall("Withdrawing", "TournamentService/LeaveTournament", request);
}

/** @param {Tournament} tournament @param {string[]} bots The player's own. */
export function entrantControls(tournament, bots) {
  const { id, setup, status, organiser, standings = [], endTime } = tournament;
  if (endTime) return undefined;
  const me = identity()?.name ?? "";
  const mayEnter = me === organiser || (setup.open && status === "TOURNAMENT_STATUS_OPEN");
  const isIn = (/** @type {string} */ name) =>
    standings.some(({ player, withdrawn }) => player === name && !withdrawn);
  return [
    isIn(me) &&
      h("p", "You are entered. Keep this page open, and it tells you when your match is ready."),
    buttonRow(
      isIn(me)
        ? button("Withdraw", () => withdraw(tournament, me))
        : mayEnter &&
            button("Enter", () => enter(id, []), { class: me !== organiser && "primary" }),
      bots.map((bot) =>
        isIn(bot)
          ? button(`Withdraw ${bot}`, () => withdraw(tournament, bot))
          : mayEnter && button(`Enter ${bot}`, () => enter(id, [bot])),
      ),
    ),
  ];
}

/** @param {Tournament} tournament @param {boolean} failed Whether the game failed in any pairing. */
export function organiserCard(tournament, failed) {
  const { id: tournamentId, status, organiser, standings = [], endTime } = tournament;
  const forfeits = standings.some((each) => each.forfeits);
  const redoable =
    status !== "TOURNAMENT_STATUS_CANCELLED" &&
    [forfeits && "forfeits", failed && "failed matches"].filter(Boolean).join(" and ");
  if (identity()?.name !== organiser || (endTime && !redoable)) return undefined;

  /** @param {"Start" | "Pause" | "Resume" | "Cancel"} verb */
  function change(verb) {
    const what = { doing: "Telling the server", key: verb };
    return attemptCall(what, `TournamentService/${verb}Tournament`, { tournamentId });
  }
  async function cancel() {
    const consequence = "No more matches start, and it cannot be resumed.";
    if (await confirmed("Cancel the tournament?", consequence, "Cancel it")) await change("Cancel");
  }
  const redo = (player = "") =>
    attemptCall(
      "Reopening matches",
      "TournamentService/RedoForfeits",
      { tournamentId, player },
      ({ count = 0 }) =>
        notify(`${count} ${count === 1 ? "match" : "matches"} will be played again.`),
    );
  /** @param {SubmitEvent & {target: HTMLFormElement}} event */
  function add(event) {
    event.preventDefault();
    const form = event.target;
    const names = readNames(String(new FormData(form).get("names")));
    if (names.length) enter(tournamentId, names, () => form.reset());
  }
  /** @param {SubmitEvent & {target: HTMLFormElement, submitter: HTMLButtonElement}} event */
  function actOnOne(event) {
    event.preventDefault();
    const player = String(new FormData(event.target).get("entrant"));
    return event.submitter.value === "redo" ? redo(player) : withdraw(tournament, player);
  }
  const staying = standings.filter((each) => !each.withdrawn).map((each) => each.player);

  return h(
    "section.card.stack.organiser",
    { key: "organiser", "aria-label": "Organiser" },
    h("h2", "Organiser"),
    buttonRow(
      status === "TOURNAMENT_STATUS_OPEN" &&
        button("Start", () => change("Start"), { class: "primary" }),
      status === "TOURNAMENT_STATUS_RUNNING" && button("Pause", () => change("Pause")),
      status === "TOURNAMENT_STATUS_PAUSED" &&
        button("Resume", () => change("Resume"), { class: "primary" }),
      redoable && button(`Redo all ${redoable}`, () => redo()),
      !endTime && button("Cancel the tournament", cancel),
    ),
    !endTime &&
      h(
        "form.copy",
        { onsubmit: add },
        h("input", {
          name: "names",
          "aria-label": "Players to enter",
          placeholder: "Players' names",
        }),
        h("button", "Add"),
      ),
    staying.length > 0 &&
      h(
        "form.buttons",
        { onsubmit: actOnOne },
        h(
          "select",
          { name: "entrant", "aria-label": "Entrant" },
          staying.sort().map((name) => h("option", { key: name, value: name }, playerName(name))),
        ),
        !endTime && h("button", { key: "withdraw" }, "Withdraw them"),
        redoable && h("button", { key: "redo", value: "redo" }, `Redo their ${redoable}`),
      ),
  );
}

// What follows from a match's end: its tournament's result, new ratings, and a rematch.

import { callUntilAnswered, pause } from "../api/connect.js";
import { identity } from "../api/identity.js";
import { button, h } from "../page/dom.js";
import { keepFresh } from "../page/pages.js";
import { LOBBY, matchRoute } from "../page/routes.js";
import {
  backToTournament,
  isCounted,
  learnPairing,
  overruledWords,
} from "../tournament/matches.js";
import { ratingChangeWords } from "../players/ladder.js";
import { rematch } from "./commands.js";

/** @import {Match, RatingChange} from "../api/protocol.js" */

const ASK_AGAIN_MS = 500;

export class Aftermath {
  /** @type {RatingChange[]} */
  #ratingChanges = [];
  #rematchId = "";

  /** @param {string | undefined} code @param {AbortSignal} signal @param {() => void} changed */
  constructor(code, signal, changed) {
    this.code = code;
    this.signal = signal;
    this.changed = changed;
  }

  /** @param {Match} match One that is over. @param {boolean} seated */
  async follow(match, seated) {
    const request = { matchId: match.id, invitationCode: this.code };
    const getMatch = (/** @type {{text?: boolean, findRematch?: boolean}} */ wanted) =>
      callUntilAnswered("MatchService/GetMatch", { ...request, ...wanted }, this.signal);
    if (match.rated && match.outcome) {
      this.#ratingChanges = (await getMatch({ text: true })).update.ending?.ratingChanges ?? [];
      this.changed();
    }
    while (match.tournamentId && !this.signal.aborted) {
      await learnPairing(match);
      this.changed();
      if (isCounted(match)) return;
      await pause(ASK_AGAIN_MS, this.signal);
    }
    // A player hears of a rematch as a challenge.
    if (seated || !match.outcome) return;
    const findRematch = async () => {
      this.#rematchId ||= (await getMatch({ findRematch: true })).rematchId ?? "";
      this.changed();
    };
    await findRematch();
    await keepFresh(this.signal, findRematch);
  }

  /** @param {Match} match */
  words(match) {
    const own = this.#ratingChanges.filter(({ player }) => player === identity()?.name);
    const ratings = (own.length ? own : this.#ratingChanges).map(ratingChangeWords);
    const overruled = match.outcome && match.tournamentId && overruledWords(match);
    return [h("p.rating", ratings.join(" ")), overruled && h("p.problem", overruled)];
  }

  /** @param {Match} match @param {boolean} seated */
  controls(match, seated) {
    const href = this.#rematchId && matchRoute(this.#rematchId, { code: this.code });
    return (
      backToTournament(match) || [
        seated && button("Rematch", () => rematch(match), { class: "primary" }),
        href && h("a.button.primary", { href }, "Watch the rematch"),
        h("a.button", { href: LOBBY }, "Lobby"),
      ]
    );
  }
}

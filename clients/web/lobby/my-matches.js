// The player's own matches that are not over: challenges, waiting matches, and those under way.

import { call, follow } from "../api/connect.js";
import { identity } from "../api/identity.js";
import { button, h } from "../page/dom.js";
import { announce, report } from "../page/notices.js";
import { matchRoute } from "../page/routes.js";
import { gameTitle, termsWords } from "../page/wording.js";

/** @import {Match} from "../api/protocol.js" */

/** @param {Match} match */
export function isOver({ status }) {
  return status === "MATCH_STATUS_FINISHED" || status === "MATCH_STATUS_ABORTED";
}

/** @param {Match} match */
export function challengesMe({ status, seats }) {
  const me = identity()?.name;
  return (
    status === "MATCH_STATUS_WAITING" &&
    seats.some((seat) => me && !seat.player && seat.reservedFor === me)
  );
}

export class MyMatches {
  /** @type {Map<string, Match>} */
  #matches = new Map();
  connected = true;

  get matches() {
    return [...this.#matches.values()];
  }

  /**
   * Subscribe to changes, if the player has a name.
   * @param {AbortSignal} signal
   * @param {() => void} changed
   */
  async follow(signal, changed) {
    if (!identity()) return;
    await follow("LobbyService/WatchLobby", {
      signal,
      request: () => ({}),
      onConnection: (connected) => {
        this.connected = connected;
        changed();
      },
      receive: ({ matches = [] }, first) => {
        const before = this.#matches;
        if (first) this.#matches = new Map();
        for (const match of matches) {
          onMatchChanged(before.get(match.id), match);
          if (isOver(match)) this.#matches.delete(match.id);
          else this.#matches.set(match.id, match);
        }
        changed();
      },
    });
  }
}

/** @param {Match | undefined} before @param {Match} match */
function onMatchChanged(before, match) {
  if (!before && challengesMe(match)) announce(`${match.creator} challenges you.`);
  const started =
    before?.status === "MATCH_STATUS_WAITING" && match.status === "MATCH_STATUS_ACTIVE";
  const seated = match.seats.some(({ player }) => player === identity()?.name);
  // Their clock may be running, so the tab in use goes there.
  if (started && seated && document.hasFocus()) location.hash = matchRoute(match.id);
}

/** @param {Match} match */
export function challengeCard(match) {
  const matchId = match.id;
  const accept = () =>
    call("MatchService/JoinMatch", { matchId }).then(
      () => location.assign(matchRoute(matchId)),
      report,
    );
  const offer = match.rematchOf
    ? "wants a rematch"
    : `challenges you to ${gameTitle(match.rules.game)}`;
  return h(
    "section.card.challenge",
    { key: matchId, "aria-label": "Challenge" },
    h(
      "div",
      h("strong", `${match.creator} ${offer}`),
      h("p.quiet", `${match.seats.length} players · ${termsWords(match)}`),
    ),
    h(
      "div.buttons",
      button("Accept", accept, { class: "primary" }),
      button("Decline", () => call("MatchService/DeclineMatch", { matchId }).catch(report)),
    ),
  );
}

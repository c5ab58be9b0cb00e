// Waiting to be paired. A seek belongs to one tab, and lasts until that tab leaves this screen.

import { callUntilAnswered, follow } from "../api/connect.js";
import { identity, randomText } from "../api/identity.js";
import { loadForTab, saveForTab } from "../api/storage.js";
import { trouble } from "../api/trouble.js";
import { GAME_UIS } from "../games/registry.js";
import { ensureNamed } from "../page/account.js";
import { button, h, render } from "../page/dom.js";
import { buttonRow } from "../page/layout.js";
import { notify, report } from "../page/notices.js";
import { LOBBY, matchRoute, rebuildScreen, SEEK } from "../page/routes.js";
import { setTitle } from "../page/title.js";
import { gameTitle, termsWords } from "../page/wording.js";
import { Setup } from "./setup.js";

/** @import {Seek} from "../api/protocol.js" */
/** @import {Child} from "../page/dom.js" */

/** The server drops the seek unless it is renewed within this time, so a dead connection ends it. */
const LEASE_MS = 5000;

// A reload goes on with the seek. Coming back from another site must not.
const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (
  performance.getEntriesByType("navigation")
);
if (arrival?.type !== "reload" || location.hash !== SEEK) saveForTab("seek", null);
addEventListener("pageshow", ({ persisted }) => persisted && rebuildScreen());

/** @param {Seek} terms */
export async function startSeek(terms) {
  if (!(await ensureNamed())) return;
  saveForTab("seek", { requestId: randomText(), terms, since: Date.now() });
  if (location.hash === SEEK) rebuildScreen();
  else location.assign(SEEK);
}

/** @param {HTMLElement} root @param {AbortSignal} signal */
export async function showSeek(root, signal) {
  const started = loadForTab("seek");
  if (!started || !identity()) {
    const { terms } = await Setup.load(signal);
    render(
      root,
      seekCard(terms, h("h1", "You are not looking for an opponent"), undefined, [
        button("Start looking", () => startSeek(terms), { class: "primary" }),
        h("a.button", { href: LOBBY }, "Lobby"),
      ]),
    );
    return;
  }
  const { requestId, terms, since } = started;
  signal.addEventListener("abort", () => saveForTab("seek", null));
  function stop() {
    if (trouble()) {
      const dismiss = notify(
        `Without a connection, the search ends within ${LEASE_MS / 1000} seconds of the last contact. If you were paired before that, this page will say so.`,
        { lasting: true },
      );
      // The seek's own trouble ends with it, which does not show that the connection is back.
      callUntilAnswered("GameService/ListGames", {}).catch(report).finally(dismiss);
    }
    location.replace(LOBBY);
  }
  setTitle("Looking for an opponent");
  render(
    root,
    seekCard(
      terms,
      h("h1.waiting", "Looking for an opponent"),
      h("p.quiet", "Keep this page open: the match starts once others seek the same."),
      button("Stop looking", stop),
    ),
  );
  let paired = false;
  while (!paired && !signal.aborted) {
    await follow("LobbyService/SeekMatch", {
      signal,
      keepOpen: true,
      request: () => ({
        requestId,
        seek: terms,
        leaseMs: LEASE_MS,
        waitedMs: Math.max(0, Math.min(Date.now() - since, 3_600_000)),
      }),
      receive({ match }) {
        paired = match !== undefined;
        if (match) location.replace(matchRoute(match.id));
      },
    });
  }
}

/** @param {Seek} terms @param {Child} heading @param {Child} advice @param {Child} controls */
function seekCard(terms, heading, advice, controls) {
  const { game, seatCount } = terms.rules;
  return h(
    "section.card.centred",
    h("div.cover", GAME_UIS.get(game)?.cover()),
    heading,
    h("p", `${gameTitle(game)} · ${seatCount} players · ${termsWords(terms)}`),
    advice,
    buttonRow(controls),
  );
}

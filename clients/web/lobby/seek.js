// Waiting to be paired. The seek lasts as long as this screen.

import { follow } from "../api/connect.js";
import { identity, randomText } from "../api/identity.js";
import { GAME_UIS } from "../games/registry.js";
import { h, render } from "../page/dom.js";
import { offlineBanner } from "../page/notices.js";
import { LOBBY, matchRoute } from "../page/routes.js";
import { termsWords } from "../page/wording.js";
import { Setup } from "./setup.js";

/** @param {HTMLElement} root @param {AbortSignal} signal */
export async function showSeek(root, signal) {
  if (!identity()) return location.replace(LOBBY);
  const { game, terms } = await Setup.load();
  const request = { requestId: randomText(), seek: terms };
  /** @param {boolean} connected */
  const onConnection = (connected) =>
    render(
      root,
      offlineBanner(connected),
      h(
        "section.card.centred",
        h("div.cover", GAME_UIS.get(game.name)?.cover()),
        h("h1.waiting", "Looking for an opponent"),
        h("p", `${game.title} · ${terms.rules.seatCount} players · ${termsWords(terms)}`),
        h("p.quiet", "Keep this page open: the match starts once others seek the same."),
        h("div.buttons", h("a.button", { href: LOBBY }, "Stop looking")),
      ),
    );
  onConnection(true);
  await follow("LobbyService/SeekMatch", {
    signal,
    onConnection,
    keepOpen: true,
    request: () => request,
    receive: ({ match }) => match && location.replace(matchRoute(match.id)),
  });
}

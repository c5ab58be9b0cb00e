// Waiting to be paired. The seek lasts as long as this screen.

import { follow } from "../api/connect.js";
import { identity, randomText } from "../api/identity.js";
import { LOOKS } from "../games/looks.js";
import { h, render } from "../page/dom.js";
import { linkBanner } from "../page/notices.js";
import { LOBBY, matchRoute } from "../page/routes.js";
import { termsWords } from "../page/wording.js";
import { Setup } from "./setup.js";

/** @param {HTMLElement} root @param {AbortSignal} signal */
export async function showSeek(root, signal) {
  if (!identity()) return location.replace(LOBBY);
  const { game, terms } = await Setup.load();
  const request = { requestId: randomText(), seek: terms };
  /** @param {boolean} connected */
  const link = (connected) =>
    render(
      root,
      linkBanner(connected),
      h(
        "section.card.room",
        h("div.cover", LOOKS.get(game.name)?.cover()),
        h("h1.waiting", "Looking for an opponent"),
        h("p", `${game.title} · ${terms.rules.seatCount} players · ${termsWords(terms)}`),
        h("p.quiet", "Keep this page open: the match starts once others seek the same."),
        h("div.buttons", h("a.button", { href: LOBBY }, "Stop looking")),
      ),
    );
  link(true);
  await follow("LobbyService/SeekMatch", {
    signal,
    link,
    hold: true,
    request: () => request,
    receive: ({ match }) => match && location.replace(matchRoute(match.id)),
  });
}

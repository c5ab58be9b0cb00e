// The controls that start a match: against a bot, with people, between bots, or seat by seat.

import { identity } from "../api/identity.js";
import { line, picture, shape } from "../games/pieces.js";
import { button, h } from "../page/dom.js";
import { select } from "../page/forms.js";
import { buttonRow } from "../page/layout.js";
import { HOUSE_BOTS, playerName } from "../page/names.js";
import { ordinal } from "../page/wording.js";
import { challenge, createMatch, ME, OPEN, withMe } from "./create.js";
import { gettingReadyWords, isGettingReady } from "./online.js";
import { startSeek } from "./seek.js";

/** @import {OnlinePlayer} from "../api/protocol.js" */
/** @import {Setup} from "./setup.js" */

const SEAT_WORDS = new Map([
  [ME, "Me"],
  [OPEN, "Anyone"],
]);

/** @param {Setup} setup @param {() => void} redraw */
export function newMatchControls(setup, redraw) {
  /** @type {Record<string, string>} Who is in each seat's menu. Only the player changes that. */
  const picked = {};

  /** @param {string[]} seats */
  const create = (seats, inviteOnly = false) => createMatch(setup, seats, inviteOnly);

  /**
   * A menu for each seat. One who was picked stays in it, even if they go offline.
   * @param {string} label
   * @param {string[]} values
   * @param {string[]} defaults Those who are seated at first, in order.
   */
  function seatMenus(label, values, defaults) {
    const labels = Array.from(
      { length: setup.seatCount },
      (_, seat) => `${ordinal(seat)} ${label}`,
    );
    const keys = labels.map((each) => `${setup.game.name} ${each}`);
    for (const key of keys) {
      const free = defaults.find((value) => keys.every((other) => picked[other] !== value));
      if (free) picked[key] ??= free;
    }
    const seats = keys.map((key) => picked[key] ?? OPEN);
    const words = (/** @type {string} */ value) =>
      SEAT_WORDS.get(value) ?? playerName(value) + (values.includes(value) ? "" : " (offline)");
    const choices = [...new Set([...values, ...seats])].map((value) => [value, words(value)]);
    const menus = keys.map((key, index) =>
      select(labels[index], choices, seats[index], (value) => {
        // A player has one seat, so picking one who is seated makes two seats trade places.
        if (value !== OPEN && seats.includes(value))
          picked[keys[seats.indexOf(value)]] = seats[index];
        picked[key] = value;
        redraw();
      }),
    );
    return { seats, menus: h("div.fields.seats", menus) };
  }

  /** @param {OnlinePlayer[] | undefined} online */
  return (online) => {
    const others = (online ?? []).filter(({ player }) => player.name !== identity()?.name);
    const availableBots = others.filter(
      ({ bot, games }) => bot && (!games || games.includes(setup.game.name)),
    );
    const bots = namesInOrder(availableBots);
    const people = others
      .filter(({ player, bot }) => !bot && !player.house)
      .map(({ player }) => player.name);
    const unready = namesInOrder(others.filter(isGettingReady));
    const shown = seatMenus("bot", bots, bots);
    const custom = seatMenus("seat", [ME, OPEN, ...bots, ...people], [ME, OPEN, ...bots]);
    return [
      h(
        "section",
        h("h2", "Play a bot"),
        online &&
          !bots.length &&
          !unready.length &&
          h("p.quiet", "No bot is online. A host starts some with thera serve --house-bots."),
        h(
          "div.bots",
          bots.map((name) =>
            botButton(name, () =>
              create(withMe(setup, [name, ...bots.filter((bot) => bot !== name)])),
            ),
          ),
        ),
        unready.length > 0 && h("p.quiet", { role: "status" }, gettingReadyWords(unready)),
      ),
      h(
        "div.pair",
        h(
          "section.stack",
          h("h2", "Play a person"),
          h("p.quiet", "Send a private link, or meet whoever wants the same settings."),
          buttonRow(
            button("Invite a friend", () => create(withMe(setup, []), true)),
            button("Find an opponent", () => startSeek(setup.terms)),
          ),
          people.length > 0 &&
            h(
              "div.buttons.people",
              h("span.quiet", "Challenge"),
              people.map((name) =>
                button(playerName(name), () => challenge(setup, name), {
                  class: "small",
                  "aria-label": `Challenge ${name}`,
                }),
              ),
            ),
        ),
        bots.length >= setup.seatCount &&
          h(
            "section.stack",
            h("h2", "Watch bots"),
            shown.menus,
            buttonRow(button("Watch them play", () => create(shown.seats))),
          ),
      ),
      h(
        "details.custom",
        h(
          "summary",
          h("strong", "Your own table"),
          h("span.quiet", "Mix people and bots, seat by seat"),
        ),
        custom.menus,
        buttonRow(
          button("Open it to all", () => create(custom.seats)),
          button("Keep it private", () => create(custom.seats, true)),
        ),
      ),
    ];
  };
}

/** @param {OnlinePlayer[]} bots The house bots come first, in the order of `HOUSE_BOTS`. */
function namesInOrder(bots) {
  const names = bots.map(({ player }) => player.name);
  const house = [...HOUSE_BOTS.keys()].filter((name) => names.includes(name));
  return [...house, ...names.filter((name) => !HOUSE_BOTS.has(name))];
}

/** @param {string} name @param {() => void} onclick */
function botButton(name, onclick) {
  const {
    title = playerName(name),
    strength = undefined,
    description = "A guest bot",
  } = HOUSE_BOTS.get(name) ?? {};
  return h(
    "button.bot",
    { key: name, onclick, "aria-label": `Play ${title} ${description}` },
    botIcon(strength),
    h("strong", title),
    " ",
    h("span", description),
  );
}

/** @param {number} [strength] A jar with a face, which grows sterner with it. */
function botIcon(strength = 2) {
  const clay = ["#d9b98c", "#c9a0c8", "#eba55f", "#d9744a", "#b3543a", "#9c4a3c"][strength];
  const brow = strength - 2;
  return picture(
    "0 0 64 64",
    line("M22 14Q7 12 13 31M42 14Q57 12 51 31", clay, 4),
    shape("M20 4H44V9L40 12V18C58 26 54 48 40 56L43 61H21L24 56C10 48 6 26 24 18V12L20 9z", clay),
    line("M25 14H39M22 52H42", "#3a2114", 2, { opacity: 0.5 }),
    [25, 39].map((cx, eye) => [
      h("circle", { cx, cy: 34, r: 5, fill: "#fffaf0" }),
      h("circle", { cx, cy: strength ? 34.5 : 32 + eye * 4, r: 2.3, fill: "#2a170d" }),
    ]),
    line(
      `M20 ${26 - brow / 2}l9 ${brow}M44 ${26 - brow / 2}l-9 ${brow}M27 44q5 ${7 - strength * 1.4} 10 0`,
      "#2a170d",
      2,
    ),
  );
}

// The controls that start a match: against a bot, with people, between bots, or seat by seat.

import { call } from "../api/connect.js";
import { identity, randomText } from "../api/identity.js";
import { line, picture, shape } from "../games/pieces.js";
import { ensureNamed } from "../page/account.js";
import { button, h } from "../page/dom.js";
import { report } from "../page/notices.js";
import { saveInvitationCode, matchRoute, rebuildScreen, SEEK } from "../page/routes.js";
import { ordinal } from "../page/wording.js";
import { select } from "./setup.js";

/** @import {OnlinePlayer} from "../api/protocol.js" */
/** @import {Setup} from "./setup.js" */

// Seats that name no player. No name begins with a star.
const ME = "*me";
const OPEN = "*open";

/** The house bots, in the order offered. Strength is out of 5. */
const HOUSE_BOTS = new Map([
  ["search-easy", { title: "Easy", strength: 2, description: "A good first match" }],
  ["search-medium", { title: "Medium", strength: 3, description: "Sees your reply" }],
  ["search", { title: "Hard", strength: 5, description: "Plays its best" }],
  ["greedy", { title: "Greedy", strength: 1, description: "Grabs what it can" }],
  ["random", { title: "Random", strength: 0, description: "Plays anything" }],
]);

/** @param {Setup} setup @param {() => void} redraw */
export function newMatchControls(setup, redraw) {
  /** @type {Record<string, string>} What was picked in the seat menus. */
  const picked = {};
  let busy = false;

  /** @param {string[]} seats */
  async function create(seats, inviteOnly = false) {
    if (busy) return;
    busy = true;
    const unnamed = !identity();
    try {
      if (!(await ensureNamed())) return;
      const { match, invitationCode } = await call("MatchService/CreateMatch", {
        ...setup.terms,
        requestId: randomText(),
        seats: seats.map((seat) =>
          seat === ME ? { creator: true } : seat === OPEN ? {} : { player: seat },
        ),
        inviteOnly,
      });
      if (invitationCode) saveInvitationCode(match.id, invitationCode);
      location.hash = matchRoute(match.id, { replay: !seats.includes(ME) });
    } catch (error) {
      report(error);
      if (unnamed && identity()) rebuildScreen();
    } finally {
      busy = false;
    }
  }

  /** @param {string[]} others As many as fit take the other seats, and the rest stay open. */
  function withMe(others) {
    const seats = Array.from({ length: setup.seatCount - 1 }, (_, index) => others[index] ?? OPEN);
    return seats.toSpliced(setup.pickSeat(), 0, ME);
  }

  /**
   * A menu for each seat, which begins with the choices in order.
   * @param {string} label
   * @param {string[][]} choices
   */
  function seatMenus(label, choices) {
    const values = choices.map(([value]) => value);
    const keys = Array.from(
      { length: setup.seatCount },
      (_, index) => `${ordinal(index)} ${label}`,
    );
    const seats = keys.map((key, index) =>
      values.includes(picked[key]) ? picked[key] : (values[index] ?? OPEN),
    );
    const menus = keys.map((key, index) =>
      select(key, choices, seats[index], (value) => {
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
    const bots = availableBots.map(({ player }) => player.name).sort((a, b) => rank(a) - rank(b));
    const people = others.filter(({ bot }) => !bot).map(({ player }) => player.name);
    const named = (/** @type {string[]} */ names) =>
      names.map((name) => [name, HOUSE_BOTS.get(name)?.title ?? name]);
    const shown = seatMenus("bot", named(bots));
    const custom = seatMenus("seat", [
      [ME, "Me"],
      [OPEN, "Anyone"],
      ...named([...bots, ...people]),
    ]);
    return [
      h(
        "section",
        h("h2", "Play a bot"),
        online &&
          !bots.length &&
          h("p.quiet", "No bot is online. A host starts some with thera serve --house-bots."),
        h(
          "div.bots",
          bots.map((name) =>
            botButton(name, () => create(withMe([name, ...bots.filter((bot) => bot !== name)]))),
          ),
        ),
      ),
      h(
        "div.pair",
        h(
          "section.stack",
          h("h2", "Play a person"),
          h("p.quiet", "Send a private link, or meet whoever wants the same settings."),
          h(
            "div.buttons",
            button("Invite a friend", () => create(withMe([]), true)),
            button("Find an opponent", async () => (await ensureNamed()) && location.assign(SEEK)),
          ),
          people.length > 0 &&
            h(
              "div.buttons.people",
              h("span.quiet", "Challenge"),
              people.map((name) =>
                button(name, () => create(withMe([name])), {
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
            h(
              "div.buttons",
              button("Watch them play", () => create(shown.seats)),
            ),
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
        h(
          "div.buttons",
          button("Open it to all", () => create(custom.seats)),
          button("Keep it private", () => create(custom.seats, true)),
        ),
      ),
    ];
  };
}

/** @param {string} name */
function rank(name) {
  return HOUSE_BOTS.has(name) ? [...HOUSE_BOTS.keys()].indexOf(name) : HOUSE_BOTS.size;
}

/** @param {string} name @param {() => void} onclick */
function botButton(name, onclick) {
  const {
    title = name,
    strength = undefined,
    description = "A guest bot",
  } = HOUSE_BOTS.get(name) ?? {};
  return h(
    "button.bot",
    { key: name, onclick, "aria-label": `Play ${title} ${description}`, title: name },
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

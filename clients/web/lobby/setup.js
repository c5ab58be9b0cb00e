// The kind of match that the lobby's buttons make, and the form that chooses it.

import { TheraError } from "../api/connect.js";
import { load, loadForTab, save, saveForTab } from "../api/storage.js";
import { GAME_UIS, loadGames } from "../games/registry.js";
import { h } from "../page/dom.js";
import { select } from "../page/forms.js";
import { clockWords, ordinal, termsWords } from "../page/wording.js";

/** @import {Game, OptionInfo, Seek, TimeControl} from "../api/protocol.js" */

/** @type {(TimeControl | undefined)[]} */
const CLOCKS = [
  undefined,
  { baseMs: 180_000, incrementMs: 2000 },
  { baseMs: 300_000, incrementMs: 3000 },
  { baseMs: 600_000, incrementMs: 5000 },
  { baseMs: 1_800_000 },
  { perTurnMs: 30_000 },
  { perTurnMs: 120_000 },
];

/** The choices are kept between visits. One that the server no longer offers gives way to the default. */
export class Setup {
  /** @type {Record<string, string>} */
  #choices;
  #key;

  /** @param {AbortSignal} [signal] @param {string} [key] Each form keeps its choices under its own. */
  static async load(signal, key = "setup") {
    const known = await loadGames(signal);
    if (known.length) return new Setup(known, key);
    throw new TheraError({
      message:
        "This page has no UI for any of the server's games. Use another client to play them.",
    });
  }

  /** @param {Game[]} games @param {string} key */
  constructor(games, key) {
    this.games = games;
    this.#key = key;
    this.#choices = { ...(loadForTab(key) ?? load(key)) };
  }

  /** @param {string} name @param {string} value */
  choose(name, value) {
    this.#choices[name] = value;
    save(this.#key, this.#choices);
    saveForTab(this.#key, this.#choices);
  }

  get game() {
    return this.games.find(({ name }) => name === this.#choices.game) ?? this.games[0];
  }

  get seatCount() {
    return Number(this.#value(this.#menus.seats));
  }

  /** @returns {Seek} */
  get terms() {
    const { name: game, generic } = this.game;
    const options = this.#options.map((option) =>
      generic
        ? [option.name, this.#value(option)]
        : [
            option.name.replace(/_(.)/g, (_, letter) => letter.toUpperCase()),
            optionToJson(game, option.name, this.#value(option)),
          ],
    );
    const form = generic ? "generic" : game;
    const clock = this.#value(this.#menus.clock);
    return {
      rules: { game, seatCount: this.seatCount, [form]: Object.fromEntries(options) },
      timeControl: CLOCKS.find((control) => clockWords(control) === clock),
      rated: this.#value(this.#menus.rated) === "true",
    };
  }

  /** The seat that the player takes in a new match. */
  pickSeat() {
    const seat = this.#value(this.#menus.seat);
    return seat === "random" ? Math.floor(Math.random() * this.seatCount) : parseInt(seat) - 1;
  }

  /**
   * @param {() => void} changed
   * @param {{seated?: boolean, given?: Partial<Seek>}} [options] Whether the player takes a seat, and
   *   the terms that are settled elsewhere.
   */
  form(changed, { seated = true, given = {} } = {}) {
    const { seats, seat, clock, rated } = this.#menus;
    const menus = [
      ...(seats.values.length > 1 ? [seats] : []),
      ...(seated ? [seat] : []),
      ...("timeControl" in given ? [] : [clock]),
      ...("rated" in given ? [] : [rated]),
      ...this.#options,
    ];
    return h(
      "details.setup",
      h(
        "summary",
        h("strong", "Settings"),
        h("span.quiet", `${this.seatCount} players · ${termsWords({ ...this.terms, ...given })}`),
      ),
      h(
        "div.fields",
        menus.map((menu) =>
          h(
            "div",
            { key: menu.name },
            select(
              menu.name.replaceAll("_", " ").replace(/./, (letter) => letter.toUpperCase()),
              menu.values.map((value) => [value, { true: "yes", false: "no" }[value] ?? value]),
              this.#value(menu),
              (value) => {
                this.choose(menu.name, value);
                changed();
              },
            ),
            menu.description && h("p.quiet", menu.description),
          ),
        ),
      ),
    );
  }

  get #options() {
    const ui = GAME_UIS.get(this.game.name);
    return (this.game.options ?? []).filter(({ name }) => ui?.showsOption(name, this.seatCount));
  }

  /** The choices that every game has. */
  get #menus() {
    /** @param {string} name @param {string[]} values */
    function menu(name, values, description = "") {
      return { name, values, description, defaultValue: values[0] };
    }
    const seats = menu("players", this.game.seatCounts.map(String));
    const order = Array.from({ length: Number(this.#value(seats)) }, (_, index) => ordinal(index));
    return {
      seats,
      seat: menu("your_seat", [...order, "random"], seatWords(this.game, order)),
      clock: menu("clock", CLOCKS.map(clockWords)),
      rated: menu("rated", ["false", "true"], "Whether it counts on the ladder."),
    };
  }

  /** @param {OptionInfo} menu */
  #value({ name, values, defaultValue }) {
    return values.includes(this.#choices[name]) ? this.#choices[name] : defaultValue;
  }
}

/** @param {Game} game @param {string[]} order "1st is Black, 2nd is White. The 2nd seat starts." */
function seatWords({ seatLabels = [], startingSeat }, order) {
  const named = order.flatMap((place, seat) =>
    seatLabels[seat]?.name ? `${place} is ${seatLabels[seat].name}` : [],
  );
  const starts = startingSeat === undefined ? "" : `The ${order[startingSeat]} seat starts.`;
  return `${named.join(", ")}${named.length ? ". " : ""}${starts}`;
}

/**
 * An option's value as its field takes it: a flag, a number, or an enum's name.
 * @param {string} game
 * @param {string} option
 * @param {string} value As people write it.
 */
function optionToJson(game, option, value) {
  if (/^(true|false|\d+)$/.test(value)) return JSON.parse(value);
  return `${game}_${option}_${value}`.replaceAll("-", "_").toUpperCase();
}

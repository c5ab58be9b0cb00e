// What lies beside Akrotiri's board: hands, the row, the piles and each player's holdings.

import { h } from "../../page/dom.js";
import { labelledPicture, picture } from "../pieces.js";
import { cardArt, cardBack, resourceIcon, tileArt } from "./art.js";
import { goalName, goalWords, tileWords } from "./words.js";

/** @import {Action, AkrotiriPlayer, AkrotiriView, Goal} from "../../api/protocol.js" */
/** @import {Child} from "../../page/dom.js" */
/** @import {Scene} from "../registry.js" */

/**
 * @param {Child} art
 * @param {string} words
 * @param {{take?: () => void, note?: string | false}} [use]
 */
function card(art, words, { take, note } = {}) {
  const face = [picture("0 0 100 132", art), note && h("span.note", note)];
  const label = note ? `${words}. ${note}` : words;
  return take
    ? h(
        "button.goal",
        { key: words, onclick: take, "aria-label": `Take ${label}`, title: `Take ${words}` },
        face,
      )
    : h("div.goal", { key: words, role: "img", "aria-label": label, title: words }, face);
}

/** @param {Goal} goal @param {Parameters<typeof card>[2]} [use] */
function faceUp(goal, use) {
  return card(cardArt(goal), goalWords(goal), use);
}

/**
 * @param {Scene} scene
 * @param {AkrotiriView} view
 * @param {Action | undefined} picked The taking of a card, if that is being considered.
 * @param {(action: Action | undefined) => void} pick
 */
export function panel({ update, names, legal }, view, picked, pick) {
  const { hand = [], row = [], discarded = [], deckSize = 0, supplySize = 0 } = view;
  const name = (/** @type {Goal | undefined} */ goal) => goal && goalName(goal);
  /** @param {Goal} [goal] From the row, or else the deck's top. */
  function taking(goal) {
    const action = legal.find(({ akrotiri: it }) => it?.take && name(it.take.goal) === name(goal));
    const chosen = action !== undefined && action === picked;
    return { take: action && (() => pick(chosen ? undefined : action)), note: chosen && "Chosen" };
  }
  const scorable = legal.map(({ akrotiri: it }) => name(it?.explore?.goal));
  const cardSection = (/** @type {string} */ title, /** @type {Child} */ cards) =>
    h("section", { key: title }, h("h2", title), h("div.goals", cards));
  const known = view.players.map(
    ({ seenInHand }, seat) =>
      seat !== update.seat &&
      seenInHand &&
      cardSection(
        `Seen in the hand of ${names[seat]}`,
        seenInHand.map((goal) => faceUp(goal)),
      ),
  );
  return h(
    "div.card.stack.goal-panel",
    h(
      "div.at-hand.stack",
      update.seat !== undefined &&
        cardSection(
          "Your goals",
          hand.length
            ? hand.map((goal) => faceUp(goal, { note: scorable.includes(name(goal)) && "★ Ready" }))
            : h("p.quiet", "None left."),
        ),
      cardSection("Goals to take", [
        row.map((goal) => faceUp(goal, taking(goal))),
        deckSize > 0 &&
          card(cardBack(`${deckSize} left`), `the top card of ${deckSize} in the deck`, taking()),
      ]),
    ),
    known,
    view.players.map(
      ({ scored }, seat) =>
        scored &&
        h(
          "div.on-phone",
          cardSection(
            `Scored by ${names[seat]}`,
            scored.map((goal) => faceUp(goal)),
          ),
        ),
    ),
    h(
      "div.piles",
      h("span", h("strong", supplySize), supplySize === 1 ? " tile left" : " tiles left"),
      discarded.length > 0 && h("span.quiet", "· discarded:"),
      discarded.map((tile) =>
        labelledPicture("svg", "0 0 100 100", tileWords(tile), tileArt(tile)),
      ),
    ),
  );
}

/** @param {AkrotiriPlayer} player */
export function holdings({ fish = 0, gold = 0, scored = [], handSize = 0 }) {
  return [
    h(
      "div.holdings",
      h("span", { title: "Fish" }, resourceIcon("fish"), fish, h("span.visually-hidden", " fish")),
      h("span", { title: "Gold" }, resourceIcon("gold"), gold, h("span.visually-hidden", " gold")),
      h("span", `${handSize} in hand`),
      h("span.count", `${scored.length} scored`),
    ),
    scored.length > 0 &&
      h(
        "div.goals.scored",
        scored.map((goal) => faceUp(goal)),
      ),
  ];
}

// Holds an action back until the player confirms it, where a click may not have been meant.

import { button } from "../page/dom.js";

/** @import {Action} from "../api/protocol.js" */
/** @import {Drawing, Scene} from "./registry.js" */

/**
 * @typedef {object} Picking Ways to choose an action, besides `act`, which sends it at once.
 * @property {(action: Action) => void} propose Marks it on the board, and asks.
 * @property {(action: Action) => void} pick Proposes it if a finger may have missed, or else acts.
 */

const SMALL_SCREEN = matchMedia("(width < 44rem) or (height < 32rem)");

let byFinger = false;
addEventListener("pointerdown", (event) => (byFinger = event.pointerType === "touch"), true);
addEventListener("keydown", () => (byFinger = false), true);

/**
 * @param {(scene: Scene & Picking) => Drawing} draw
 * @param {(action: Action) => string} question
 * @returns {(scene: Scene) => Drawing}
 */
export function withConfirmation(draw, question) {
  /** @type {Action | undefined} */
  let proposed;
  let version = 0;

  return (scene) => {
    if (scene.update.version !== version || !scene.legal.length) proposed = undefined;
    version = scene.update.version;
    /** @param {Action} [action] */
    function propose(action) {
      proposed = action;
      scene.redraw();
    }
    const [action, back] = [proposed, () => propose()];
    const drawing = draw({
      ...scene,
      better: action ?? scene.better,
      // Whatever else the player chooses takes the proposal back.
      redraw: back,
      propose,
      pick: (picked) => (byFinger && SMALL_SCREEN.matches ? propose : scene.act)(picked),
    });
    if (!action) return drawing;
    return {
      ...drawing,
      instruction: question(action),
      controls: [
        button("Confirm", () => scene.act(action), { class: "primary" }),
        button("Back", back),
      ],
      keys: { escape: back },
    };
  };
}

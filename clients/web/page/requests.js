// Requests that the player has made. Each is shown while it is under way, and can be given up.

import { call } from "../api/connect.js";
import { button, h, render } from "./dom.js";
import { notify, report } from "./notices.js";
import { REQUESTS } from "./overlay.js";

/** @import {Method, RequestOf, ResponseOf} from "../api/protocol.js" */

const SHOW_AFTER_MS = 300;

/** @type {Map<unknown, {doing: string, giveUp: () => void, shown: boolean}>} */
const underWay = new Map();
let screensShown = 0;
addEventListener("hashchange", () => screensShown++);

/**
 * Make a request, unless the same one is under way. If it fails, the player is told.
 * @template T
 * @param {string | {doing: string, key: unknown}} what Such as "Joining the match". Requests with
 *   the same words are the same, unless they have keys.
 * @param {(signal: AbortSignal) => Promise<T>} work
 * @param {(answer: T) => unknown} [done] Called if the player is still on the same screen.
 * @param {(answer: T) => unknown} [doneElsewhere] Called if they have gone on to another.
 */
export async function attempt(what, work, done, doneElsewhere) {
  const { doing, key } = typeof what === "string" ? { doing: what, key: what } : what;
  if (underWay.has(key)) return;
  const screen = screensShown;
  const controller = new AbortController();
  function giveUp() {
    controller.abort();
    notify("The page has stopped trying. If the server already had the request, it still counts.");
  }
  const request = { doing, giveUp, shown: false };
  underWay.set(key, request);
  const timer = setTimeout(() => {
    request.shown = true;
    draw();
  }, SHOW_AFTER_MS);
  try {
    const answer = await work(controller.signal);
    (screen === screensShown ? done : doneElsewhere)?.(answer);
  } catch (error) {
    report(error);
  } finally {
    clearTimeout(timer);
    underWay.delete(key);
    draw();
  }
}

/**
 * An `attempt` that is a single call.
 * @template {Method} M
 * @param {Parameters<typeof attempt>[0]} what @param {M} method @param {RequestOf<M>} request
 * @param {((answer: ResponseOf<M>) => unknown) | undefined} [done]
 * @param {(answer: ResponseOf<M>) => unknown} [doneElsewhere]
 */
export function attemptCall(what, method, request, done, doneElsewhere) {
  return attempt(what, (signal) => call(method, request, { signal }), done, doneElsewhere);
}

function draw() {
  render(
    REQUESTS,
    [...underWay.values()].map(
      ({ doing, giveUp, shown }) =>
        shown &&
        h("div.request", { key: doing }, h("span.waiting", doing), button("Give up", giveUp)),
    ),
  );
}

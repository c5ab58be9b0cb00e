// Keeps a click or a key press from landing on a control that the player has not had time to see.
//
// When the control under a resting pointer changes, an invisible shield covers that spot for a
// moment. So the second half of a double click does nothing, and whoever aims elsewhere never waits.

import { topLayer } from "./overlay.js";

const SHIELD_MS = 500;
const AIMED_PX = 8;
/** How long after a tap the finger may come down on the same spot again. */
const FINGER_MS = 1200;
const CONTROLS = "button, [role=button], a, summary, select, input, label";

/** @type {{x: number, y: number, until: number} | undefined} */
let pointer;
/** @type {{control?: Element | null, moment?: string | null}} */
let beneath = {};
let timer = 0;
const shield = document.createElement("div");
shield.className = "shield";

/** A control inside `data-moment` counts as a new one whenever that attribute changes. */
function look() {
  if (!pointer || performance.now() > pointer.until) return {};
  const top = document.elementsFromPoint(pointer.x, pointer.y).find((each) => each !== shield);
  const control = top?.closest(CONTROLS);
  return { control, moment: control?.closest("[data-moment]")?.getAttribute("data-moment") };
}

/** @param {PointerEvent} event */
function onPointer({ clientX: x, clientY: y, pointerType }) {
  const touch = pointerType === "touch";
  const aimed = !pointer || Math.hypot(x - pointer.x, y - pointer.y) > AIMED_PX;
  if (shield.isConnected && !touch) {
    if (!aimed) return;
    shield.remove();
  }
  pointer = { x, y, until: touch ? performance.now() + FINGER_MS : Infinity };
  beneath = look();
}

function onPageChanged() {
  const before = beneath;
  beneath = look();
  if (!pointer || performance.now() > pointer.until) return;
  if (before.control === beneath.control && before.moment === beneath.moment) return;
  shield.style.translate = `${pointer.x}px ${pointer.y}px`;
  topLayer().append(shield);
  clearTimeout(timer);
  timer = setTimeout(() => shield.remove(), SHIELD_MS);
}

/** @type {{target: EventTarget | null, time: number} | undefined} */
let lastPress;

/** @param {KeyboardEvent} event A held or doubled key must not press the control that came next. */
function onKey(event) {
  const { key, target, repeat, timeStamp: time } = event;
  const presses = (key === "Enter" || key === " ") && target instanceof HTMLButtonElement;
  const hasty = lastPress && lastPress.target !== target && time - lastPress.time < SHIELD_MS;
  if (presses && (hasty || (repeat && lastPress?.target !== target))) event.preventDefault();
  else lastPress = presses ? { target, time } : undefined;
}

export function guardClicks() {
  // With a handler of its own, a phone does not pass a tap on it to the nearest button.
  shield.addEventListener("mousedown", (event) => event.preventDefault());
  addEventListener("pointermove", onPointer, true);
  addEventListener("pointerdown", onPointer, true);
  addEventListener("scroll", () => (beneath = look()), true);
  addEventListener("keydown", onKey, true);
  new MutationObserver(onPageChanged).observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: ["open", "data-moment"],
  });
}

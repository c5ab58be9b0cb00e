// What players are called on the page.

/** The house bots, in the order offered. Strength is out of 5. */
export const HOUSE_BOTS = new Map([
  ["search-easy", { title: "Easy", strength: 2, description: "A good first match" }],
  ["search-medium", { title: "Medium", strength: 3, description: "Sees your reply" }],
  ["search", { title: "Hard", strength: 5, description: "Plays its best" }],
  ["mcts", { title: "MCTS", strength: 3, description: "Tries out many endings" }],
  ["greedy", { title: "Greedy", strength: 1, description: "Grabs what it can" }],
  ["random", { title: "Random", strength: 0, description: "Plays anything" }],
]);

const GUEST = " (guest)";
/** What the page calls the viewer and a free seat, in lower case. */
const STAND_INS = ["you", "me", "anyone"];

/** @param {string} title */
function botTitled(title) {
  return [...HOUSE_BOTS].find(([, bot]) => bot.title.toLowerCase() === title.toLowerCase())?.[0];
}

/** @param {string} name A house bot goes by its title. Nobody can pass for one, or for "You". */
export function playerName(name) {
  const misleads = botTitled(name) || STAND_INS.includes(name.toLowerCase());
  return HOUSE_BOTS.get(name)?.title ?? (misleads ? name + GUEST : name);
}

/** @param {string} shown The server's name for the player whom the page calls so. */
export function trueName(shown) {
  return shown.endsWith(GUEST) ? shown.slice(0, -GUEST.length) : (botTitled(shown) ?? shown);
}

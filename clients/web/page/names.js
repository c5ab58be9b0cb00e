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

/** @param {string} name A house bot goes by its title, and nobody can pass for one. */
export function playerName(name) {
  const namesake = [...HOUSE_BOTS.values()].some(
    ({ title }) => title.toLowerCase() === name.toLowerCase(),
  );
  return HOUSE_BOTS.get(name)?.title ?? (namesake ? `${name} (guest)` : name);
}

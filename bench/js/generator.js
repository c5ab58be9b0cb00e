// The load generator: `node generator.js ROLE SETTINGS`, with the settings as JSON.
//
// Each line of standard input is [command, arguments], and gets one line of JSON in reply.

import { createInterface } from "node:readline";

import { Load } from "./load.js";

const playing = (file, name) => async (settings) =>
  new Load(await (await import(file))[name](settings));

const ROLES = {
  "boardgame.io": playing("./drivers/boardgameio.js", "driver"),
  colyseus: playing("./drivers/colyseus.js", "driver"),
  "echo-stream": playing("./drivers/echo.js", "stream"),
  "echo-unary": playing("./drivers/echo.js", "unary"),
  bots: playing("./drivers/thera.js", "bots"),
  neighbours: playing("./drivers/thera.js", "neighbours"),
  seats: playing("./drivers/thera.js", "seats"),
  unary: playing("./drivers/thera.js", "unary"),
  entrants: async (settings) => new (await import("./entrants.js")).Entrants(settings),
  visitors: async (settings) => new (await import("./visitors.js")).Visitors(settings),
};

const role = await ROLES[process.argv[2]](JSON.parse(process.argv[3]));
console.log("{}");
for await (const line of createInterface({ input: process.stdin })) {
  const [command, options] = JSON.parse(line);
  console.log(JSON.stringify(await role[command](options)));
}
process.exit();

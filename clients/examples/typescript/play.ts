import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { ConnectError, createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { GameService } from "./thera/v1/game_pb.js";
import { LobbyService } from "./thera/v1/lobby_pb.js";
import { MatchStatus, type Update } from "./thera/v1/match_pb.js";
import { MatchService } from "./thera/v1/match_service_pb.js";

const baseUrl = `http://${process.env.THERA_SERVER || "127.0.0.1:50051"}`;
const transport = createGrpcTransport({ baseUrl, pingIntervalMs: 10_000 });
const me = { headers: { authorization: `Bearer ${process.env.THERA_TOKEN}` } };
const [lobby, matches] = [createClient(LobbyService, transport), createClient(MatchService, transport)];
const { games } = await createClient(GameService, transport).listGames({ pageSize: 200 });
const request = { updates: true, text: true, legalForms: { notations: true }, cursor: "" };
let turns: Update[] = []; // The updates that await an answer, newest first.

async function obey(line: string) {
  const [word, name, ...players] = line.trim().split(/\s+/);
  const seats = players.map((value) => ({ occupant: { case: "player" as const, value } }));
  if (word === "rules") return console.log(games.find((game) => game.name === name)?.guide ?? "No such game.");
  if (word === "play") return matches.createMatch({ rules: { game: name }, seats }, me);
  if (word === "join") return matches.joinMatch({ matchId: name }, me);
  if (!turns[0]) return console.log("It is not your turn.");
  const { matchId, version } = turns[0];
  return matches.act({ matchId, version, form: { case: "notation", value: line } }, me);
}

function show(update: Update) {
  const { matchId, match, status, text, legal, ending } = update;
  turns = [...(legal ? [update] : []), ...turns.filter((turn) => turn.matchId !== matchId)];
  const waiting = status === MatchStatus.WAITING && `${match!.creator}'s ${match!.rules!.game} awaits players.`;
  console.log(`\nMatch ${matchId}\n${waiting || text}\n${ending?.sentence ?? ""}`);
  for (const { player, after } of ending?.ratingChanges ?? []) console.log(`${player} is rated ${after}.`);
  if (turns[0]) console.log(`Your move in ${turns[0].matchId}: ${turns[0].legal!.notations.join(", ")}`);
}

console.log(`Type play GAME PLAYER..., join MATCH or rules GAME. Games: ${games.map((game) => game.name)}`);
createInterface(process.stdin).on("line", (line) => obey(line).catch((error) => console.log(error.rawMessage)));
for (; ; await sleep(1000)) {
  try {
    for await (const { update, cursor } of lobby.watchLobby(request, me)) {
      if (update) show(update);
      request.cursor = cursor;
    }
  } catch (error) {
    if (!(error instanceof ConnectError) || error.metadata.get("thera-reason") === "BAD_TOKEN") throw error;
    console.log(`Reconnecting: ${error.message}`);
  }
}

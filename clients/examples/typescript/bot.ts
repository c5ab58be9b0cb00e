// A Thera bot. It accepts every challenge, in both games.

import { randomBytes } from "node:crypto";
import { PassThrough } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";

import { create } from "@bufbuild/protobuf";
import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";

import type { AkrotiriAction, AkrotiriView } from "./thera/v1/akrotiri_pb.js";
import type { Action, View } from "./thera/v1/game_pb.js";
import type { Update } from "./thera/v1/match_pb.js";
import { type ActRequest, ActRequestSchema, MatchService, PlayRequestSchema } from "./thera/v1/match_service_pb.js";
import { PlayerService } from "./thera/v1/player_pb.js";
import type { SantoriniAction, SantoriniView } from "./thera/v1/santorini_pb.js";

const terms = { games: ["santorini", "akrotiri"], legalForms: { actions: true } };
const fatal = [Code.Unauthenticated, Code.PermissionDenied, Code.InvalidArgument];

const transport = createGrpcTransport({
  baseUrl: `http://${process.env.THERA_SERVER || "127.0.0.1:50051"}`,
  pingIntervalMs: 10_000, // Pings find a dead connection while the stream is quiet.
});

/** Climb as high as possible. Level 3 wins. */
function santoriniWorth(view: SantoriniView, { kind }: SantoriniAction): number {
  return kind.case === "move" ? view.levels[kind.value.target] : 0;
}

/** Score a card, or else walk to a resource. Draw tiles rather than cards, and never swap. */
function akrotiriWorth(view: AkrotiriView, { kind }: AkrotiriAction): number {
  if (kind.case !== "explore") return kind.case === "draw" || kind.case === "place" ? 1 : 0;
  if (kind.value.goal) return 2;
  const placed = view.board.find(({ placement }) => placement?.square === kind.value.square);
  return placed?.tile?.centre.case === "resource" ? 1 : 0;
}

function worth({ game: view }: View, { game: action }: Action): number {
  if (view.case === "santorini" && action.case === "santorini") return santoriniWorth(view.value, action.value);
  if (view.case === "akrotiri" && action.case === "akrotiri") return akrotiriWorth(view.value, action.value);
  return 0;
}

/** Answer with the legal action of most worth, breaking ties at random. */
function choose({ matchId, version, view, legal }: Update): ActRequest {
  const worths = legal!.actions.map((action) => worth(view!, action) + Math.random());
  const best = legal!.ids[worths.indexOf(Math.max(...worths))];
  return create(ActRequestSchema, { matchId, version, form: { case: "actionId", value: best } });
}

/** Hold one Play stream until it ends. It begins with every match that is under way. */
async function play(token: string): Promise<void> {
  const outbox = new PassThrough({ objectMode: true });
  outbox.on("error", () => {}); // A broken call throws below too.
  outbox.write(create(PlayRequestSchema, { terms }));
  const headers = { authorization: `Bearer ${token}` };
  try {
    for await (const { updates, refusals } of createClient(MatchService, transport).play(outbox, { headers })) {
      for (const { matchId, message } of refusals) console.error(`Refused in ${matchId}: ${message}`);
      for (const { matchId, outcome, seat } of updates) {
        if (outcome) console.error(`Match ${matchId}: rank ${outcome.ranks[seat!]}`);
      }
      const actions = updates.filter((update) => update.legal).map(choose);
      if (actions.length > 0) outbox.write(create(PlayRequestSchema, { actions }));
    }
  } finally {
    outbox.end();
  }
}

async function register(): Promise<string> {
  const name = `typescript-${randomBytes(3).toString("hex")}`;
  const { token } = await createClient(PlayerService, transport)
    .register({ name, invitationCode: process.env.THERA_INVITATION }, { timeoutMs: 10_000 })
    .catch((error) => stop(`Cannot register: ${ConnectError.from(error).rawMessage}`));
  console.error(`Registered as ${name}. To keep the name: THERA_TOKEN=${token}`);
  return token;
}

function stop(message: string): never {
  console.error(message);
  process.exit(1);
}

const token = process.env.THERA_TOKEN || (await register());
for (;;) {
  try {
    await play(token);
  } catch (error) {
    if (!(error instanceof ConnectError)) throw error;
    // Only the server gives a reason. A broken connection has none, and can have any code.
    const reason = error.metadata.get("thera-reason");
    if (reason === "STREAM_REPLACED" || (reason && fatal.includes(error.code))) {
      stop(`Stopping: ${error.rawMessage}`);
    }
    console.error(`Reconnecting: ${error.rawMessage}`);
  }
  await sleep(1000);
}

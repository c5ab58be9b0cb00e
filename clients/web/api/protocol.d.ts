// The page's names for the JSON types that `npm run check` generates from the protos.

import type { MessageJsonType } from "@bufbuild/protobuf";
import type * as akrotiri from "../generated/thera/v1/akrotiri_pb.js";
import type * as game from "../generated/thera/v1/game_pb.js";
import type * as lobby from "../generated/thera/v1/lobby_pb.js";
import type * as match from "../generated/thera/v1/match_pb.js";
import type * as matchService from "../generated/thera/v1/match_service_pb.js";
import type * as picture from "../generated/thera/v1/picture_pb.js";
import type * as player from "../generated/thera/v1/player_pb.js";
import type * as santorini from "../generated/thera/v1/santorini_pb.js";
import type * as submission from "../generated/thera/v1/submission_pb.js";
import type * as tournament from "../generated/thera/v1/tournament_pb.js";

/** JSON leaves out zero values, so every generated field is optional. These are never zero. */
type AlwaysSet =
  | [akrotiri.AkrotiriGoalJson, "colour" | "terrain" | "shape"]
  | [akrotiri.AkrotiriPlacedTileJson, "tile" | "placement"]
  | [akrotiri.AkrotiriTileJson, "first" | "second"]
  | [akrotiri.AkrotiriViewJson, "board" | "players"]
  | [game.GameJson, "name" | "title" | "seatCounts"]
  | [game.OptionInfoJson, "name" | "description" | "values" | "defaultValue"]
  | [game.OutcomeJson, "ranks" | "reason"]
  | [game.RulesJson, "game" | "seatCount"]
  | [lobby.LadderJson, "name" | "rules" | "playerCount"]
  | [lobby.MatchTurnJson, "matchId" | "version"]
  | [lobby.OnlinePlayerJson, "player"]
  | [lobby.RatingJson, "player" | "rank"]
  | [match.MatchJson, "id" | "version" | "status" | "rules" | "seats"]
  | [match.RatingChangeJson, "player"]
  | [match.SeekJson, "rules"]
  | [match.UpdateJson, "version" | "event" | "status"]
  | [matchService.CreateMatchResponseJson, "match"]
  | [matchService.ExportMatchResponseJson, "record"]
  | [matchService.GetMatchResponseJson, "update"]
  | [matchService.RematchResponseJson, "match"]
  | [picture.PictureCellJson, "name"]
  | [picture.PictureLineJson, "start" | "end"]
  | [player.GetPlayerResponseJson, "player"]
  | [player.PlayerJson, "name"]
  | [player.RegisterResponseJson, "player"]
  | [santorini.SantoriniViewJson, "levels" | "sides"]
  | [submission.GetVersionResponseJson, "version"]
  | [submission.TurnOutputJson, "matchVersion"]
  | [submission.VersionJson, "player" | "number" | "createTime" | "status"]
  | [tournament.GetProgressResponseJson, "player"]
  | [tournament.GetTournamentResponseJson, "tournament"]
  | [tournament.PairingJson, "number" | "round" | "table" | "players" | "changeTime"]
  | [tournament.StandingJson, "rank" | "player"]
  | [tournament.TournamentJson, "id" | "setup" | "organiser" | "status"]
  | [tournament.TournamentSetupJson, "title" | "format" | "rules"];

/** The fields that `AlwaysSet` lists for the message that has the same fields as T. */
type AlwaysSetIn<T, Row = AlwaysSet> = Row extends [infer Message, infer Fields]
  ? [keyof T, keyof Message] extends [keyof Message, keyof T]
    ? Fields & keyof T
    : never
  : never;
/** An enum's zero, and the words for numbers that are not finite, are never sent. */
type NeverSent = `${string}_UNSPECIFIED` | "NaN" | "Infinity" | "-Infinity";
/** A generated type as the server really sends it. A Struct may have any fields. */
type Sent<T> = T extends (infer Item)[]
  ? Sent<Item>[]
  : T extends object
    ? string extends keyof T
      ? Record<string, any>
      : { [K in keyof T]: Sent<T[K]> } & { [K in AlwaysSetIn<T>]-?: Sent<T[K] & {}> }
    : Exclude<T, NeverSent>;

export type Action = Sent<game.ActionJson>;
export type AkrotiriPlayer = Sent<akrotiri.AkrotiriPlayerJson>;
export type AkrotiriView = Sent<akrotiri.AkrotiriViewJson>;
export type BotOutput = Sent<submission.BotOutputJson>;
export type Format = Sent<tournament.TournamentFormatJson>;
export type Game = Sent<game.GameJson>;
export type Goal = Sent<akrotiri.AkrotiriGoalJson>;
export type Ladder = Sent<lobby.LadderJson>;
export type LossCount = Sent<tournament.LossCountJson>;
export type Match = Sent<match.MatchJson>;
export type MatchEvent = Sent<match.EventJson>;
export type MatchTurn = Sent<lobby.MatchTurnJson>;
export type OnlinePlayer = Sent<lobby.OnlinePlayerJson>;
export type OptionInfo = Sent<game.OptionInfoJson>;
export type Pairing = Sent<tournament.PairingJson>;
export type Picture = Sent<picture.PictureJson>;
export type PictureCaption = Sent<picture.PictureCaptionJson>;
export type PictureCell = Sent<picture.PictureCellJson>;
export type Player = Sent<player.PlayerJson>;
export type Progress = Sent<tournament.GetProgressResponseJson>;
export type RatedVersion = Sent<tournament.RatedVersionJson>;
export type Rating = Sent<lobby.RatingJson>;
export type RatingChange = Sent<match.RatingChangeJson>;
export type Rules = Sent<game.RulesJson>;
export type SantoriniView = Sent<santorini.SantoriniViewJson>;
export type Seek = Sent<match.SeekJson>;
export type Standing = Sent<tournament.StandingJson>;
export type Status = Sent<match.MatchStatusJson>;
export type Tile = Sent<akrotiri.AkrotiriTileJson>;
export type TimeControl = Sent<match.TimeControlJson>;
export type Tournament = Sent<tournament.TournamentJson>;
export type TurnOutput = Sent<submission.TurnOutputJson>;
export type Update = Sent<match.UpdateJson>;
export type Version = Sent<submission.VersionJson>;
export type View = Sent<game.ViewJson>;

type Methods<Service extends string, Described> = {
  [Name in keyof Described & string as `${Service}/${Capitalize<Name>}`]: Described[Name];
};
type AllMethods = Methods<"GameService", typeof game.GameService.method> &
  Methods<"LobbyService", typeof lobby.LobbyService.method> &
  Methods<"MatchService", typeof matchService.MatchService.method> &
  Methods<"PlayerService", typeof player.PlayerService.method> &
  Methods<"SubmissionService", typeof submission.SubmissionService.method> &
  Methods<"TournamentService", typeof tournament.TournamentService.method>;

/** Such as "MatchService/Act". */
export type Method = keyof AllMethods;
export type RequestOf<M extends Method> = MessageJsonType<AllMethods[M]["input"]>;
export type ResponseOf<M extends Method> = Sent<MessageJsonType<AllMethods[M]["output"]>> &
  (M extends "MatchService/GetMatch" ? { update: { match: Match } } : unknown);

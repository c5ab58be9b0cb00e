// The messages of protos/thera/v1 that the page uses, in their JSON form. JSON leaves out zero
// values, so whatever may be zero or empty is optional here.

export interface Player {
  name: string;
  house?: boolean;
  createTime?: string;
  owner?: string;
}
export interface OnlinePlayer {
  player: Player;
  bot?: boolean;
  games?: string[];
}
export interface Rating {
  player: string;
  rank: number;
  rating?: number;
  matches?: number;
  wins?: number;
  draws?: number;
}
export interface Ladder {
  name: string;
  rules: Rules;
  playerCount: number;
  playerRating?: Rating;
}
export interface MatchTurn {
  matchId: string;
  version: number;
  toMove?: number;
  leftMs?: number;
}
export interface OptionInfo {
  name: string;
  description: string;
  values: string[];
  defaultValue: string;
}
export interface Game {
  name: string;
  title: string;
  seatCounts: number[];
  options?: OptionInfo[];
  hasSecrets?: boolean;
  generic?: boolean;
  version?: number;
  summary?: string;
  guide?: string;
}
export type Options = Record<string, string | number | boolean | undefined>;
export interface Rules {
  game: string;
  seatCount: number;
  gameVersion?: number;
  santorini?: Options;
  akrotiri?: Options;
  generic?: Options;
}
export interface TimeControl {
  baseMs?: number;
  incrementMs?: number;
  perTurnMs?: number;
}
export interface Seek {
  rules: Rules;
  timeControl?: TimeControl;
  rated?: boolean;
}
export interface Outcome {
  ranks: number[];
  reason: string;
  scores?: number[];
}
export type Status = `MATCH_STATUS_${"WAITING" | "ACTIVE" | "FINISHED" | "ABORTED"}`;
export interface Match extends Seek {
  id: string;
  version: number;
  status: Status;
  seats: { player?: string; reservedFor?: string; team?: number }[];
  inviteOnly?: boolean;
  chosenDeal?: boolean;
  creator?: string;
  outcome?: Outcome;
  abortReason?: string;
  rematchOf?: string;
  tournamentId?: string;
  ladderName?: string;
  createTime?: string;
}
export interface SeatRequest {
  creator?: boolean;
  player?: string;
}
export interface Action {
  santorini?: SantoriniAction;
  akrotiri?: AkrotiriAction;
  generic?: { id: number; notation: string; cells: string[] };
}
export interface View {
  santorini?: SantoriniView;
  akrotiri?: AkrotiriView;
}
export interface PictureCell {
  name: string;
  x?: number;
  y?: number;
  label?: string;
  piece?: string | number;
  ground?: string | number;
}
export interface Picture {
  cells?: PictureCell[];
  lines?: { start: string; end: string }[];
  panels?: { title?: string; text?: string }[];
  text?: string;
}
export interface MatchEvent {
  kind: string;
  time?: string;
  seat?: number;
  notation?: string;
  secret?: boolean;
  action?: Action;
}
export interface Update {
  version: number;
  event: MatchEvent;
  status: Status;
  seat?: number;
  toMove?: number;
  view?: View;
  picture?: Picture;
  whyNoView?: string;
  legal?: { actions: Action[] };
  clocksMs?: number[];
  dueMs?: number;
  elapsedMs?: number;
  outcome?: Outcome;
  match?: Match;
}

export interface SantoriniView {
  levels: number[];
  domes?: number[];
  sides: { workers?: number[]; out?: boolean }[];
  placing?: boolean;
  piecesLeft?: number[];
}
export interface SantoriniAction {
  place?: number;
  move?: { origin?: number; target?: number; build?: number; dome?: boolean };
}

export interface Tile {
  first: string;
  second: string;
  temple?: string;
  resource?: string;
  terrain?: string;
}
export interface Placement {
  square?: number;
  rotation?: number;
}
export interface Goal {
  colour: string;
  terrain: string;
  shape: string;
}
export interface AkrotiriPlayer {
  explorer?: number;
  fish?: number;
  gold?: number;
  scored?: Goal[];
  handSize?: number;
  seenInHand?: Goal[];
  score?: number;
}
export interface AkrotiriView {
  board: { tile: Tile; placement: Placement }[];
  players: AkrotiriPlayer[];
  hand?: Goal[];
  row?: Goal[];
  phase?: string;
  drawn?: Tile;
  discarded?: Tile[];
  supplySize?: number;
  deckSize?: number;
}
export interface AkrotiriAction {
  draw?: object;
  take?: { goal?: Goal };
  place?: Placement;
  swap?: { fish?: number; gold?: number };
  explore?: { square?: number; goal?: Goal };
}

interface Page {
  pageSize?: number;
  pageToken?: string;
}
interface OfMatch {
  matchId: string;
  invitationCode?: string;
}
interface WithLegal extends OfMatch {
  legalForms: { actions: boolean };
}

/** Each unary method's request and response. */
export interface Calls {
  "PlayerService/Register": [
    { name: string; token: string; invitationCode?: string },
    { player: Player },
  ];
  "PlayerService/GetPlayer": [{ name?: string }, { player: Player; bots?: string[] }];
  "GameService/ListGames": [Page, { games?: Game[]; nextPageToken?: string }];
  "LobbyService/ListOnlinePlayers": [Page, { players?: OnlinePlayer[]; nextPageToken?: string }];
  "LobbyService/ListRatings": [
    Page & { rules: Rules; player?: string },
    { ratings?: Rating[]; nextPageToken?: string; playerRating?: Rating; ladderName?: string },
  ];
  "LobbyService/ListLadders": [
    Page & { player?: string },
    { ladders?: Ladder[]; nextPageToken?: string },
  ];
  "MatchService/CreateMatch": [
    Seek & { requestId: string; seats: SeatRequest[]; inviteOnly: boolean },
    { match: Match; invitationCode?: string },
  ];
  "MatchService/JoinMatch": [OfMatch & { seat?: number }, { match: Match }];
  "MatchService/LeaveMatch": [OfMatch, object];
  "MatchService/DeclineMatch": [OfMatch, object];
  "MatchService/Rematch": [OfMatch, { match: Match }];
  "MatchService/GetMatch": [
    WithLegal,
    { update: Update & { match: Match }; invitationCode?: string },
  ];
  "MatchService/ListMatches": [
    Page & { status?: Status; player?: string },
    { matches?: Match[]; nextPageToken?: string },
  ];
  "MatchService/Act": [OfMatch & { version: number; action: Action }, object];
  "MatchService/Resign": [OfMatch, object];
  "MatchService/ExportMatch": [OfMatch, { record: string }];
}

/** Each streaming method's request, without its heartbeats, and response. */
export interface Streams {
  "LobbyService/SeekMatch": [
    { requestId: string; seek: Seek; leaseMs: number; waitedMs: number },
    { match?: Match },
  ];
  "LobbyService/WatchLobby": [{ turns: boolean }, { matches?: Match[]; turns?: MatchTurn[] }];
  "MatchService/WatchMatch": [WithLegal & { afterVersion: number }, { update?: Update }];
}

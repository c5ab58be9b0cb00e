// The messages and calls of tournament.proto, as api/protocol.d.ts has the others.

import type { Seek } from "../api/protocol.js";

export type Format = `TOURNAMENT_FORMAT_${"ROUND_ROBIN" | "SWISS" | "KNOCKOUT"}`;
export interface TournamentSetup extends Seek {
  title: string;
  format: Format;
  rounds?: number;
  matchesPerPair?: number;
  randomOpenings?: boolean;
  startTime?: string;
  graceMs: number;
  open?: boolean;
}
export interface Standing {
  rank: number;
  player: string;
  points?: number;
  played?: number;
  wins?: number;
  draws?: number;
  losses?: number;
  forfeits?: number;
  tieBreaks: number[];
  seed?: number;
  withdrawn?: boolean;
  readiness?: `READINESS_${"OFFLINE" | "PERSON" | "BOT" | "MISFIT" | "NODE_LACKS_GAME"}`;
  misfit?: string;
}
export interface Pairing {
  number: number;
  round: number;
  table: number;
  players: string[];
  status: `PAIRING_STATUS_${"WAITING" | "CALLED" | "DECIDED" | "BYE" | "ANNULLED" | "GAME_FAILED"}`;
  matchId?: string;
  points?: number[];
  reason?: string;
  forfeits?: { seat?: number; description: string }[];
  changeTime: string;
}
export interface Tournament {
  id: string;
  setup: TournamentSetup;
  organiser: string;
  status: `TOURNAMENT_STATUS_${"OPEN" | "RUNNING" | "PAUSED" | "FINISHED" | "CANCELLED"}`;
  endTime?: string;
  entrantCount?: number;
  round?: number;
  roundCount?: number;
  matchCount?: number;
  decidedCount?: number;
  standings?: Standing[];
  tieBreaks?: string[];
  underWay?: Pairing[];
  trouble?: string;
}

interface Of {
  tournamentId: string;
}
interface Paged {
  pageSize: number;
  pageToken?: string;
}
type Changed = { tournament: Tournament };

declare module "../api/protocol.js" {
  interface Calls {
    "TournamentService/CreateTournament": [
      { requestId: string; setup: TournamentSetup; entrants: string[] },
      Changed,
    ];
    "TournamentService/JoinTournament": [Of & { players: string[] }, Changed];
    "TournamentService/LeaveTournament": [Of & { player: string }, Changed];
    "TournamentService/StartTournament": [Of, Changed];
    "TournamentService/PauseTournament": [Of, Changed];
    "TournamentService/ResumeTournament": [Of, Changed];
    "TournamentService/CancelTournament": [Of, Changed];
    "TournamentService/RedoForfeits": [Of & { player: string }, Changed & { count?: number }];
    "TournamentService/GetTournament": [Of, Changed];
    "TournamentService/ListTournaments": [
      Paged & { player?: string },
      { tournaments?: Tournament[]; nextPageToken?: string },
    ];
    "TournamentService/ListPairings": [
      Of & Paged & { player: string },
      { pairings?: Pairing[]; nextPageToken?: string },
    ];
  }
  interface Streams {
    "TournamentService/WatchTournament": [
      Of & { pairings: boolean },
      { tournament?: Tournament; pairings?: Pairing[] },
    ];
  }
}

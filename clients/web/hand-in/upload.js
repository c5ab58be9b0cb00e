// Sends a bot's files in pieces, and makes a version of them.

import { call } from "../api/connect.js";
import { randomText } from "../api/identity.js";
import { readOrRefuse } from "./bot-files.js";

/** @import {Bot} from "./bot-files.js" */

const PIECE_BYTES = 128 << 10;
/** The tabs' streams may take four of the browser's six connections. */
const AT_ONCE = 2;
const PIECE_MS = 20_000;
const UNPACKING_MS = 120_000;
const MOST_LEFT_OUT = 20;

/**
 * Every piece is sent, since a page on plain http cannot work out digests.
 * @param {string} tournamentId
 * @param {Bot} bot
 * @param {{run: string, build: string}} commands
 * @param {(sentBytes: number) => void} progressed
 * @param {AbortSignal} signal
 */
export async function upload(tournamentId, bot, commands, progressed, signal) {
  // This is refused if no version could be made, as after the deadline.
  await call("SubmissionService/FindPieces", { tournamentId }, { signal });
  const files = bot.files.map(({ path }) => ({ path, pieces: /** @type {string[]} */ ([]) }));
  const unsent = bot.files.flatMap(({ file }, n) =>
    Array.from({ length: Math.ceil(file.size / PIECE_BYTES) }, (_, index) => ({
      of: files[n],
      index,
      blob: file.slice(index * PIECE_BYTES, (index + 1) * PIECE_BYTES),
    })),
  );
  let sentBytes = 0;
  async function sendPieces() {
    for (let piece; (piece = unsent.shift());) {
      const { of, index, blob } = piece;
      const request = { tournamentId, data: await readOrRefuse(of.path, () => asBase64(blob)) };
      const options = { signal, takesMs: PIECE_MS };
      of.pieces[index] = (await call("SubmissionService/PutPiece", request, options)).digest ?? "";
      progressed((sentBytes += blob.size));
    }
  }
  await Promise.all(Array.from({ length: AT_ONCE }, sendPieces)).finally(() => unsent.splice(0));
  const leftOut = bot.leftOut.slice(0, MOST_LEFT_OUT);
  const request = { requestId: randomText(), tournamentId, files, leftOut, ...commands };
  const options = { signal, takesMs: UNPACKING_MS };
  return (await call("SubmissionService/Submit", request, options)).version;
}

/** @param {Blob} blob @returns {Promise<string>} */
function asBase64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1]);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

// The Connect protocol's JSON form, over fetch. Every call of the server is safe to repeat.

import { markTokenRejected, identity } from "./identity.js";
import { claimStreamSlot, hasStreamSlot } from "./stream-slots.js";

/** @import {Calls, Streams} from "./protocol.js" */

const ATTEMPT_MS = 10_000;
const RETRY_FOR_MS = 30_000;
const SILENCE_MS = 35_000; // Two heartbeats missed.
const POLL_OPEN_MS = 500;
const POLL_INTERVAL_MS = 3000;
const END_OF_STREAM = 2;
const PREFIX_BYTES = 5;

/** A call that failed. Its message is a sentence for people. */
export class TheraError extends Error {
  /**
   * @param {{code?: string, message?: string}} error
   * @param {string | null} [reason] An ErrorReason, without its prefix.
   */
  constructor(
    {
      code = "unavailable",
      message = "The server cannot be reached. Check your connection, then try again.",
    },
    reason,
  ) {
    super(asSentence(message));
    this.code = code;
    this.reason = reason ?? "";
  }
}

/**
 * A finished sentence is left as it is, since it may begin with a player's name or end in a quote.
 * @param {string} text
 */
function asSentence(text) {
  if (/[.?!]["'`)]?$/.test(text)) return text;
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}

/**
 * Make a call, and repeat it for a while if the server is unavailable.
 * @template {keyof Calls} M
 * @param {M} method
 * @param {Calls[M][0]} request
 * @param {{token?: string, retryForMs?: number, signal?: AbortSignal}} [options]
 * @returns {Promise<Calls[M][1]>}
 */
export async function call(method, request, options = {}) {
  const { token = identity()?.token, retryForMs = RETRY_FOR_MS, signal } = options;
  const deadline = performance.now() + retryForMs;
  for (let failures = 0; ; failures++) {
    try {
      const limit = AbortSignal.timeout(ATTEMPT_MS);
      const response = await post(method, "json", JSON.stringify(request), token, limit);
      return await response.json();
    } catch (error) {
      const failure = asTheraError(error, token);
      if (failure.code !== "unavailable" || performance.now() > deadline) throw failure;
    }
    await pause(backoff(failures));
    signal?.throwIfAborted();
  }
}

/**
 * Follow a stream across breaks, until the server ends it or `signal` is aborted. A tab without a
 * stream slot polls: it opens the stream briefly every few seconds, unless `keepOpen` is set.
 * @template {keyof Streams} M
 * @param {M} method
 * @param {object} options
 * @param {() => Streams[M][0]} options.request Called again for each connection.
 * @param {(response: Streams[M][1], first: boolean) => void} options.receive
 * @param {(connected: boolean) => void} [options.onConnection]
 * @param {AbortSignal} options.signal
 * @param {boolean} [options.keepOpen]
 */
export async function follow(method, { request, receive, onConnection, signal, keepOpen = false }) {
  claimStreamSlot();
  let failures = 0;
  while (!signal.aborted) {
    const token = identity()?.token;
    const connection = new AbortController();
    let receivedAt = Date.now();
    let first = true;
    let polling = false;
    const watchdog = setInterval(() => {
      const quiet = Date.now() - receivedAt;
      polling = !keepOpen && !hasStreamSlot() && !first && quiet > POLL_OPEN_MS;
      if (polling || quiet > SILENCE_MS) connection.abort();
    }, POLL_OPEN_MS);
    const stop = AbortSignal.any([signal, connection.signal]);
    try {
      for await (const response of stream(method, request(), token, stop)) {
        receivedAt = Date.now();
        failures = 0;
        if (first) onConnection?.(true);
        receive(response, first);
        first = false;
      }
      return;
    } catch (error) {
      if (signal.aborted) return;
      const failure = asTheraError(error, token);
      if (failure.code !== "unavailable" && failure.reason !== "SLOW_READER") throw failure;
    } finally {
      clearInterval(watchdog);
    }
    if (polling) {
      const until = Date.now() + POLL_INTERVAL_MS;
      while (!hasStreamSlot() && Date.now() < until) await pause(POLL_OPEN_MS);
    } else {
      onConnection?.(false);
      await pause(backoff(failures++));
    }
  }
}

/**
 * The responses of one connection. Each travels as a flag byte, a length and JSON.
 * @param {string} method
 * @param {object} request
 * @param {string | undefined} token
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<any>}
 */
async function* stream(method, request, token, signal) {
  const json = new TextEncoder().encode(JSON.stringify({ ...request, heartbeats: true }));
  const body = concatenate(new Uint8Array(PREFIX_BYTES), json);
  new DataView(body.buffer).setUint32(1, json.length);
  const reader = (await post(method, "connect+json", body, token, signal)).body?.getReader();
  let buffer = new Uint8Array();

  /** @param {number} length */
  async function take(length) {
    while (buffer.length < length) {
      const chunk = await reader?.read();
      if (!chunk?.value) throw new TheraError({});
      buffer = concatenate(buffer, chunk.value);
    }
    const taken = buffer.slice(0, length);
    buffer = buffer.subarray(length);
    return taken;
  }

  for (;;) {
    const prefix = new DataView((await take(PREFIX_BYTES)).buffer);
    const message = JSON.parse(new TextDecoder().decode(await take(prefix.getUint32(1))));
    if (prefix.getUint8(0) & END_OF_STREAM) {
      if (message.error)
        throw new TheraError(message.error, message.metadata?.["thera-reason"]?.[0]);
      return;
    }
    yield message;
  }
}

/**
 * @param {string} method
 * @param {string} type
 * @param {BodyInit} body
 * @param {string | undefined} token
 * @param {AbortSignal} signal
 */
async function post(method, type, body, token, signal) {
  const headers = {
    "content-type": `application/${type}`,
    "connect-protocol-version": "1",
    ...(token && { authorization: `Bearer ${token}` }),
  };
  // A relative address, so that the page also works under a proxy's path.
  const response = await fetch(`thera.v1.${method}`, { method: "POST", headers, body, signal });
  if (response.ok) return response;
  const fromProxy = {
    code: response.status >= 500 ? "unavailable" : "unknown",
    message: `The server, or a proxy in front of it, answered with HTTP status ${response.status}. Try again, and tell the host if it keeps happening.`,
  };
  throw new TheraError(
    await response.json().catch(() => fromProxy),
    response.headers.get("thera-reason") ?? response.headers.get("trailer-thera-reason"),
  );
}

/**
 * Any error that the server did not send is a failure to reach it.
 * @param {unknown} error
 * @param {string | undefined} token The token that was sent.
 */
function asTheraError(error, token) {
  if (!(error instanceof TheraError)) return new TheraError({});
  if (error.reason === "BAD_TOKEN" && token) markTokenRejected(token);
  return error;
}

/** @param {Uint8Array} head @param {Uint8Array} tail */
function concatenate(head, tail) {
  const whole = new Uint8Array(head.length + tail.length);
  whole.set(head);
  whole.set(tail, head.length);
  return whole;
}

/** @param {number} failures */
function backoff(failures) {
  return Math.min(2000, 200 * 2 ** failures) * (0.75 + Math.random() / 2);
}

/** @param {number} ms */
export function pause(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

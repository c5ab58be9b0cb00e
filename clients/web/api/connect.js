// The Connect protocol's JSON form, over fetch. Every call of the server is safe to repeat.

import { markTokenRejected, identity } from "./identity.js";
import { claimStreamSlot, hasStreamSlot } from "./stream-slots.js";
import { troubleReporter } from "./trouble.js";

/** @import {Method, RequestOf, ResponseOf} from "./protocol.js" */

const HEARTBEAT_MS = 2500;
const SILENCE_MS = 6000; // Two heartbeats missed.
const ATTEMPT_MS = 4000;
const LONGEST_WAIT_MS = 16_000;
const RETRY_FOR_MS = 30_000;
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
 * Make a call, and repeat it for a while if the server is unavailable or busy.
 * @template {Method} M
 * @param {M} method
 * @param {RequestOf<M>} request
 * @param {{token?: string, retryForMs?: number, takesMs?: number, signal?: AbortSignal}} [options]
 *   `takesMs` is how long the call may take even when all is well.
 * @returns {Promise<ResponseOf<M>>}
 */
export async function call(method, request, options = {}) {
  const { token = identity()?.token, retryForMs = RETRY_FOR_MS, takesMs = 0, signal } = options;
  const deadline = performance.now() + takesMs + retryForMs;
  const setTrouble = troubleReporter();
  try {
    for (let failures = 0; ; failures++) {
      signal?.throwIfAborted();
      const limit = new AbortController();
      const timer = setTimeout(() => limit.abort(), takesMs + timeLimit(ATTEMPT_MS, failures));
      const stop = signal ? AbortSignal.any([signal, limit.signal]) : limit.signal;
      try {
        return await (await post(method, "json", JSON.stringify(request), token, stop)).json();
      } catch (error) {
        signal?.throwIfAborted();
        const failure = asTheraError(error, token);
        if (!isTemporary(failure) || performance.now() > deadline) throw failure;
        setTrouble(troubleWords(failure));
        await pause(backoff(failure, failures), signal);
      } finally {
        clearTimeout(timer);
      }
    }
  } finally {
    setTrouble();
  }
}

/**
 * Make a call, and repeat it until the server answers or `signal` is aborted.
 * @template {Method} M
 * @param {M} method @param {RequestOf<M>} request @param {AbortSignal} [signal]
 */
export function callUntilAnswered(method, request, signal) {
  return call(method, request, { signal, retryForMs: Infinity });
}

/**
 * Yield every page of a list.
 * @template {Method} M
 * @param {M} method @param {RequestOf<M>} request @param {AbortSignal} [signal]
 */
export async function* allPages(method, request, signal) {
  let pageToken = "";
  do {
    const page = await callUntilAnswered(method, { ...request, pageSize: 200, pageToken }, signal);
    yield page;
    pageToken = /** @type {{nextPageToken?: string}} */ (page).nextPageToken ?? "";
  } while (pageToken);
}

/**
 * Follow a stream across breaks, until the server ends it or `signal` is aborted. A tab without a
 * stream slot polls: it opens the stream briefly every few seconds, unless `keepOpen` is set.
 * @template {Method} M
 * @param {M} method
 * @param {object} options
 * @param {() => RequestOf<M>} options.request Called again for each connection.
 * @param {(response: Partial<ResponseOf<M>>, first: boolean) => void} options.receive A heartbeat
 *   is an empty response.
 * @param {AbortSignal} options.signal
 * @param {boolean} [options.keepOpen]
 */
export async function follow(method, { request, receive, signal, keepOpen = false }) {
  if (!keepOpen) claimStreamSlot();
  const setTrouble = troubleReporter();
  let failures = 0;
  try {
    while (!signal.aborted) {
      const token = identity()?.token;
      const connection = new AbortController();
      let receivedAt = Date.now();
      let first = true;
      let polling = false;
      const isSilent = () => Date.now() - receivedAt > timeLimit(SILENCE_MS, failures);
      const watchdog = setInterval(() => {
        const quiet = Date.now() - receivedAt;
        polling = !keepOpen && !hasStreamSlot() && !first && quiet > POLL_OPEN_MS;
        if (polling || isSilent()) connection.abort();
      }, POLL_OPEN_MS);
      const stop = AbortSignal.any([signal, connection.signal]);
      let failure;
      try {
        // What waited while the tab slept has stale clocks, so it does not keep the stream alive.
        const onBytes = () => isSilent() || (receivedAt = Date.now());
        for await (const response of stream(method, request(), token, stop, onBytes)) {
          failures = 0;
          setTrouble();
          receive(response, first);
          first = false;
        }
        return;
      } catch (error) {
        if (signal.aborted) return;
        failure = asTheraError(error, token);
        if (!isTemporary(failure)) throw failure;
      } finally {
        clearInterval(watchdog);
        connection.abort();
      }
      if (polling) {
        const until = Date.now() + POLL_INTERVAL_MS;
        while (!hasStreamSlot() && Date.now() < until) await pause(POLL_OPEN_MS);
      } else {
        setTrouble(troubleWords(failure));
        await pause(backoff(failure, failures++), signal);
      }
    }
  } finally {
    setTrouble();
  }
}

/** @param {TheraError} failure */
function isTemporary({ code, reason }) {
  return code === "unavailable" || (code === "resource_exhausted" && reason !== "LIMIT_REACHED");
}

/** @param {TheraError} failure */
function troubleWords({ code }) {
  return code === "unavailable"
    ? "Connection lost. Reconnecting…"
    : "The server is busy. Trying again…";
}

/**
 * How long to wait for the server. It grows, so that a connection that is only slow gets through.
 * @param {number} firstMs
 * @param {number} failures
 */
function timeLimit(firstMs, failures) {
  return Math.min(LONGEST_WAIT_MS, firstMs + 2000 * failures);
}

/**
 * The responses of one connection. Each travels as a flag byte, a length and JSON.
 * @param {string} method
 * @param {object} request
 * @param {string | undefined} token
 * @param {AbortSignal} signal
 * @param {() => void} onBytes
 * @returns {AsyncGenerator<any>}
 */
async function* stream(method, request, token, signal, onBytes) {
  const heartbeats = { heartbeats: true, heartbeatMs: HEARTBEAT_MS };
  const json = new TextEncoder().encode(JSON.stringify({ ...request, ...heartbeats }));
  const body = concatenate(new Uint8Array(PREFIX_BYTES), json);
  new DataView(body.buffer).setUint32(1, json.length);
  const reader = (await post(method, "connect+json", body, token, signal)).body?.getReader();
  let buffer = new Uint8Array();

  /** @param {number} length */
  async function take(length) {
    while (buffer.length < length) {
      const chunk = await reader?.read();
      if (!chunk?.value) throw new TheraError({});
      onBytes();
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
    code:
      { 408: "unavailable", 429: "resource_exhausted" }[response.status] ??
      (response.status >= 500 ? "unavailable" : "unknown"),
    message: `The server, or a proxy in front of it, answered with HTTP status ${response.status}. Try again, and tell the host if it keeps happening.`,
  };
  const answer = await response.json().catch(() => undefined);
  throw new TheraError(
    typeof answer?.code === "string" ? answer : fromProxy,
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

/** @param {TheraError} failure @param {number} failures A busy server is left alone for longer. */
function backoff({ code }, failures) {
  const [firstMs, longestMs] = code === "unavailable" ? [200, 2000] : [1000, 5000];
  return Math.min(longestMs, firstMs * 2 ** failures) * (0.75 + Math.random() / 2);
}

/** @param {number} ms @param {AbortSignal} [signal] Ends the pause early. */
export function pause(ms, signal) {
  return new Promise((resolve) => {
    const timer = setTimeout(done, ms);
    function done() {
      clearTimeout(timer);
      signal?.removeEventListener("abort", done);
      resolve(undefined);
    }
    signal?.addEventListener("abort", done);
  });
}

// The Connect protocol's JSON form, over fetch. Every call of the server is safe to repeat.

import { disown, identity } from "./identity.js";
import { claimLease, hasLease } from "./lease.js";

/** @import {Calls, Streams} from "./protocol.js" */

const ATTEMPT_MS = 10_000;
const PATIENCE_MS = 30_000;
const SILENCE_MS = 35_000; // Two heartbeats missed.
const GLANCE_MS = 500;
const BETWEEN_GLANCES_MS = 3000;
const END_OF_STREAM = 2;
const PREFIX_BYTES = 5;

/** A call that failed. Its message is a sentence for people. */
export class Refusal extends Error {
  /**
   * @param {{code?: string, message?: string}} error
   * @param {string | null} [reason] An ErrorReason, without its prefix.
   */
  constructor({ code = "unavailable", message = "The server cannot be reached." }, reason) {
    super(message.charAt(0).toUpperCase() + message.slice(1).replace(/(?<![.?!])$/, "."));
    this.code = code;
    this.reason = reason ?? "";
  }
}

/**
 * Make a call, and repeat it for a while if the server is away.
 * @template {keyof Calls} M
 * @param {M} method
 * @param {Calls[M][0]} request
 * @param {{token?: string, patience?: number, signal?: AbortSignal}} [options]
 * @returns {Promise<Calls[M][1]>}
 */
export async function call(method, request, options = {}) {
  const { token = identity()?.token, patience = PATIENCE_MS, signal } = options;
  const deadline = performance.now() + patience;
  for (let failures = 0; ; failures++) {
    try {
      const limit = AbortSignal.timeout(ATTEMPT_MS);
      const response = await post(method, "json", JSON.stringify(request), token, limit);
      return await response.json();
    } catch (error) {
      const refusal = asRefusal(error, token);
      if (refusal.code !== "unavailable" || performance.now() > deadline) throw refusal;
    }
    await pause(backoff(failures));
    signal?.throwIfAborted();
  }
}

/**
 * Follow a stream across breaks, until the server ends it or `signal` is aborted. A tab without a
 * lease only glances at its stream now and then, unless it must `hold` it.
 * @template {keyof Streams} M
 * @param {M} method
 * @param {object} options
 * @param {() => Streams[M][0]} options.request Asked anew for each connection.
 * @param {(response: Streams[M][1], first: boolean) => void} options.receive
 * @param {(connected: boolean) => void} [options.link]
 * @param {AbortSignal} options.signal
 * @param {boolean} [options.hold]
 */
export async function follow(method, { request, receive, link, signal, hold = false }) {
  claimLease();
  let failures = 0;
  while (!signal.aborted) {
    const token = identity()?.token;
    const connection = new AbortController();
    let heardAt = Date.now();
    let first = true;
    let yielded = false;
    const watchdog = setInterval(() => {
      const quiet = Date.now() - heardAt;
      yielded = !hold && !hasLease() && !first && quiet > GLANCE_MS;
      if (yielded || quiet > SILENCE_MS) connection.abort();
    }, GLANCE_MS);
    const stop = AbortSignal.any([signal, connection.signal]);
    try {
      for await (const response of stream(method, request(), token, stop)) {
        heardAt = Date.now();
        failures = 0;
        if (first) link?.(true);
        receive(response, first);
        first = false;
      }
      return;
    } catch (error) {
      if (signal.aborted) return;
      const refusal = asRefusal(error, token);
      if (refusal.code !== "unavailable" && refusal.reason !== "SLOW_READER") throw refusal;
    } finally {
      clearInterval(watchdog);
    }
    if (yielded) {
      const until = Date.now() + BETWEEN_GLANCES_MS;
      while (!hasLease() && Date.now() < until) await pause(GLANCE_MS);
    } else {
      link?.(false);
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
      if (!chunk?.value) throw new Refusal({});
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
      if (message.error) throw new Refusal(message.error, message.metadata?.["thera-reason"]?.[0]);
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
    message: `The server answered with status ${response.status}.`,
  };
  throw new Refusal(
    await response.json().catch(() => fromProxy),
    response.headers.get("thera-reason") ?? response.headers.get("trailer-thera-reason"),
  );
}

/**
 * Whatever is not the server's own refusal is a failure to reach it.
 * @param {unknown} error
 * @param {string | undefined} token The token that was sent.
 */
function asRefusal(error, token) {
  if (!(error instanceof Refusal)) return new Refusal({});
  if (error.reason === "BAD_TOKEN" && token) disown(token);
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

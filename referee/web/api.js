// Requests to the referee that serves the page.

/** @typedef {{code?: string, detail?: string}} Problem */
/** @typedef {{ok: boolean, body: any}} Reply */

/** A referee that restarts is waited for this long. */
const PATIENCE_MILLISECONDS = 20000;
const RETRY_MILLISECONDS = 300;

/**
 * @param {number} milliseconds
 * @returns {Promise<void>}
 */
export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/**
 * Every request is safe to send again, so it is, for as long as the referee is away or busy.
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<Reply>}
 */
export async function request(path, options = {}) {
  for (let waited = 0; ; waited += RETRY_MILLISECONDS) {
    try {
      const response = await fetch(path, options);
      if (![429, 502, 503, 504].includes(response.status)) return { ok: response.ok, body: await response.json() };
    } catch {
      options.signal?.throwIfAborted();
    }
    if (waited >= PATIENCE_MILLISECONDS) throw new Error("The referee cannot be reached. Check that it is running.");
    await pause(RETRY_MILLISECONDS);
  }
}

/**
 * @param {Reply} reply
 * @returns {any} its body, unless it is a problem
 */
export function succeeded({ ok, body }) {
  if (!ok) throw new Error(body.detail ?? "The referee refused.");
  return body;
}

/**
 * Creates a log, asking for the referee's token if it has one.
 * @param {string} charter
 * @returns {Promise<string>} its id
 */
export async function createLog(charter) {
  for (;;) {
    const token = localStorage.getItem("token");
    const headers = new Headers(token ? { authorization: `Bearer ${token}` } : {});
    const reply = await request("v1/logs", { method: "POST", body: charter, headers });
    const given = reply.body.code === "unauthorized" && prompt("Starting a game here needs this referee's token:");
    if (!given) return succeeded(reply).log;
    localStorage.setItem("token", given.replace(/[^!-~]/g, ""));
  }
}

/**
 * @param {unknown} error
 * @returns {string}
 */
export function explain(error) {
  return error instanceof Error ? error.message : String(error);
}

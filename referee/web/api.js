// Requests to the referee that serves the page.

/** @typedef {{code?: string, detail?: string}} Problem */
/** @typedef {{ok: boolean, body: any, wasPolled?: boolean}} Reply */

/** A referee that restarts is waited for this long. */
const PATIENCE_MILLISECONDS = 20000;
const RETRY_MILLISECONDS = 300;
/** The pause before a page tries again what has failed. */
const RECOVERY_MILLISECONDS = 2000;
/** A browser opens six connections to one site, for all its tabs together. So many of them may be held by long polls. */
const HELD_CONNECTIONS = 3;
/** A tab that can hold no connection asks so often instead. */
const POLL_MILLISECONDS = 400;

/** Whether the person has been asked for the token, and has given none. */
let hasWithheldToken = false;

/**
 * @param {number} milliseconds
 * @returns {Promise<void>}
 */
export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** @param {string} token */
function keepToken(token) {
  localStorage.setItem("token", token.replace(/[^!-~]/g, ""));
}

/** Keeps the token that the page's link holds, and takes it out of the address bar. */
export function takeTokenFromLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  const token = link.get("token");
  if (token === null) return;
  keepToken(token);
  link.delete("token");
  history.replaceState(null, "", `#${link}`);
}

/**
 * Sends a request with the referee's token, and asks the person for that if it is needed. The token is not kept in a
 * cookie, which a browser would send to every other port of the same host.
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<Response>}
 */
async function fetchWithToken(path, options) {
  for (;;) {
    const token = localStorage.getItem("token");
    const headers = new Headers(options.headers);
    if (token) headers.set("authorization", `Bearer ${token}`);
    const response = await fetch(path, { ...options, headers });
    if (response.status !== 401 || response.headers.get("www-authenticate") !== "Bearer") return response;
    // Another request may have asked in the meantime.
    if (localStorage.getItem("token") !== token) continue;
    const isCreation = options.method === "POST" && path.endsWith("logs");
    const given = (isCreation || !hasWithheldToken) && prompt("This referee needs its operator's token for that:");
    hasWithheldToken = !given;
    if (!given) return response;
    keepToken(given);
  }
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
      const response = await fetchWithToken(path, options);
      if (![429, 502, 503, 504].includes(response.status)) return { ok: response.ok, body: await response.json() };
    } catch {
      options.signal?.throwIfAborted();
    }
    if (waited >= PATIENCE_MILLISECONDS) throw new Error("The referee cannot be reached. Check that it is running.");
    await pause(RETRY_MILLISECONDS);
  }
}

/**
 * Sends a request that the referee holds until it has news. If other tabs hold too many, it is answered at once instead.
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<Reply>}
 */
export async function longPoll(path, options = {}) {
  // A page that is not on https or localhost has no locks.
  if (!navigator.locks) return request(path, options);
  for (let place = 0; place < HELD_CONNECTIONS; place += 1) {
    const held = navigator.locks.request(`long poll ${place}`, { ifAvailable: true }, (lock) =>
      lock ? request(path, options) : undefined,
    );
    const reply = await held;
    if (reply) return reply;
  }
  await pause(POLL_MILLISECONDS);
  return { ...(await request(path, { ...options, headers: { prefer: "wait=0" } })), wasPolled: true };
}

/**
 * Does `work` again until it succeeds.
 * @template T
 * @param {() => Promise<T>} work
 * @param {(problem: string) => void} warn is told of each failure, and then given an empty text once that has passed
 * @returns {Promise<T>}
 */
export async function untilDone(work, warn) {
  for (let hasFailed = false; ; hasFailed = true) {
    try {
      const result = await work();
      if (hasFailed) warn("");
      return result;
    } catch (error) {
      warn(`${explain(error)} Trying again…`);
      await pause(RECOVERY_MILLISECONDS);
    }
  }
}

/**
 * @param {Reply} reply
 * @returns {any} its body, unless it is a problem
 */
export function succeeded({ ok, body }) {
  if (ok) return body;
  if (body.code === "unauthorized") throw new Error("This referee needs its operator's token. Reload to enter it.");
  throw new Error(body.detail ?? "The referee refused.");
}

/**
 * Creates a log.
 * @param {string} charter
 * @returns {Promise<string>} its id
 */
export async function createLog(charter) {
  return succeeded(await request("v1/logs", { method: "POST", body: charter })).log;
}

/**
 * A link cannot send the token, so if there is one, the page fetches each download itself.
 * @param {(error: unknown) => void} failed
 */
export function downloadWithToken(failed) {
  const save = async (/** @type {HTMLAnchorElement} */ link) => {
    const response = await fetchWithToken(link.href, {});
    if (!response.ok) succeeded({ ok: false, body: await response.json() });
    const file = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href: file, download: link.download }).click();
    setTimeout(() => URL.revokeObjectURL(file), PATIENCE_MILLISECONDS);
  };
  document.addEventListener("click", (event) => {
    const link = event.target;
    const isDownload =
      link instanceof HTMLAnchorElement && link.download && link.href.startsWith(`${location.origin}/`);
    if (!isDownload || !localStorage.getItem("token")) return;
    event.preventDefault();
    save(link).catch(failed);
  });
}

/**
 * @param {unknown} error
 * @returns {string}
 */
export function explain(error) {
  return error instanceof Error ? error.message : String(error);
}

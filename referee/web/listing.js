// The front page's list of the referee's logs, newest first.

import { explain, request, succeeded } from "./api.js";
import { fill, html } from "./dom.js";
import { counted, visible } from "./values.js";

/**
 * @typedef {object} Summary
 * @property {string} log
 * @property {number} size
 * @property {number} created
 * @property {Record<string, {name: string | null}>} contracts
 * @property {{ply: number, turn: string, result: string, reason: string | null}} [game]
 */

const PAGE = 60;
/** This is above the number of every log. */
const NEWEST = Number.MAX_SAFE_INTEGER;

/** The logs that have been read so far. */
export class Listing {
  /** The logs but the tables, which are no more than the way to their games. @type {Map<string, Summary>} */
  logs = new Map();
  /** How many pages have been read. */
  pages = 0;
  /** The number below which the next page lies, or null after the last. @type {number | null} */
  #before = NEWEST;
  /** @type {Set<string>} */
  #tables = new Set();

  get hasOlder() {
    return this.#before !== null;
  }

  async readOlder() {
    if (this.#before === null) return;
    this.#before = (await this.#read(this.#before)).next;
    this.pages += 1;
  }

  /** Reads the newest page again, and as many more as have only new logs. */
  async readNewer() {
    let page = await this.#read(NEWEST);
    while (page.isAllNew && page.next !== null) page = await this.#read(page.next);
  }

  /** @param {string} log one that may be older than any page so far */
  async lookUp(log) {
    const { ok, body } = await request(`v1/logs/${log}`);
    if (ok) this.logs.set(log, body);
  }

  /** @param {number} before */
  async #read(before) {
    /** @type {{logs: Summary[], next: number | null}} */
    const { logs, next } = succeeded(await request(`v1/logs?before=${before}&limit=${PAGE}`));
    const isKnown = (/** @type {Summary} */ { log }) => this.logs.has(log) || this.#tables.has(log);
    const unknown = logs.filter((summary) => !isKnown(summary));
    for (const log of await Promise.all(unknown.map(idIfTable))) if (log) this.#tables.add(log);
    for (const summary of logs) if (!this.#tables.has(summary.log)) this.logs.set(summary.log, summary);
    return { next, isAllNew: unknown.length === logs.length };
  }
}

/**
 * Any log may call its contracts `host` and `guest`. A table also has the nonce `table`.
 * @param {Summary} summary
 * @returns {Promise<string | undefined>}
 */
async function idIfTable({ log, game, contracts }) {
  if (game || Object.keys(contracts).sort().join() !== "guest,host") return undefined;
  const [first] = succeeded(await request(`v1/logs/${log}/entries?limit=1`)).entries;
  return first?.charter?.nonce === "table" ? log : undefined;
}

/**
 * @param {Summary} summary
 * @returns {"live" | "finished" | "contracts"}
 */
export function kindOf({ game }) {
  return !game ? "contracts" : game.reason ? "finished" : "live";
}

/**
 * @param {Summary} summary
 * @returns {string}
 */
export function titleOf({ game, contracts }) {
  const names = (game ? ["white", "black"] : Object.keys(contracts)).map((name) => contracts[name]?.name ?? name);
  return names.join(game ? " v " : ", ");
}

/**
 * @param {Summary} summary
 * @returns {string}
 */
export function stateOf({ game, size }) {
  if (!game) return counted(size, "entry", "entries");
  if (game.reason) return `${game.result.replaceAll("1/2", "½")}, ${game.reason.replaceAll("_", " ")}`;
  return `move ${Math.ceil(game.ply / 2)}, ${game.turn} to play`;
}

/**
 * @param {Summary} summary
 * @returns {HTMLElement} its contracts' rules, which are fetched each time that it is opened
 */
function rulesOf({ log, contracts }) {
  const body = html("div");
  const details = html("details", {}, html("summary", {}, "Rules"), body);
  const describe = async (/** @type {string} */ name) => {
    /** @type {{name: string, english: string}[]} */
    const rules = succeeded(await request(`v1/logs/${log}/contracts/${encodeURIComponent(name)}?proposals=0`)).rules;
    const items = rules.map((rule) => html("li", {}, html("b", {}, rule.name), ` ${rule.english}`));
    return [html("h3", {}, name), items.length > 0 ? html("ul", {}, ...items) : html("p", {}, "No rules.")];
  };
  details.addEventListener("toggle", async () => {
    if (!details.hasAttribute("open")) return;
    fill(body, [html("p", { class: "quiet" }, "Loading…")]);
    try {
      fill(body, (await Promise.all(Object.keys(contracts).map(describe))).flat());
    } catch (error) {
      fill(body, [html("p", { class: "problem", role: "alert" }, explain(error))]);
    }
  });
  return details;
}

/**
 * @param {Summary} summary
 * @param {string | undefined} ownBoard the board at which this browser plays it, if it does
 * @returns {HTMLElement} its card, whose `.state` is left for the caller to keep up to date
 */
export function logCard(summary, ownBoard) {
  const { log, created, game } = summary;
  const isLive = kindOf(summary) === "live";
  const when = new Date(created).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return html(
    "li",
    { class: `panel ${kindOf(summary)}` },
    html("b", {}, ...visible(titleOf(summary))),
    html(
      "p",
      { class: "quiet" },
      html("span", { class: "state" }),
      ` · ${when} · `,
      html("code", {}, log.slice(0, 12)),
    ),
    html(
      "p",
      { class: "links" },
      isLive && ownBoard && html("a", { href: ownBoard }, "Play"),
      game && html("a", { href: `v1/logs/${log}/view` }, isLive ? "Watch" : "Replay"),
      html("a", { href: `contract#log=${log}` }, game ? "Contracts" : "Open"),
      html("a", { href: `v1/logs/${log}/export`, download: `${log.slice(0, 12)}.jsonl` }, "Export"),
      isLive && !ownBoard && html("a", { href: `board#log=${log}` }, "Sign with your keys"),
    ),
    rulesOf(summary),
  );
}

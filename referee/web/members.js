// Who held which key of a contract, at each entry of its log.

import { request, succeeded } from "./api.js";
import { html } from "./dom.js";
import { listed, memberName, moment } from "./values.js";

/**
 * @typedef {object} LoggedEntry
 * @property {number} index
 * @property {number} time
 * @property {string} id
 * @property {import("./values.js").Commit} commit
 * @property {Record<string, string>} signatures
 * @property {{code: string, rules?: string[]}} [error]
 * @property {{san?: string, result?: string, reason?: string}} [ruling]
 */
/** @typedef {{entries: LoggedEntry[], accepted: Record<string, number>, next: number | null}} HistoryPage */
/** The entries after `from`, up to and with `to`, were judged with a key at `path`. @typedef {{path: string, from: number, to: number}} Tenure */
/** @typedef {{entry: LoggedEntry, path: string, old?: string, fresh?: string}} KeyChange */

export class Members {
  /** Oldest first. @type {KeyChange[]} */
  changes = [];
  /** The key at each path now. @type {Map<string, string>} */
  holders = new Map();
  /** @type {Map<string, Tenure[]>} */
  #tenures = new Map();
  /** The entries before this have been read. */
  #size = 0;
  #search;
  #founder;

  /**
   * @param {string} logPath
   * @param {string} contract
   * @param {string} founder
   */
  constructor(logPath, contract, founder) {
    const query = new URLSearchParams({ contract, keys: "1", verdict: "accepted", limit: "1000" });
    this.#search = `${logPath}/history?${query}`;
    this.#founder = founder;
  }

  /** @param {number} size the log's */
  async readUpTo(size) {
    /** @type {LoggedEntry[]} */
    let found = [];
    for (let before = size; before > this.#size;) {
      /** @type {HistoryPage} */
      const page = succeeded(await request(`${this.#search}&start=${this.#size}&before=${before}`));
      found = found.concat(page.entries);
      before = page.next ?? 0;
    }
    this.#size = Math.max(this.#size, size);
    for (const entry of found.reverse()) this.#take(entry);
  }

  /** @param {LoggedEntry} entry */
  #take(entry) {
    for (const { op, path = "", value } of entry.commit.actions) {
      const old = this.holders.get(path);
      const fresh = op === "post" ? String(value) : undefined;
      if (!path.endsWith(".id") || old === fresh) continue;
      this.changes.push({ entry, path, old, fresh });
      const ended = this.#tenures.get(old ?? "")?.findLast((tenure) => tenure.path === path);
      if (ended) ended.to = entry.index;
      this.holders.delete(path);
      if (fresh === undefined) continue;
      this.holders.set(path, fresh);
      this.#tenures.set(fresh, [...(this.#tenures.get(fresh) ?? []), { path, from: entry.index, to: Infinity }]);
    }
  }

  /**
   * @param {string} key
   * @param {number} index
   * @returns {string} what it was when that entry was judged. A key that has lost its place since says so.
   */
  nameAt(key, index) {
    const tenure = this.#tenures.get(key)?.find(({ from, to }) => from < index && index <= to);
    if (!tenure) return key === this.#founder ? "the founder" : memberName(key, null);
    const name = memberName(key, tenure.path);
    return this.holders.get(tenure.path) === key ? name : `${name} (former key ${key.slice(0, 8)}…)`;
  }

  /**
   * @param {LoggedEntry} entry
   * @returns {string}
   */
  signersOf({ signatures, index }) {
    return listed(
      Object.keys(signatures)
        .map((key) => this.nameAt(key, index))
        .sort(),
    );
  }

  /** @returns {[string, string][]} each key that it has ever had, and its name */
  everyone() {
    return [...this.#tenures].map(([key, tenures]) => {
      const tenure = tenures.find(({ to }) => to === Infinity) ?? tenures[0];
      return [key, this.nameAt(key, (tenure?.from ?? 0) + 1)];
    });
  }

  /**
   * @param {KeyChange} change
   * @returns {HTMLElement}
   */
  changeItem({ entry, path, old, fresh }) {
    const what = old === undefined ? "was added" : fresh === undefined ? "was removed" : "had its key replaced";
    const keys = [old && `was ${old}`, fresh && `${old ? "then" : "is"} ${fresh}`];
    return html(
      "li",
      { class: old === undefined ? "" : "commit refused" },
      html("b", {}, memberName("", path)),
      ` ${what} in entry ${entry.index}, `,
      moment(entry.time),
      `, signed by ${this.signersOf(entry)}`,
      ...keys.map((line) => line && html("code", {}, line)),
    );
  }
}

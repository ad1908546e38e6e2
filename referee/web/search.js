// A contract's history: the entries that a search has found, with those of one commit shown together.

import { request, succeeded } from "./api.js";
import { html, reconcile } from "./dom.js";
import { actionList, counted, headline, listed, moment, visible } from "./values.js";

/** @typedef {import("./members.js").LoggedEntry} LoggedEntry */
/** @typedef {import("./members.js").HistoryPage} HistoryPage */

/** So many entries are fetched at a time. */
const PAGE_ENTRIES = 50;
/** As new entries come, the oldest leave the list once it has so many, unless older ones have been asked for. */
const KEPT_ENTRIES = 300;

/** One search of a log. It is newest first, and can be continued at either end. */
export class Search {
  /** Newest first. @type {LoggedEntry[]} */
  #entries = [];
  /** The entry that accepted each commit that had been refused before. @type {Map<string, number>} */
  #accepted = new Map();
  #room = KEPT_ENTRIES;
  #path;
  /** It has searched the entries from this one on, up to `#end`. */
  start;
  #end;

  /**
   * @param {string} logPath
   * @param {URLSearchParams} conditions
   * @param {number} size the log's
   */
  constructor(logPath, conditions, size) {
    this.#path = `${logPath}/history?${conditions}&limit=${PAGE_ENTRIES}`;
    this.start = this.#end = size;
  }

  /**
   * @param {number} start
   * @param {number} before
   * @returns {Promise<HistoryPage>}
   */
  async #fetch(start, before) {
    /** @type {HistoryPage} */
    const page = succeeded(await request(`${this.#path}&start=${start}&before=${before}`));
    for (const [id, index] of Object.entries(page.accepted)) this.#accepted.set(id, index);
    return page;
  }

  /**
   * Looks further back, until it has found a page of entries or has reached the log's start.
   * @param {() => boolean} goOn is called after each step
   */
  async findOlder(goOn) {
    const wanted = this.#entries.length + PAGE_ENTRIES;
    this.#room = Math.max(this.#room, wanted + KEPT_ENTRIES);
    while (this.start > 0 && this.#entries.length < wanted) {
      const before = this.start;
      const { entries, next } = await this.#fetch(0, before);
      // New entries may have taken the list's place in the meantime.
      if (before === this.start) {
        this.#entries.push(...entries);
        this.start = next ?? 0;
      }
      if (!goOn()) return;
    }
  }

  /** @param {number} size the log's */
  async findNewer(size) {
    if (size <= this.#end) return;
    const { entries, next } = await this.#fetch(this.#end, size);
    this.#end = size;
    // If more has come than one page holds, the list starts again from the newest.
    this.#entries = next === null ? [...entries, ...this.#entries] : entries;
    this.start = next ?? this.start;
    const [firstDropped] = this.#entries.splice(this.#room);
    if (firstDropped) this.start = firstDropped.index + 1;
  }

  /** @returns {string} */
  summary() {
    const found = counted(this.#entries.length, "entry", "entries");
    return this.start > 0 ? `${found} found, back to entry ${this.start.toLocaleString("en")}.` : `${found} found.`;
  }

  /**
   * @param {HTMLElement} list
   * @param {import("./members.js").Members} members
   * @param {(id: string) => boolean} isOpen
   */
  draw(list, members, isOpen) {
    const items = [...Map.groupBy(this.#entries, ({ id }) => id)].map(([id, entries]) => {
      const verdict = verdictOf(entries, this.#accepted.get(id), isOpen(id));
      const version = [verdict, members.changes.length, ...entries.map(({ index }) => index)].join();
      return { key: id, version, make: () => commitCard(entries, verdict, members) };
    });
    reconcile(list, items);
  }
}

/**
 * @param {LoggedEntry[]} entries those of one commit
 * @param {number | undefined} acceptedAs
 * @param {boolean} isOpen
 * @returns {string} what has become of it. The first word is its class.
 */
function verdictOf(entries, acceptedAs, isOpen) {
  if (entries.some(({ error }) => !error)) return "accepted";
  if (acceptedAs !== undefined) return `accepted later, as entry ${acceptedAs}`;
  const keysOf = (/** @type {boolean} */ areDeclines) =>
    entries
      .filter(({ error }) => (error?.code === "declined") === areDeclines)
      .flatMap(({ signatures }) => Object.keys(signatures));
  const [decliners, senders] = [keysOf(true), keysOf(false)];
  if (isOpen) return "waiting";
  if (decliners.some((key) => !senders.includes(key))) return "declined";
  return decliners.length > 0 ? "refused, and withdrawn" : "refused";
}

/**
 * @param {LoggedEntry} entry
 * @param {string} signers
 * @returns {string} what that entry says. A refusal is about the signatures that were sent together, and no others.
 */
function eventText({ error, ruling }, signers) {
  const outcome = [ruling?.san, ruling?.result, ruling?.reason?.replaceAll("_", " ")].filter(Boolean).join(", ");
  if (!error) return `accepted, signed by ${signers}${outcome && `: ${outcome}`}`;
  if (error.code === "declined") return `declined by ${signers}`;
  if (error.rules) return `signed by ${signers}, which did not satisfy ${listed(error.rules)}`;
  return `signed by ${signers}, and refused as ${error.code.replaceAll("_", " ")}`;
}

/**
 * @param {LoggedEntry[]} entries those of one commit, newest first
 * @param {string} verdict
 * @param {import("./members.js").Members} members
 * @returns {HTMLElement}
 */
function commitCard(entries, verdict, members) {
  const { id = "", commit } = entries[0] ?? {};
  const actions = commit?.actions ?? [];
  const events = entries
    .toReversed()
    .map((entry) =>
      html("li", {}, moment(entry.time), `, entry ${entry.index}: ${eventText(entry, members.signersOf(entry))}`),
    );
  const keyChanges = members.changes.filter(({ entry, old }) => entry.id === id && old !== undefined);
  const replaced = keyChanges.map(({ path, old, fresh }) =>
    html("li", {}, `${fresh ? "It replaced" : "It removed"} the key at ${path}, which was `, html("code", {}, old)),
  );
  return html(
    "li",
    { class: `commit ${verdict.split(/\W/)[0]}` },
    html(
      "header",
      {},
      html("b", {}, ...visible(headline(actions))),
      html("span", { class: "tag" }, verdict),
      html("code", { class: "count" }, id.slice(0, 16)),
    ),
    actionList(actions, true),
    html("ul", { class: "reasons" }, ...events, ...replaced),
  );
}

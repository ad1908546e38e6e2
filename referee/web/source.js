// Where the page's log comes from: its own data, or the referee that serves it.

import { byId } from "./dom.js";
import { Timeline } from "./history.js";

/** @typedef {import("./history.js").Entry} Entry */
/** @typedef {{source: string, remarks: import("./history.js").Remark[]}} Commentary */
/** @typedef {{export: string, english: Record<string, string>, commentary: Commentary}} Saved */
/** @typedef {{timeline: Timeline, english: Map<string, string>, status: string, exportUrl: string}} Source */

/** A browser cannot hold a log of any length. */
const MOST_ENTRIES = 20000;
const RETRY_MILLISECONDS = 1000;

/**
 * @param {Saved} saved
 * @returns {Source}
 */
function unpack(saved) {
  const timeline = new Timeline(saved.commentary.remarks);
  // The last line is the checkpoint.
  for (const line of saved.export.trimEnd().split("\n").slice(0, -1)) timeline.add(JSON.parse(line));
  const exportUrl = URL.createObjectURL(new Blob([saved.export], { type: "application/jsonl" }));
  return { timeline, english: new Map(Object.entries(saved.english)), status: saved.commentary.source, exportUrl };
}

/**
 * @param {() => void} changed
 * @returns {Source}
 */
function watch(changed) {
  /** @type {Source} */
  const source = { timeline: new Timeline([]), english: new Map(), status: "Connecting…", exportUrl: "export" };
  const report = (/** @type {string} */ status) => {
    source.status = status;
    changed();
  };
  const translate = async (/** @type {string} */ contract) => {
    const answer = await fetch(`contracts/${encodeURIComponent(contract)}`);
    /** @type {{rules?: {formula: string, english: string}[]}} */
    const { rules = [] } = await answer.json();
    for (const { formula, english } of rules) source.english.set(formula, english);
    changed();
  };
  const connect = () => {
    const events = new EventSource(`events?start=${source.timeline.size}`);
    events.onopen = () => report("Live.");
    events.onerror = () => {
      events.close();
      report("The referee is out of reach. Trying again…");
      setTimeout(connect, RETRY_MILLISECONDS);
    };
    events.onmessage = (event) => {
      /** @type {Entry} */
      const entry = JSON.parse(event.data);
      source.timeline.add(entry);
      if (
        !entry.error &&
        entry.commit?.actions.some(({ op, formula = "" }) => op === "rule" && !source.english.has(formula))
      ) {
        // Without its English, a rule still shows its formula.
        translate(entry.commit.contract).catch(changed);
      }
      const full = source.timeline.size >= MOST_ENTRIES;
      if (full || source.timeline.ending) events.close();
      report(full ? `Only the first ${MOST_ENTRIES} entries are shown.` : source.timeline.ending ? "" : "Live.");
    };
  };
  connect();
  return source;
}

/**
 * @param {() => void} changed is called whenever there is more to show
 * @returns {Source}
 */
export function openSource(changed) {
  /** @type {Saved | null} */
  const saved = JSON.parse(byId("data").textContent ?? "");
  return saved ? unpack(saved) : watch(changed);
}

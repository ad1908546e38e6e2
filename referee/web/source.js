// Where the page's log comes from: its own data, or the referee that serves it.

import { explain, longPoll, pause, request, succeeded } from "./api.js";
import { byId } from "./dom.js";
import { Timeline } from "./history.js";
import { ProposalFeed } from "./proposals.js";

/** @typedef {import("./history.js").Entry} Entry */
/** @typedef {{source: string, remarks: import("./history.js").Remark[]}} Commentary */
/** @typedef {{export: string, english: Record<string, string>, commentary: Commentary}} Saved */
/**
 * @typedef {object} Source
 * @property {Timeline} timeline
 * @property {Map<string, string>} english
 * @property {Map<string, ProposalFeed>} feeds the open proposals of each contract, while a live game goes on
 * @property {string} status
 * @property {string} exportUrl
 * @property {string} [log] its id, if a referee serves it
 */

const RECONNECT_MILLISECONDS = 1000;

/**
 * @param {Saved} saved
 * @returns {Source}
 */
function unpack(saved) {
  const timeline = new Timeline(saved.commentary.remarks);
  // The last line is the checkpoint.
  for (const line of saved.export.trimEnd().split("\n").slice(0, -1)) timeline.add(JSON.parse(line));
  const exportUrl = URL.createObjectURL(new Blob([saved.export], { type: "application/jsonl" }));
  const english = new Map(Object.entries(saved.english));
  return { timeline, english, feeds: new Map(), status: saved.commentary.source, exportUrl };
}

/**
 * @param {string} log
 * @param {string} [contract]
 * @returns {string} the address of the page for a contract, from that of a log's view
 */
export function contractPage(log, contract) {
  return `../../../contract#${new URLSearchParams(contract ? { log, contract } : { log })}`;
}

/**
 * @param {() => void} changed
 * @returns {Source}
 */
function watch(changed) {
  const log = location.pathname.split("/").at(-2) ?? "";
  const timeline = new Timeline([]);
  /** @type {Source} */
  const source = { timeline, english: new Map(), feeds: new Map(), status: "Connecting…", exportUrl: "export", log };
  const report = (/** @type {string} */ status) => {
    source.status = status;
    changed();
  };
  const untilTheEnd = async (/** @type {() => Promise<void>} */ step) => {
    while (!timeline.ending) {
      await step().catch((error) => {
        report(`${explain(error)} Trying again…`);
        return pause(RECONNECT_MILLISECONDS);
      });
    }
    source.feeds.clear();
    report("");
  };
  const followProposals = (/** @type {string} */ contract) => {
    const feed = new ProposalFeed(`contracts/${encodeURIComponent(contract)}`);
    source.feeds.set(contract, feed);
    untilTheEnd(async () => void ((await feed.next()) && changed()));
  };
  const translate = async () => {
    for (const [name, { rules }] of timeline.contracts) {
      if (rules.every(({ formula }) => source.english.has(formula))) continue;
      const served = succeeded(await request(`contracts/${encodeURIComponent(name)}?proposals=0`)).rules;
      for (const { formula, english } of served) source.english.set(formula, english);
    }
  };
  const readOn = async () => {
    const reply = await longPoll(`../${log}?wait=${timeline.size}`);
    const isUnknown = ["not_found", "malformed"].includes(reply.body.code);
    if (isUnknown || !succeeded(reply).game) {
      if (isUnknown) report("This referee has no such game. Check the link.");
      else location.replace(contractPage(log));
      // The page has nothing more to do.
      await new Promise(() => {});
    }
    const { size } = reply.body;
    while (timeline.size < size) {
      /** @type {Entry[]} */
      const entries = succeeded(await request(`entries?start=${timeline.size}&limit=1000`)).entries;
      for (const entry of entries) timeline.add(entry);
      if (entries.length === 0) break;
    }
    await translate();
    if (source.feeds.size === 0) for (const name of timeline.contracts.keys()) followProposals(name);
    report("Live.");
  };
  untilTheEnd(readOn);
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

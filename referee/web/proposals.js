// A contract's open proposals: following them, and showing one.

import { longPoll, succeeded } from "./api.js";
import { html } from "./dom.js";
import { actionList, headline, listed, memberName, moment, valueBox, visible } from "./values.js";

/** @typedef {{key: string, path: string | null}} Member */
/** @typedef {{name: string, why: string}} Reason */
/**
 * @typedef {object} OpenProposal
 * @property {string} id
 * @property {string} status
 * @property {import("./values.js").Commit} commit
 * @property {Member[]} signers
 * @property {Member[]} declined
 * @property {Member[]} wanted
 * @property {Reason[]} missing
 * @property {{signer: Member, rule: Reason}[]} not_counted
 * @property {boolean} can_pass
 * @property {{path: string, value: unknown, cut: boolean}[]} reads
 * @property {boolean} reads_more
 */

/** More members than this are counted and not named. */
const LISTED_MEMBERS = 12;

/** The proposals of one contract, as the referee last told of them. */
export class ProposalFeed {
  /** Oldest first. @type {Map<string, OpenProposal>} */
  open = new Map();
  #path;
  #cursor = "";

  /** @param {string} contractPath */
  constructor(contractPath) {
    this.#path = `${contractPath}/proposals`;
  }

  /** @returns {Promise<boolean>} whether there was news, once there is some or a while has passed */
  async next() {
    /** @type {{events: {event: string, proposal?: OpenProposal}[], cursor: number}} */
    const { events, cursor } = succeeded(await longPoll(`${this.#path}?after=${this.#cursor}`));
    this.#cursor = String(cursor);
    for (const { event, proposal } of events) {
      if (event === "start") this.open.clear();
      else if (proposal?.status === "open") this.open.set(proposal.id, proposal);
      else if (proposal) this.open.delete(proposal.id);
    }
    return events.length > 0;
  }
}

/**
 * @param {Member[]} members
 * @param {"conjunction" | "disjunction"} [type]
 * @returns {string}
 */
function memberList(members, type) {
  const names = members.slice(0, LISTED_MEMBERS).map(({ key, path }) => memberName(key, path));
  const more = members.length - names.length;
  return listed(more > 0 ? [...names, `${more} more`] : names, type);
}

/**
 * @param {OpenProposal} proposal
 * @returns {string} what it still needs
 */
function need({ can_pass, missing, wanted }) {
  if (!can_pass) return "No further signature can make it pass for now.";
  if (missing.length === 0) return "It has the signatures that it needs, and passes when one of its signers sends it.";
  return wanted.length > 0 ? `It waits for ${memberList(wanted, "disjunction")}.` : "It waits for more signatures.";
}

/**
 * @param {OpenProposal} proposal
 * @returns {HTMLElement | false} the stored values that its rules read
 */
function readList({ reads, reads_more }) {
  const rows = reads.flatMap(({ path, value, cut }) => [
    html("dt", {}, path),
    html(
      "dd",
      {},
      value === null ? html("i", {}, "is not set") : valueBox(cut ? "" : path, value),
      cut && " (cut short)",
    ),
  ]);
  const heading = reads_more ? "Its rules read these stored values, and more:" : "Its rules read these stored values:";
  return (
    rows.length > 0 && html("div", {}, html("p", { class: "quiet" }, heading), html("dl", { class: "values" }, ...rows))
  );
}

/**
 * @param {OpenProposal} proposal
 * @param {import("./dom.js").Child[]} controls
 * @returns {HTMLElement}
 */
export function proposalCard(proposal, ...controls) {
  const { id, commit, signers, declined, missing, not_counted } = proposal;
  const reason = (/** @type {Reason} */ { name, why }) => html("li", {}, html("b", {}, name), ": ", ...visible(why));
  const leftOut = not_counted.map(({ signer, rule }) =>
    html(
      "li",
      {},
      `The signature of ${memberName(signer.key, signer.path)} does not count, by `,
      html("b", {}, rule.name),
    ),
  );
  const lifetime = commit.expires === undefined ? [] : ["Good until ", moment(commit.expires), ". "];
  const nonce = commit.nonce === undefined ? [] : ["Nonce ", html("bdi", {}, ...visible(commit.nonce)), "."];
  return html(
    "li",
    { class: "commit waiting" },
    html(
      "header",
      {},
      html("b", {}, ...visible(headline(commit.actions))),
      html("code", { class: "count" }, id.slice(0, 16)),
    ),
    actionList(commit.actions, false),
    readList(proposal),
    html(
      "p",
      {},
      `Signed by ${memberList(signers)}. `,
      declined.length > 0 && `Declined by ${memberList(declined)}. `,
      need(proposal),
    ),
    html("ul", { class: "reasons quiet" }, ...missing.map(reason), ...leftOut),
    html(
      "p",
      { class: "reasons quiet" },
      ...lifetime,
      "parent" in commit && "Any other accepted commit voids it. ",
      ...nonce,
    ),
    ...controls,
  );
}

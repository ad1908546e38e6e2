// A log's entries, arranged as steps: one for each ply of a game, or for each accepted commit of a plain contract.

import { KINDS, occupied } from "./board.js";

/** @typedef {import("./board.js").Piece} Piece */
/** @typedef {{op: string, path?: string, value?: unknown, name?: string, formula?: string}} Action */
/** @typedef {{ply?: number, uci?: string, san?: string, fen?: string, result?: string, reason?: string}} Ruling */
/** @typedef {{contracts: Record<string, {founder: string}>, names?: Record<string, string>, game?: {fen?: string}}} Charter */
/**
 * @typedef {object} Entry
 * @property {number} index
 * @property {string} kind
 * @property {string} [id]
 * @property {Charter} [charter]
 * @property {{contract: string, parent?: string | null, actions: Action[]}} [commit]
 * @property {Record<string, string>} [signatures]
 * @property {{code: string, rules?: string[]}} [error]
 * @property {Ruling} [ruling]
 */
/**
 * @typedef {object} Remark
 * @property {number} ply
 * @property {string} side
 * @property {string} speaker
 * @property {string} text
 * @property {string} tone
 * @property {string} [incident]
 * @property {string} [arrow]
 * @property {string} [commit]
 * @property {string[]} [written_rules]
 */
/**
 * One commit. The entries of a step that have the same commit make one card. A decline has a card of its own.
 * @typedef {object} Card
 * @property {Entry} entry the last of them
 * @property {number} first the index of the first
 * @property {Set<string>} signers
 * @property {Map<string, string>} roster each key of the contract by its path, when the commit was judged
 */
/** @typedef {{pieces: Piece[], ruling: Ruling, label: string, cards: Card[], remarks: Remark[], open: boolean}} Step */
/** @typedef {{name: string, formula: string, step: number}} Rule */
/** @typedef {{title: string, founder: string, roster: Map<string, string>, rules: Rule[]}} Contract */

const START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR";

/**
 * The pieces of `fen`. Each keeps the name that it had in `before`, through the move `uci`.
 * @param {string} fen
 * @param {Piece[]} before
 * @param {string} uci
 * @returns {Piece[]}
 */
export function follow(fen, before, uci) {
  const now = occupied(fen);
  const left = before.filter((piece) => !now.some(([square]) => square === piece.square));
  return now.map(([square, letter]) => {
    const from = square === uci.slice(2, 4) ? uci.slice(0, 2) : square;
    // Only a rook that has castled comes from a square that the move does not name.
    const was = before.find((piece) => piece.square === from) ?? left.find((piece) => piece.letter === letter);
    return { square, letter, agent: was?.agent ?? `${KINDS[letter.toLowerCase()]?.role}_${square}` };
  });
}

/**
 * @param {Ruling} ruling
 * @returns {string}
 */
function titleOf({ ply = 0, san, fen, reason = "" }) {
  if (san) return `${Math.ceil(ply / 2)}${ply % 2 ? "." : "…"} ${san}`;
  return fen ? "takeback" : reason.replaceAll("_", " ");
}

/**
 * @param {Entry} entry
 * @returns {boolean} whether its one signature is against its commit, and not for it
 */
export function isDecline({ error }) {
  return error?.code === "declined";
}

/**
 * What makes a step worth jumping to, in a few words each.
 * @param {Step} step
 * @returns {string[]}
 */
export function incidents({ cards, remarks, ruling }) {
  const accepted = new Set(cards.filter(({ entry }) => !entry.error).map(({ entry }) => entry.id));
  const told = new Set(remarks.map((remark) => remark.commit));
  const logged = cards
    .filter(({ entry }) => !told.has(entry.id))
    .map(({ entry }) => {
      const { id, error, commit } = entry;
      if (isDecline(entry)) return "declined";
      if (error) return !accepted.has(id) && "refused";
      return commit?.parent !== null && commit?.actions.some((action) => action.op === "rule") && "new rule";
    });
  const all = [...remarks.map((remark) => remark.incident), ...logged, ruling.fen && !ruling.san && "takeback"];
  return [...new Set(all.flatMap((label) => (label ? [label] : [])))];
}

export class Timeline {
  /** @type {Step[]} */
  steps = [];
  /** @type {Map<string, Contract>} */
  contracts = new Map();
  isGame = false;
  /** @type {Ruling | undefined} */
  ending;
  size = 0;
  /** The pieces after each ply that stands, for takebacks. @type {Map<number, Piece[]>} */
  #standing = new Map();
  /** @type {Piece[]} */
  #start = [];
  #remarks;

  /** @param {Remark[]} remarks commentary on a game from the usual start with no takeback, so that a ply is a step */
  constructor(remarks) {
    this.#remarks = remarks;
  }

  /**
   * @param {Piece[]} pieces
   * @param {string} label
   */
  #addStep(pieces, label) {
    const remarks = this.#remarks.filter((remark) => remark.ply === this.steps.length);
    this.steps.push({ pieces, ruling: {}, label, cards: [], remarks, open: this.steps.length > 0 });
  }

  /** @param {Charter} charter */
  #begin({ contracts, names = {}, game }) {
    this.isGame = game !== undefined;
    for (const [name, { founder }] of game ? Object.entries(contracts).reverse() : Object.entries(contracts)) {
      const title = (Object.hasOwn(names, name) && names[name]) || name;
      this.contracts.set(name, { title, founder, roster: new Map(), rules: [] });
    }
    this.#start = game ? follow(game.fen ?? START, [], "") : [];
    this.#addStep(this.#start, "start");
  }

  /**
   * The number of the step that an entry belongs to.
   * @param {Entry} entry
   * @returns {number}
   */
  #place({ id, commit, error }) {
    const last = this.steps.length - 1;
    const toldAt = id && this.#remarks.find((remark) => remark.commit === id)?.ply;
    const looksBack = toldAt === last || error?.code === "stale_parent" || (last === 0 && commit?.parent === null);
    if (!looksBack && !this.steps[last]?.open) this.#addStep(this.steps[last]?.pieces ?? [], "next");
    return this.steps.length - 1;
  }

  /** @param {Entry} entry the next one */
  add(entry) {
    this.size = entry.index + 1;
    if (entry.charter) return this.#begin(entry.charter);
    const number = this.#place(entry);
    const [step, contract] = [this.steps[number], this.contracts.get(entry.commit?.contract ?? "")];
    if (!step) return;
    if (contract) this.#note(entry, step, contract, number);
    if (entry.ruling) this.#rule(entry.ruling, step);
    else if (!this.isGame && !entry.error && step.open)
      Object.assign(step, { open: false, label: `entry ${entry.index}` });
  }

  /**
   * @param {Entry} entry
   * @param {Step} step
   * @param {Contract} contract
   * @param {number} number
   */
  #note(entry, step, contract, number) {
    const keys = Object.keys(entry.signatures ?? {});
    const isSameCommit = (/** @type {Card} */ card) => card.entry.id === entry.id && !isDecline(card.entry);
    const place = isDecline(entry) ? -1 : step.cards.findLastIndex(isSameCommit);
    const [earlier] = place < 0 ? [] : step.cards.splice(place, 1);
    const signers = new Set(entry.error ? [...(earlier?.signers ?? []), ...keys] : keys);
    step.cards.push({ entry, first: earlier?.first ?? entry.index, signers, roster: contract.roster });
    const actions = entry.error ? [] : (entry.commit?.actions ?? []);
    if (actions.some(({ path }) => path?.endsWith(".id"))) contract.roster = new Map(contract.roster);
    for (const { op, path = "", value, name = "", formula = "" } of actions) {
      if (op === "rule") contract.rules.push({ name, formula, step: number });
      else if (op === "delete") contract.roster.delete(path);
      else if (path.endsWith(".id")) contract.roster.set(path, String(value));
    }
  }

  /**
   * @param {Ruling} ruling
   * @param {Step} step
   */
  #rule(ruling, step) {
    const { ply = 0, uci, fen, result } = ruling;
    if (fen) {
      step.pieces = uci ? follow(fen, step.pieces, uci) : (this.#standing.get(ply) ?? this.#start);
      this.#standing.set(ply, step.pieces);
    }
    Object.assign(step, { ruling, label: titleOf(ruling), open: false });
    if (result) this.ending = ruling;
  }
}

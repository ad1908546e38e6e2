// A signer's place at a board. The protocol is the referee's: this only takes the steps that it names.

import { createLog, longPoll, request, succeeded } from "./api.js";
import { envelope } from "./keys.js";

/** @typedef {{table: string} | {log: string}} Place */
/** @typedef {{from: string, to: string, promotion?: string, san: string}} Move */
/** @typedef {{name: string, kind: string, you?: boolean} | null} Player */
/** @typedef {{name: string, why: string}} Refusal */
/**
 * @typedef {object} Proposal
 * @property {number | null} expires
 * @property {{path: string, value: unknown}[]} reads
 * @property {string} id
 * @property {Move | null} move
 * @property {string | null} action
 * @property {string | null} note
 * @property {string[]} signers
 * @property {Refusal[]} missing
 * @property {boolean} signedByYou
 * @property {boolean} signable
 */
/**
 * @typedef {object} Answer
 * @property {boolean} ok
 * @property {string} statusCode
 * @property {string} message
 * @property {Refusal[]} rules
 * @property {number} sessionId
 * @property {string} fen
 * @property {"white" | "black"} turn
 * @property {boolean} inCheck
 * @property {{white: Player, black: Player}} owners
 * @property {"white" | "black" | null} yourSide
 * @property {Move[]} legalMoves
 * @property {{ply: number, side: "white" | "black", san: string, uci: string, note: string | null}[]} history
 * @property {boolean} isGameOver
 * @property {string | null} result
 * @property {string | null} reason
 * @property {string[]} drawOffers
 * @property {string[]} takebackOffers
 * @property {string} phase
 * @property {number | null} moveSeconds
 * @property {{side: "white" | "black", note: string} | null} lastWords
 * @property {boolean} canClaimDraw
 * @property {boolean} teamGame
 * @property {Proposal[]} proposals
 * @property {{host: Player, guest: Player, sideChosen: boolean} | null} table
 * @property {string | null} log
 * @property {string} revision
 */

/** No call needs more steps than this. */
const MOST_STEPS = 12;
/** How long `wait_for_turn` waits, if it has to ask again and again. */
const WAIT_MILLISECONDS = 25000;

export class Seat {
  /** The last `sessionId` that it was told. @type {number | undefined} */
  session;
  #waiting = false;

  /**
   * @param {Place} place
   * @param {import("./keys.js").Key[]} keys
   */
  constructor(place, keys) {
    this.place = place;
    this.keys = keys;
  }

  /**
   * @param {string} name
   * @param {unknown} input
   * @param {AbortSignal} [signal]
   * @returns {Promise<Answer>}
   */
  async call(name, input = {}, signal) {
    const busy = name === "wait_for_turn" && this.#waiting;
    const waits = name === "wait_for_turn" && !busy;
    this.#waiting ||= waits;
    try {
      const answer = await this.#run(name, input, busy ? "busy" : "begun", signal);
      this.session = Math.max(this.session ?? 0, answer.sessionId);
      return answer;
    } finally {
      if (waits) this.#waiting = false;
    }
  }

  /**
   * @param {string} name
   * @param {unknown} input
   * @param {unknown} progress
   * @param {AbortSignal} [signal]
   * @returns {Promise<Answer>}
   */
  async #run(name, input, progress, signal) {
    const call = { place: this.place, keys: this.keys.map((key) => key.public), name, input, session: this.session };
    const send = progress === "begun" && ["watch", "wait_for_turn"].includes(name) ? longPoll : request;
    const deadline = Date.now() + WAIT_MILLISECONDS;
    for (let steps = 0; steps < MOST_STEPS;) {
      const reply = await send("v1/board", { method: "POST", body: JSON.stringify({ ...call, progress }), signal });
      const { answer, create, prepare, play } = succeeded(reply);
      if (reply.wasPolled && answer?.statusCode === "WAIT_TIMEOUT" && Date.now() < deadline) {
        call.session ??= answer.sessionId;
        continue;
      }
      if (answer) return answer;
      steps += 1;
      if (create) {
        await createLog(create);
        continue;
      }
      const commit = play ?? prepare;
      const body = await envelope(commit, this.keys);
      const verdict = await request(`v1/logs/${JSON.parse(commit).log}/commits`, { method: "POST", body });
      if (play) progress = verdict.ok ? "accepted" : { refused: verdict.body };
    }
    throw new Error("The referee does not let the game begin. Start another.");
  }
}

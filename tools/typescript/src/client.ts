// One contract at a referee.

import { bytesToHex, randomBytes } from "@noble/hashes/utils.js";

import { Commit, type Envelope, canonical, post } from "./commits.js";
import { Connection, briefPause, parsed } from "./connection.js";
import {
  type Event,
  type EventJson,
  type LogStatus,
  type Outcome,
  Proposal,
  type ProposalJson,
  type Ruling,
  Stuck,
} from "./documents.js";
import { BadAnswer, Invalid, NeedsConsent, Refused } from "./errors.js";
import type { Key } from "./keys.js";
import { type Checkpoint, openCheckpoint, openReceipt } from "./proofs.js";
import { type Action, type CommitContent, HEX_32, type Json, demand, matches } from "./shapes.js";

const USUAL_LIFETIME_MS = 24 * 60 * 60 * 1000;

/** In Node, `url`, `log` and `token` default to COUNTERSIGN_URL, COUNTERSIGN_LOG and COUNTERSIGN_TOKEN. */
export interface ClientOptions {
  url?: string;
  log?: string;
  /** The default is `main`. */
  contract?: string;
  /** The referee's public key, which is needed to verify receipts and checkpoints. */
  refereeKey?: string;
  token?: string;
  /** For so long a referee that is busy or away is tried again. The default is a minute. */
  patienceMs?: number;
}

/** Members who give the same `expires` and `nonce` get the same commit. */
export interface DraftOptions {
  /** For how long it can be accepted, by the referee's clock. A floating commit lasts 24 hours without this. */
  lifetimeMs?: number;
  /** Instead of that, the time from which it is refused, in Unix milliseconds. */
  expires?: number;
  /** A floating commit gets a random one without this. */
  nonce?: string;
  /** Ties it to the present head, so that any other accepted commit voids it. */
  onHead?: boolean;
}

export interface SignOptions {
  /** Without this, a commit that adds a rule or changes keys is not signed. */
  allowChanges?: boolean;
}

export class Client {
  readonly log: string;
  readonly contract: string;
  readonly #refereeKey: string | undefined;
  readonly #connection: Connection;
  readonly #logPath: string;
  readonly #contractPath: string;

  constructor(options: ClientOptions = {}) {
    const environment = globalThis.process?.env ?? {};
    const url = options.url || environment.COUNTERSIGN_URL || globalThis.location?.origin || "http://127.0.0.1:7300";
    this.#connection = new Connection(
      url,
      options.token ?? environment.COUNTERSIGN_TOKEN,
      options.patienceMs ?? 60_000,
    );
    this.log = (options.log ?? environment.COUNTERSIGN_LOG ?? "").trim().toLowerCase();
    demand(matches(HEX_32, this.log), "give the log's id of 64 hex digits, or set COUNTERSIGN_LOG");
    this.contract = options.contract ?? "main";
    this.#refereeKey = options.refereeKey?.trim().toLowerCase();
    this.#logPath = `/v1/logs/${this.log}`;
    this.#contractPath = `${this.#logPath}/contracts/${encodeURIComponent(this.contract)}`;
  }

  async #json<T>(path: string, body?: unknown, signal?: AbortSignal): Promise<T> {
    return parsed(await this.#connection.text(path, body, signal));
  }

  /** Where the log stands, and its game if it is one. */
  status(): Promise<LogStatus> {
    return this.#json(this.#logPath);
  }

  /** The contract's values, by path. */
  async state(): Promise<Record<string, Json>> {
    return (await this.#json<{ state: Record<string, Json> }>(`${this.#contractPath}?proposals=0`)).state;
  }

  #onHead(status: LogStatus, actions: Action[]): CommitContent {
    const parent = status.contracts[this.contract]?.head;
    demand(parent !== undefined, `the log has no contract ${JSON.stringify(this.contract)}`);
    return { log: this.log, contract: this.contract, parent, actions };
  }

  /** A commit with these actions. It floats where it can, unless it adds a rule, changes keys, or is `onHead`. */
  async draft(actions: Action[], options: DraftOptions = {}): Promise<Commit> {
    const status = await this.status();
    const content = this.#onHead(status, actions);
    const commit = new Commit(content);
    let { lifetimeMs, nonce } = options;
    if ((status.version ?? 1) === 1) {
      const hasTerms = (options.expires ?? lifetimeMs ?? nonce) !== undefined;
      demand(!hasTerms, "this log is of version 1, which has no expiry and no nonce");
      return commit;
    }
    const isGameAction = status.game && commit.names.length > 0;
    if (!(options.onHead || content.parent === null || commit.changesWhoDecides || isGameAction)) {
      delete content.parent;
      lifetimeMs ??= USUAL_LIFETIME_MS;
      nonce ??= bytesToHex(randomBytes(16));
    }
    const expires = options.expires ?? (lifetimeMs === undefined ? undefined : status.time + lifetimeMs);
    return new Commit({ ...content, ...(expires !== undefined && { expires }), ...(nonce !== undefined && { nonce }) });
  }

  /** The commit for a chess move in UCI or SAN. A `status` that has just been read spares a request. */
  async draftMove(move: string, status?: LogStatus): Promise<Commit> {
    status ??= await this.status();
    const { game } = status;
    const legal = game?.legal.find(({ uci, san }) => move === uci || move === san);
    if (!legal || game?.turn !== this.contract) {
      throw new Invalid(`${JSON.stringify(move)} is no legal move for ${this.contract} now`, "illegal_move");
    }
    const turn = [post("/turn/ply.num", game.ply), post("/turn/fen.text", game.fen)];
    return new Commit(this.#onHead(status, [post(`/moves/${legal.agent}.text`, legal.uci), ...turn]));
  }

  #checkAddress(commit: Commit): void {
    demand(commit.log === this.log && commit.contract === this.contract, "the commit is for another contract");
  }

  async #sign(commit: Commit, keys: Key | Key[], options: SignOptions): Promise<Envelope> {
    this.#checkAddress(commit);
    if (commit.changesWhoDecides && options.allowChanges !== true) {
      throw new NeedsConsent(
        "the commit adds a rule or changes keys; if you have read it, pass { allowChanges: true }",
      );
    }
    const signatures: Record<string, string> = {};
    for (const key of [keys].flat()) signatures[key.public] = bytesToHex(await key.sign(commit.signedBytes));
    return { commit, signatures };
  }

  async #send(envelope: Envelope, path: string, body: unknown, signal?: AbortSignal): Promise<Outcome> {
    try {
      const { id, ...entry } = await this.#json<{ id: string; index: number; receipt: string; ruling?: Ruling }>(
        path,
        body,
        signal,
      );
      if (id !== envelope.commit.id || !Number.isInteger(entry.index) || typeof entry.receipt !== "string") {
        throw new BadAnswer("the answer is no acceptance of this commit");
      }
      return { ...entry, envelope, accepted: true };
    } catch (error) {
      if (!(error instanceof Refused && error.code === "rule_refused")) throw error;
      return { envelope, accepted: false, missing: error.problem.rules ?? [] };
    }
  }

  /** Sends a commit that has been signed elsewhere. */
  submit(envelope: Envelope, signal?: AbortSignal): Promise<Outcome> {
    return this.#send(envelope, `${this.#logPath}/commits`, envelope, signal);
  }

  /** Signs `commit` and sends it. */
  async propose(commit: Commit, keys: Key | Key[], options: SignOptions = {}): Promise<Outcome> {
    return this.submit(await this.#sign(commit, keys, options));
  }

  /** The same for someone else's proposal. Only the signatures are sent. */
  async cosign(proposal: Proposal, keys: Key | Key[], options: SignOptions = {}): Promise<Outcome> {
    const envelope = await this.#sign(proposal.commit, keys, options);
    try {
      const path = `${this.#logPath}/proposals/${proposal.id}/signatures`;
      return await this.#send(envelope, path, { signatures: envelope.signatures });
    } catch (error) {
      if (!(error instanceof Refused && error.code === "not_found")) throw error;
      // The referee no longer has the commit. Sent in full, it either opens again or gets its true verdict.
      return this.submit(envelope);
    }
  }

  /** Refuses `commit` for good, takes back any signature by `key`, and gives the index of the entry. */
  async decline(commit: Commit, key: Key): Promise<number> {
    this.#checkAddress(commit);
    const signatures = { [key.public]: bytesToHex(await key.sign(commit.declineBytes)) };
    return (await this.#json<{ index: number }>(`${this.#logPath}/declines`, { commit, signatures })).index;
  }

  async #news(cursor?: number, signal?: AbortSignal): Promise<{ events: EventJson[]; cursor: number }> {
    const path = `${this.#contractPath}/proposals?after=${cursor ?? ""}`;
    const news = await this.#json<{ events: EventJson[]; cursor: number }>(path, undefined, signal);
    if (!Array.isArray(news.events)) throw new BadAnswer("the answer has no list of events");
    if (news.events.length === 0) await briefPause();
    return news;
  }

  #event({ event, proposal, index, ruling }: EventJson): Event {
    return { kind: event, proposal: proposal && new Proposal(proposal, this.log, this.contract), index, ruling };
  }

  /** The open proposals. */
  async proposals(): Promise<Proposal[]> {
    return (await this.#news()).events.flatMap((event) => this.#event(event).proposal ?? []);
  }

  async #view(id: string, answer: Promise<ProposalJson>): Promise<Proposal> {
    const proposal = new Proposal(await answer, this.log, this.contract);
    if (proposal.id !== id) throw new BadAnswer(`the answer is not about the commit ${id}`);
    return proposal;
  }

  /** One proposal that is open or has been accepted. */
  async proposal(id: string): Promise<Proposal> {
    demand(matches(HEX_32, id), "a commit's id is 64 lower-case hex digits");
    return this.#view(id, this.#json(`${this.#logPath}/proposals/${id}`));
  }

  /** What a signer should know of `commit`. The referee keeps nothing. */
  preview(commit: Commit, signal?: AbortSignal): Promise<Proposal> {
    return this.#view(commit.id, this.#json(`${this.#logPath}/preview`, { commit, signatures: {} }, signal));
  }

  /** `start` and the open proposals, and then each event as it happens. After a restart, `start` comes again. */
  async *follow(signal?: AbortSignal): AsyncGenerator<Event> {
    for (let cursor = ""; ;) {
      const path = `${this.#contractPath}/proposals/events?after=${encodeURIComponent(cursor)}`;
      for await (const { id, data } of this.#connection.messages(path, signal)) {
        cursor = id ?? cursor;
        yield this.#event(parsed(data));
      }
    }
  }

  /**
   * Waits until the commit is accepted. It throws `Refused` if that has expired or is void, and `Stuck` if no signature
   * can help it. If `signal` ends the wait, the commit may still be accepted: decline it to give it up.
   */
  async wait(outcome: Outcome, signal?: AbortSignal): Promise<Outcome & { accepted: true }> {
    const { envelope } = outcome;
    let cursor: number | undefined;
    while (!outcome.accepted) {
      const news = await this.#news(cursor, signal);
      cursor = news.cursor;
      if (!news.events.some(({ event, proposal }) => event === "start" || proposal?.id === envelope.commit.id))
        continue;
      // Sending it again gives the receipt or the final refusal, and refills a pool that the referee has lost.
      outcome = await this.submit(envelope, signal);
      if (outcome.accepted) break;
      const proposal = await this.preview(envelope.commit, signal);
      if (proposal.status === "accepted" || (proposal.status === "open" && proposal.missing.length === 0)) {
        const counts = ([key]: [string, string]): boolean => proposal.notCounted.every((member) => member.key !== key);
        const signatures = Object.fromEntries(Object.entries(proposal.envelope.signatures).filter(counts));
        outcome = await this.submit({ commit: envelope.commit, signatures }, signal);
      } else if (proposal.status !== "open" || !proposal.canPass) {
        throw new Stuck(proposal);
      }
    }
    return outcome;
  }

  #trustedKey(): string {
    demand(matches(HEX_32, this.#refereeKey), "give the client the referee's public key, as refereeKey");
    return this.#refereeKey;
  }

  #ofThisLog(checkpoint: Checkpoint): Checkpoint {
    if (checkpoint.log !== this.log) throw new BadAnswer("the checkpoint is for another log");
    return checkpoint;
  }

  /** The log's latest checkpoint, verified. */
  async checkpoint(): Promise<Checkpoint> {
    const key = this.#trustedKey();
    return this.#ofThisLog(openCheckpoint(await this.#connection.text(`${this.#logPath}/checkpoint`), key));
  }

  /** Verifies that the receipt proves an entry that accepts the commit. Only an audit checks the verdict. */
  async verify(outcome: Outcome): Promise<Checkpoint> {
    const key = this.#trustedKey();
    demand(outcome.accepted, "the commit has not been accepted, so it has no receipt; wait for it first");
    const path = `${this.#logPath}/entries?start=${outcome.index}&limit=1`;
    const [entry = {}] = (await this.#json<{ entries: Record<string, Json>[] }>(path)).entries;
    const { index, checkpoint } = openReceipt(outcome.receipt, canonical(entry), key);
    if (index !== outcome.index || entry.kind !== "commit" || entry.id !== outcome.envelope.commit.id) {
      throw new BadAnswer("the receipt is for an entry that does not accept the commit");
    }
    return this.#ofThisLog(checkpoint);
  }
}

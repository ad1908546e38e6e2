// What a referee says of logs and proposals.

import { type Commit, type Envelope, verifiedEnvelope } from "./commits.js";
import { BadAnswer, CountersignError } from "./errors.js";
import type { Key } from "./keys.js";
import type { Json } from "./shapes.js";

/** A key, and the first path in the contract that holds it. A newcomer has no path yet. */
export interface Member {
  key: string;
  path: string | null;
}

/** A rule, and why it refuses. */
export interface Refusal {
  name: string;
  why: string;
}

/** A value that rules read. It is null if the path has none. If it is `cut`, it is the start of its JSON. */
export interface StoredValue {
  path: string;
  value: Json;
  cut: boolean;
}

/** What a game made of an entry. */
export type Ruling = Record<string, Json>;

/** Where a log stands. */
export interface LogStatus {
  size: number;
  version?: number;
  /** The referee's time, in Unix milliseconds. */
  time: number;
  contracts: Record<string, { head: string | null }>;
  game?: {
    fen: string;
    ply: number;
    turn: string;
    result: string;
    legal: { uci: string; san: string; agent: string }[];
  };
}

/** A proposal as the referee sends it. */
export interface ProposalJson {
  id: string;
  status: Proposal["status"];
  commit: unknown;
  signatures: unknown;
  signers: Member[];
  declined: Member[];
  missing: Refusal[];
  not_counted: { signer: Member }[];
  wanted: Member[];
  can_pass: boolean;
  reads: StoredValue[];
  reads_more: boolean;
}

/**
 * A commit, and all that a signer should know of it.
 * Its id, its commit and the keys of its signers have been verified. The rest is the referee's word.
 */
export class Proposal {
  readonly envelope: Envelope;
  readonly status: "draft" | "open" | "accepted" | "expired" | "void";
  readonly signers: Member[];
  readonly declined: Member[];
  /** The rules that refuse it with the signatures that count. */
  readonly missing: Refusal[];
  /** The signers whom a rule forbids. */
  readonly notCounted: Member[];
  /** Those whose signatures would help; 128 at most. */
  readonly wanted: Member[];
  /** This is false if no further signatures can make it pass for now. */
  readonly canPass: boolean;
  /** The stored values that its rules may read; 32 at most. */
  readonly reads: StoredValue[];
  readonly readsMore: boolean;

  constructor(content: ProposalJson, log: string, contract: string) {
    try {
      this.envelope = verifiedEnvelope(content.commit, content.signatures);
    } catch (error) {
      throw new BadAnswer(`the referee gave a proposal that is not valid: ${error}`);
    }
    const { commit, signatures } = this.envelope;
    const isSigned = String(content.signers.map(({ key }) => key).sort()) === String(Object.keys(signatures).sort());
    if (commit.id !== content.id || commit.log !== log || commit.contract !== contract || !isSigned) {
      throw new BadAnswer(`proposal ${commit.id} is not the signed commit for this contract that it claims to be`);
    }
    this.status = content.status;
    this.signers = content.signers;
    this.declined = content.declined;
    this.missing = content.missing;
    this.notCounted = content.not_counted.map(({ signer }) => signer);
    this.wanted = content.wanted;
    this.canPass = content.can_pass;
    this.reads = content.reads;
    this.readsMore = content.reads_more;
  }

  get commit(): Commit {
    return this.envelope.commit;
  }

  get id(): string {
    return this.commit.id;
  }

  /** Whether it is open, and a signature by `key` would help it. */
  waitsFor(key: Key): boolean {
    return this.status === "open" && this.wanted.some((member) => member.key === key.public);
  }

  /** What a person should read before signing it. It is ASCII, so it is safe to print in a terminal. */
  toString(): string {
    const { actions, expires, nonce } = this.commit.toJSON();
    const lines = [
      ...actions.map((action) => JSON.stringify(action)),
      ...this.reads.map(
        ({ path, value, cut }) => `its rules read ${path} = ${JSON.stringify(value)}${cut ? "..." : ""}`,
      ),
      ...(this.readsMore ? ["its rules read more values"] : []),
      expires === undefined ? "it names the head" : `it expires at ${new Date(expires).toJSON() ?? expires}`,
      ...(nonce === undefined ? [] : [`its nonce is ${JSON.stringify(nonce)}`]),
      ...this.declined.map(({ key, path }) => `declined by ${path ?? key}`),
      `signed by ${JSON.stringify(this.signers.map(({ key, path }) => path ?? key))}`,
      ...this.missing.map(({ name, why }) => `refused so far by ${name}: ${why}`),
    ];
    const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
    return [`commit ${this.id}`, ...lines.map((line) => `  ${line.replace(/[^ -~]/g, escaped)}`)].join("\n");
  }
}

/** No further signature can make `proposal` pass for now, or the referee keeps none for it. */
export class Stuck extends CountersignError {
  constructor(readonly proposal: Proposal) {
    const reasons = proposal.missing.map(({ name, why }) => `${name}: ${why}`).join("; ");
    super(`commit ${proposal.id} cannot pass for now (${reasons})`);
  }
}

/** One piece of news about a contract's proposals. */
export interface Event {
  kind: "start" | "opened" | "signed" | "declined" | "changed" | "expired" | "void" | "accepted" | "ruling";
  proposal?: Proposal;
  /** The entry that it comes from, if it does. */
  index?: number;
  /** What the game made of that entry. */
  ruling?: Ruling;
}

/** An event as the referee sends it. */
export interface EventJson extends Pick<Event, "index" | "ruling"> {
  event: Event["kind"];
  proposal?: ProposalJson;
}

/** What has come of sending `envelope`. Until it is accepted it has no entry, and `missing` says what it lacks. */
export type Outcome = { envelope: Envelope } & (
  { accepted: true; index: number; receipt: string; ruling?: Ruling } | { accepted: false; missing: Refusal[] }
);

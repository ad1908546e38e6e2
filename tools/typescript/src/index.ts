// Draft, sign and follow the commits of a Countersign contract. Key files and ssh-agent are in "countersign-client/node".

export { Client, type ClientOptions, type DraftOptions, type SignOptions } from "./client.js";
export { Commit, type Envelope, action, logId, parseEnvelope, post, remove, rule } from "./commits.js";
export {
  type Event,
  type LogStatus,
  type Member,
  type Outcome,
  Proposal,
  type Refusal,
  type Ruling,
  type StoredValue,
  Stuck,
} from "./documents.js";
export { BadAnswer, CountersignError, Invalid, KeyUnusable, NeedsConsent, Refused, Unreachable } from "./errors.js";
export { type Key, keyFromSeed, parseKey, verifies } from "./keys.js";
export { type Checkpoint, openCheckpoint, openReceipt, verifierKey } from "./proofs.js";
export type { Action, CommitContent, Json } from "./shapes.js";

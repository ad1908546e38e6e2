// Commits, their actions, and the envelopes that carry their signatures.

import { blake3 } from "@noble/hashes/blake3.js";
import { bytesToHex, utf8ToBytes } from "@noble/hashes/utils.js";
import canonicalize from "canonicalize";
import { visit } from "jsonc-parser";

import { Invalid } from "./errors.js";
import { verifies } from "./keys.js";
import {
  type Action,
  type CommitContent,
  HEX_32,
  type Json,
  checkCommit,
  demand,
  isObject,
  matches,
} from "./shapes.js";

/** The RFC 8785 form of a JSON value. The package's types take its one export for a member. */
export const canonical = canonicalize as unknown as (value: unknown) => string;

/** The action that stores `value` at `path`, whose ending gives its type. */
export const post = (path: string, value: Json): Action => ({ op: "post", path, value });
/** The action that deletes the value at `path`. */
export const remove = (path: string): Action => ({ op: "delete", path });
/** The action that adds a rule, for ever. */
export const rule = (name: string, formula: string): Action => ({ op: "rule", name, formula });
/** A named action, such as PAY. */
export const action = (name: string): Action => ({ op: "action", name });

/** The id of the log that `charter` makes at the referee with this `origin`. */
export function logId(origin: string, charter: Json): string {
  return bytesToHex(blake3(utf8ToBytes(`countersign/log/v1\n${origin}\n${canonical(charter)}`)));
}

/** A well-formed commit. It keeps its own copy of its content, so what is read from it is what is signed. */
export class Commit {
  readonly id: string;
  readonly log: string;
  readonly contract: string;
  /** In Unix milliseconds. */
  readonly expires: number | undefined;
  readonly #canonical: string;

  constructor(content: CommitContent) {
    checkCommit(content);
    this.#canonical = canonical(content);
    this.id = bytesToHex(blake3(this.signedBytes));
    ({ log: this.log, contract: this.contract, expires: this.expires } = content);
  }

  get signedBytes(): Uint8Array {
    return utf8ToBytes(`countersign/v1\n${this.#canonical}`);
  }

  get declineBytes(): Uint8Array {
    return utf8ToBytes(`countersign/decline/v1\n${this.#canonical}`);
  }

  toJSON(): CommitContent {
    return JSON.parse(this.#canonical);
  }

  get actions(): Action[] {
    return this.toJSON().actions;
  }

  /** Its named actions. */
  get names(): string[] {
    return this.actions.flatMap((one) => (one.op === "action" ? [one.name] : []));
  }

  /** The values that it posts, by path. */
  get posts(): Record<string, Json> {
    return Object.fromEntries(this.actions.flatMap((one) => (one.op === "post" ? [[one.path, one.value]] : [])));
  }

  /** Whether it adds a rule, or posts or deletes a key. */
  get changesWhoDecides(): boolean {
    return this.actions.some((one) => one.op === "rule" || ("path" in one && one.path.endsWith(".id")));
  }
}

/** A commit, and signatures on it by public key. */
export interface Envelope {
  commit: Commit;
  signatures: Record<string, string>;
}

/** The envelope with these members. Its signatures are verified. */
export function verifiedEnvelope(content: unknown, signatures: unknown): Envelope {
  const commit = new Commit(content as CommitContent);
  demand(isObject(signatures), "`signatures` must be an object");
  for (const [key, signature] of Object.entries(signatures)) {
    demand(matches(HEX_32, key) && matches(/^[0-9a-f]{128}$/, signature), "keys and signatures are lower-case hex");
    if (!verifies(key, commit.signedBytes, signature)) {
      throw new Invalid(`the signature by ${key} is not valid`, "bad_signature");
    }
  }
  return { commit, signatures: signatures as Record<string, string> };
}

/** Reads an envelope or a draft file as strictly as a referee does, and verifies its signatures. */
export function parseEnvelope(text: string): Envelope {
  const json = text.trim();
  let content: unknown;
  try {
    content = JSON.parse(json);
    checkSpelling(json);
  } catch (error) {
    throw error instanceof Invalid ? error : new Invalid(`it is not JSON: ${error}`);
  }
  demand(isObject(content) && Object.keys(content).sort().join() === "commit,signatures", "it is no envelope");
  return verifiedEnvelope(content.commit, content.signatures);
}

/** Checks for what `JSON.parse` passes over: a repeated key, and a number that is not written as a plain integer. */
function checkSpelling(json: string): void {
  const openObjects: Set<string>[] = [];
  visit(json, {
    onObjectBegin: () => void openObjects.push(new Set()),
    onObjectEnd: () => void openObjects.pop(),
    onObjectProperty(name) {
      demand(!openObjects.at(-1)?.has(name), "an object has one key twice");
      openObjects.at(-1)?.add(name);
    },
    onLiteralValue(value: unknown, offset, length) {
      const written = json.slice(offset, offset + length);
      demand(typeof value !== "number" || written === String(value), `write ${written} as a plain integer`);
    },
  });
}

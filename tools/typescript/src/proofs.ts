// Checkpoints and receipts, which are all that a referee signs.

import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, concatBytes, hexToBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import sodium from "libsodium-wrappers";

import { BadAnswer } from "./errors.js";
import { verifies } from "./keys.js";

const HASH = "[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=";
const NUMBER = "0|[1-9][0-9]{0,14}";
const CHECKPOINT = new RegExp(`^((\\S+)/([0-9a-f]{64}))\\n(${NUMBER})\\n(${HASH})\\n(?:.+\\n)*$`);
const RECEIPT = new RegExp(
  `^c2sp\\.org/tlog-proof@v1\\n(?:extra .*\\n)?index (${NUMBER})\\n((?:${HASH}\\n)*)\\n([^]*)$`,
);
const SIGNATURE_LINE = /^— (\S+) ([A-Za-z0-9+/]{90}[AEIMQUYcgkosw048]=)$/gm;
const ED25519 = Uint8Array.of(1);

/** A referee's signed word that a log's first `size` entries have this `root`, which is in hex. */
export interface Checkpoint {
  origin: string;
  log: string;
  size: number;
  root: string;
}

const decode = (text: string): Uint8Array => sodium.from_base64(text, sodium.base64_variants.ORIGINAL);

function keyId(name: string, key: string): string {
  return bytesToHex(sha256(concatBytes(utf8ToBytes(`${name}\n`), ED25519, hexToBytes(key)))).slice(0, 8);
}

/** The C2SP verifier key of a log, for other tools that read signed notes. */
export function verifierKey(origin: string, log: string, key: string): string {
  const name = `${origin}/${log}`;
  const encoded = sodium.to_base64(concatBytes(ED25519, hexToBytes(key)), sodium.base64_variants.ORIGINAL);
  return `${name}+${keyId(name, key)}+${encoded}`;
}

/** The checkpoint in `note`, which must be signed by the referee's `key`. */
export function openCheckpoint(note: string, key: string): Checkpoint {
  const text = note.slice(0, note.lastIndexOf("\n\n") + 1);
  const [, name, origin, log, size, root] = CHECKPOINT.exec(text) ?? [];
  if (!name || !origin || !log || !root) throw new BadAnswer("the checkpoint is malformed");
  const lines = [...note.slice(text.length).matchAll(SIGNATURE_LINE)].filter(([, signer]) => signer === name);
  const signed = lines.map(([, , encoded = ""]) => bytesToHex(decode(encoded)));
  const signature = signed.find((one) => one.startsWith(keyId(name, key)))?.slice(8) ?? "";
  if (!verifies(key, utf8ToBytes(text), signature)) {
    throw new BadAnswer(`the checkpoint is not signed by ${key}; check that this is the referee's key`);
  }
  return { origin, log, size: Number(size), root: bytesToHex(decode(root)) };
}

/** The root to which an RFC 6962 `proof` leads from the leaf at `index`, if it has the right length. */
function rootOf(leaf: Uint8Array, index: number, size: number, proof: Uint8Array[]): Uint8Array | undefined {
  const other = proof.at(-1);
  if (size === 1 || !other) return size === 1 && !other ? leaf : undefined;
  // The left subtree has the largest power of two that is less than the size, and the last hash is the other subtree.
  const leftSize = 2 ** ((size - 1).toString(2).length - 1);
  const isLeft = index < leftSize;
  const inner = isLeft
    ? rootOf(leaf, index, leftSize, proof.slice(0, -1))
    : rootOf(leaf, index - leftSize, size - leftSize, proof.slice(0, -1));
  return inner && sha256(concatBytes(Uint8Array.of(1), ...(isLeft ? [inner, other] : [other, inner])));
}

/** The index of `entry`, and the checkpoint by the referee's `key` in which `receipt` proves it to be. */
export function openReceipt(receipt: string, entry: string, key: string): { index: number; checkpoint: Checkpoint } {
  const [, digits, hashes = "", note] = RECEIPT.exec(receipt) ?? [];
  if (!note) throw new BadAnswer("the receipt is malformed");
  const [index, checkpoint] = [Number(digits), openCheckpoint(note, key)];
  const leaf = sha256(concatBytes(Uint8Array.of(0), utf8ToBytes(entry)));
  const proof = hashes.split("\n").slice(0, -1).map(decode);
  const root = index < checkpoint.size && rootOf(leaf, index, checkpoint.size, proof);
  if (!root || bytesToHex(root) !== checkpoint.root) {
    throw new BadAnswer("the receipt's proof does not lead from the entry to its checkpoint");
  }
  return { index, checkpoint };
}

// Loading keys in Node: Countersign's own key files, OpenSSH's Ed25519 keys, and those in an ssh-agent.

import { readFile } from "node:fs/promises";
import { connect } from "node:net";

import sshpk from "sshpk";

import { KeyUnusable } from "./errors.js";
import { type Key, keyFromSeed, parseKey } from "./keys.js";

const [LIST_KEYS, KEYS, SIGN, SIGNATURE] = [11, 12, 13, 14];
/** An agent may ask its owner before it signs. */
const AGENT_PATIENCE_MS = 120_000;
const OTHER_TYPE = "only Ed25519 keys can sign here; make one with `ssh-keygen -t ed25519`";
/** What OpenSSH writes in front of the 32 bytes of an Ed25519 public key. */
const BLOB_START = Buffer.concat([withLength(Buffer.from("ssh-ed25519")), Buffer.from([0, 0, 0, 32])]);

/**
 * The key that a file stands for: a .key file, an OpenSSH private key, or the .pub file of a key in the ssh-agent.
 * An encrypted file needs its `passphrase`, unless the agent has the key.
 */
export async function loadKey(path: string, passphrase?: string): Promise<Key> {
  try {
    const text = (await readFile(path, "utf8")).trim().replaceAll("\r", "");
    if (text.startsWith("{")) return parseKey(text);
    if (text.startsWith("-----BEGIN")) return await privateKey(text, passphrase);
    return await inAgent(publicKey(text), "it holds no private key; give that file, or `ssh-add` it");
  } catch (error) {
    throw new KeyUnusable(`key file ${path}: ${error instanceof Error ? error.message : error}`);
  }
}

function withLength(bytes: Uint8Array): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(bytes.length);
  return Buffer.concat([length, bytes]);
}

function keyIn(blob: Buffer): Buffer {
  const start = blob.indexOf(BLOB_START);
  if (start < 0) throw new Error(OTHER_TYPE);
  return blob.subarray(start + BLOB_START.length).subarray(0, 32);
}

function publicKey(text: string): Buffer {
  if (/^[0-9a-f]{64}$/i.test(text)) return Buffer.from(text, "hex");
  const [type, encoded] = text.split(/\s+/);
  if (!encoded?.startsWith("AAAA")) {
    throw new Error("it holds no key; give a .key file, an OpenSSH private key, or a .pub file");
  }
  if (type !== "ssh-ed25519") throw new Error(OTHER_TYPE);
  return keyIn(Buffer.from(encoded, "base64"));
}

async function privateKey(text: string, passphrase?: string): Promise<Key> {
  // The public half comes first in the file, and is never encrypted.
  const publicHalf = keyIn(Buffer.from(text.replace(/^-.*$/gm, ""), "base64"));
  try {
    const { parts } = sshpk.parsePrivateKey(text, "openssh", { passphrase });
    return keyFromSeed(parts.find(({ name }) => name === "k")?.data ?? Buffer.alloc(0));
  } catch (error) {
    const cause = passphrase === undefined ? "it is damaged" : "the passphrase is wrong";
    const advice =
      error instanceof sshpk.KeyEncryptedError
        ? "it is encrypted; give its passphrase, or `ssh-add` it"
        : `either ${cause} or its cipher cannot be read here; \`ssh-add\` it`;
    return inAgent(publicHalf, advice);
  }
}

async function inAgent(publicHalf: Buffer, advice: string): Promise<Key> {
  const path = process.env.SSH_AUTH_SOCK;
  const blob = Buffer.concat([BLOB_START, publicHalf]);
  if (!path || !(await askAgent(path, Buffer.from([LIST_KEYS]), KEYS)).includes(blob)) {
    throw new Error(`no ssh-agent has the key, and ${advice}`);
  }
  return {
    public: publicHalf.toString("hex"),
    async sign(message) {
      const noFlags = Buffer.alloc(4);
      const request = Buffer.concat([Buffer.from([SIGN]), withLength(blob), withLength(message), noFlags]);
      // The answer ends with the signature, after the name of its type.
      return (await askAgent(path, request, SIGNATURE)).subarray(-64);
    },
  };
}

async function askAgent(path: string, request: Buffer, expected: number): Promise<Buffer> {
  const socket = connect({ path, signal: AbortSignal.timeout(AGENT_PATIENCE_MS) });
  let answer = Buffer.alloc(0);
  try {
    socket.write(withLength(request));
    for await (const chunk of socket) {
      answer = Buffer.concat([answer, chunk]);
      if (answer.length >= 4 && answer.length >= 4 + answer.readUInt32BE()) break;
    }
  } catch (error) {
    throw new KeyUnusable(`the ssh-agent at ${path} does not answer (${error})`);
  }
  if (answer[4] !== expected) {
    throw new KeyUnusable("the ssh-agent refused; check with `ssh-add -l` that it has the key and is not locked");
  }
  return answer;
}

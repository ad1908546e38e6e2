// Keys and signatures. They are libsodium's, since Node's own check accepts signatures that a referee refuses.

import sodium from "libsodium-wrappers";

import { KeyUnusable } from "./errors.js";

await sodium.ready;

/** A key that can sign. */
export interface Key {
  /** Its public half, in hex. */
  readonly public: string;
  /** Gives the 64 bytes of its signature on `message`. */
  sign(message: Uint8Array): Promise<Uint8Array>;
}

/** Whether `signature` is that of `key` on `message`, by the strict rule that a referee uses. Both are in hex. */
export function verifies(key: string, message: Uint8Array, signature: string): boolean {
  try {
    return sodium.crypto_sign_verify_detached(sodium.from_hex(signature), message, sodium.from_hex(key));
  } catch {
    return false;
  }
}

/** The key of an RFC 8032 seed. */
export function keyFromSeed(seed: Uint8Array): Key {
  const { publicKey, privateKey } = sodium.crypto_sign_seed_keypair(seed);
  return {
    public: sodium.to_hex(publicKey),
    sign: async (message) => sodium.crypto_sign_detached(message, privateKey),
  };
}

/** The key in the text of a .key file that `contract keygen` made. */
export function parseKey(text: string): Key {
  let content: { version?: unknown; public_key?: unknown; secret_key?: unknown } | null = null;
  try {
    content = JSON.parse(text.trim());
  } catch {
    // The parser's message may quote the key, so it is not passed on.
  }
  const seed = String(content?.secret_key);
  if (content?.version !== 1 || !/^[0-9a-f]{64}$/i.test(seed)) {
    throw new KeyUnusable("it holds no private key of version 1; give a .key file that `contract keygen` made");
  }
  const key = keyFromSeed(sodium.from_hex(seed));
  if (key.public !== String(content.public_key).toLowerCase()) {
    throw new KeyUnusable("its two keys do not belong together, so it is damaged; restore it from a backup");
  }
  return key;
}

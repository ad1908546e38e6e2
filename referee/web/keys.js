// Keys. A private one cannot be read back, by this page or any other; the browser keeps it and signs with it.

/** @typedef {{public: string, secret: CryptoKey}} Key */
/**
 * What this browser holds for one table or game.
 * @typedef {object} Keyring
 * @property {Key[]} person
 * @property {Key} [agent]
 * @property {Key} [engine]
 * @property {string} [invitation] the seed in the link for a guest
 * @property {number} [opened] when its board was last opened
 */

const ED25519 = { name: "Ed25519" };
/** What comes before a seed in PKCS #8. */
const SEED_PREFIX = "302e020100300506032b657004220420";

/**
 * @param {ArrayBuffer | Uint8Array} bytes
 * @returns {string}
 */
function hex(bytes) {
  return [...new Uint8Array(bytes)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @returns {SubtleCrypto} */
function subtle() {
  if (!isSecureContext)
    throw new Error("A browser signs only on https or localhost. Open this page at such an address.");
  return crypto.subtle;
}

/** @returns {string} 32 random bytes */
export function randomSeed() {
  return hex(crypto.getRandomValues(new Uint8Array(32)));
}

/** @returns {Promise<Key>} */
export async function newKey() {
  const pair = /** @type {CryptoKeyPair} */ (await subtle().generateKey(ED25519, false, ["sign"]));
  return { public: hex(await subtle().exportKey("raw", pair.publicKey)), secret: pair.privateKey };
}

/**
 * @param {string} seed
 * @returns {Promise<Key>}
 */
export async function keyOfSeed(seed) {
  if (!/^[0-9a-f]{64}$/i.test(seed)) throw new Error("That is not a key. Use the whole link, or a .key file.");
  const bytes = Uint8Array.from((SEED_PREFIX + seed).match(/../g) ?? [], (pair) => parseInt(pair, 16));
  const open = (/** @type {boolean} */ readable) => subtle().importKey("pkcs8", bytes, ED25519, readable, ["sign"]);
  const { x = "" } = await subtle().exportKey("jwk", await open(true));
  const point = Uint8Array.from(atob(x.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
  return { public: hex(point), secret: await open(false) };
}

/**
 * @param {unknown} value JSON whose numbers are integers
 * @returns {string} its canonical form, by RFC 8785
 */
export function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const members = Object.entries(value).sort(([one], [other]) => (one < other ? -1 : 1));
  return `{${members.map(([name, member]) => `${JSON.stringify(name)}:${canonical(member)}`).join()}}`;
}

/**
 * @param {string} commit in its canonical form
 * @param {Key[]} keys
 * @param {string} domain what the signatures mean: consent, unless this says otherwise
 * @returns {Promise<string>} its envelope
 */
export async function envelope(commit, keys, domain = "countersign/v1") {
  const signed = new TextEncoder().encode(`${domain}\n${commit}`);
  const signatures = keys.map(async (key) => [key.public, hex(await subtle().sign(ED25519, key.secret, signed))]);
  return `{"commit":${commit},"signatures":${JSON.stringify(Object.fromEntries(await Promise.all(signatures)))}}`;
}

/**
 * @param {(store: IDBObjectStore) => IDBRequest} ask
 * @returns {Promise<any>} its result, once that is stored
 */
function stored(ask) {
  return new Promise((resolve, reject) => {
    const opening = indexedDB.open("countersign", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("keyrings");
    opening.onerror = () =>
      reject(new Error("This browser does not let the page keep its keys. Allow it to store data."));
    opening.onsuccess = () => {
      const transaction = opening.result.transaction("keyrings", "readwrite", { durability: "strict" });
      const asked = ask(transaction.objectStore("keyrings"));
      transaction.oncomplete = () => resolve(asked.result);
      transaction.onabort = () => reject(transaction.error);
    };
  });
}

/**
 * @param {string} place
 * @returns {Promise<Keyring>}
 */
export async function loadKeyring(place) {
  return (await stored((store) => store.get(place))) ?? { person: [] };
}

/**
 * @param {string} place
 * @param {Keyring} keyring
 * @returns {Promise<void>}
 */
export async function saveKeyring(place, keyring) {
  await stored((store) => store.put(keyring, place));
}

/** @returns {Promise<string[]>} the places for which this browser has keys */
export function knownPlaces() {
  return stored((store) => store.getAllKeys());
}

// The panel in which a person loads their keys, sees them and removes them.

import { explain } from "./api.js";
import { fill, html } from "./dom.js";
import { keyOfSeed, loadKeyring, newKey, saveKeyring } from "./keys.js";

/** @typedef {import("./keys.js").Key} Key */

/** No more of a file is read, in case it is some large one. */
const KEY_FILE_BYTES = 16384;

/**
 * @param {File} file
 * @returns {Promise<Key | undefined>} nothing for a public key, which is often chosen along with its private half
 */
async function keyOfFile(file) {
  const bytes = new Uint8Array(await file.slice(0, KEY_FILE_BYTES).arrayBuffer());
  const encoding = bytes[0] === 0xff ? "utf-16le" : bytes[0] === 0xfe ? "utf-16be" : "utf-8";
  const text = new TextDecoder(encoding).decode(bytes).trim();
  const seed = /"secret_key"\s*:\s*"([0-9a-f]{64})"/i.exec(text)?.[1];
  if (seed) return keyOfSeed(seed);
  if (/^([0-9a-f]{64}$|ssh-)/i.test(text)) return undefined;
  const advice = text.startsWith("-----BEGIN") ? "An SSH key signs with `contract sign`." : "Choose a .key file.";
  throw new Error(`${file.name} holds no key that this page can use. ${advice}`);
}

/** A person's keys. They stay in this browser. */
export class KeyPanel {
  /** @type {Key[]} */
  keys = [];
  element = html("div", { class: "keys" });
  #list = html("ul");
  #problem = html("p", { role: "alert", class: "problem" });
  #place;
  #changed;
  /** @type {(key: string) => string} */
  #nameOf = () => "";

  /**
   * @param {string} place the name under which they are kept
   * @param {() => unknown} changed
   */
  constructor(place, changed) {
    this.#place = place;
    this.#changed = changed;
    const chooser = /** @type {HTMLInputElement} */ (html("input", { type: "file", multiple: "", id: "files" }));
    chooser.addEventListener("change", () => {
      const files = [...(chooser.files ?? [])];
      chooser.value = "";
      this.#attempt(() => this.#add(files));
    });
    const maker = html("button", {}, "Make a new key");
    maker.addEventListener("click", () => this.#attempt(async () => this.#update([await newKey()], "")));
    const label = html("label", { class: "field" }, "Load .key files. They stay in this browser.", chooser);
    fill(this.element, [this.#list, label, html("div", { class: "controls" }, maker), this.#problem]);
  }

  async load() {
    this.keys = (await loadKeyring(this.#place)).person;
    this.#draw();
  }

  /** @param {(key: string) => string} nameOf says what each key is to the contract */
  name(nameOf) {
    const before = this.keys.map((key) => this.#nameOf(key.public)).join();
    this.#nameOf = nameOf;
    if (this.keys.map((key) => nameOf(key.public)).join() !== before) this.#draw();
  }

  /** @param {() => Promise<void>} work */
  #attempt(work) {
    this.#problem.textContent = "";
    work().catch((error) => (this.#problem.textContent = explain(error)));
  }

  /** @param {File[]} files */
  async #add(files) {
    const read = await Promise.allSettled(files.map(keyOfFile));
    const keys = read.flatMap((one) => (one.status === "fulfilled" && one.value ? [one.value] : []));
    await this.#update(keys, "");
    const problems = read.flatMap((one) => (one.status === "rejected" ? [explain(one.reason)] : []));
    if (problems.length > 0) throw new Error(problems.join(" "));
    if (files.length > 0 && keys.length === 0)
      throw new Error(`${files[0]?.name} is a public key. Choose the .key file.`);
  }

  /**
   * Another tab may have changed the stored keys, so they are read again first.
   * @param {Key[]} added
   * @param {string} removed
   */
  async #update(added, removed) {
    const keyring = await loadKeyring(this.#place);
    const byPublic = new Map([...keyring.person, ...added].map((key) => [key.public, key]));
    byPublic.delete(removed);
    await saveKeyring(this.#place, { ...keyring, person: [...byPublic.values()] });
    await this.load();
    await this.#changed();
  }

  #draw() {
    const item = (/** @type {Key} */ key) => {
      const remover = html(
        "button",
        { class: "place", "aria-label": `Remove the key ${key.public.slice(0, 8)}` },
        "Remove",
      );
      remover.addEventListener("click", () => {
        const isSure = confirm("Remove this key from this browser? One that was made here cannot be got back.");
        if (isSure) this.#attempt(() => this.#update([], key.public));
      });
      return html("li", {}, html("b", {}, this.#nameOf(key.public)), " ", remover, html("code", {}, key.public));
    };
    fill(this.#list, this.keys.map(item));
  }
}

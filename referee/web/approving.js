// The proposals on a contract's page, with the buttons that sign and decline them.

import { explain, request } from "./api.js";
import { byId, html, reconcile } from "./dom.js";
import { canonical, envelope } from "./keys.js";
import { proposalCard } from "./proposals.js";
import { changesWhoDecides } from "./values.js";

/** @typedef {import("./keys.js").Key} Key */
/** @typedef {import("./proposals.js").OpenProposal} OpenProposal */

/** After the list has shifted, Sign does nothing for so long. A second tap must not sign whatever has moved under it. */
const SETTLE_MILLISECONDS = 700;
/** A referee names at most so many of the members whose signatures would help. */
const MOST_WANTED = 128;

export class Approvals {
  #log;
  #contract;
  #settled = 0;

  /**
   * @param {string} log
   * @param {string} contract
   */
  constructor(log, contract) {
    this.#log = log;
    this.#contract = contract;
  }

  /**
   * @param {OpenProposal[]} proposals
   * @param {Key[]} keys those of this browser
   * @param {(key: string) => boolean} isMember
   * @returns {number} how many wait for those keys
   */
  draw(proposals, keys, isMember) {
    const items = proposals
      .filter(({ commit }) => commit.log === this.#log && commit.contract === this.#contract)
      .map((proposal) => {
        const isAmong = (/** @type {{key: string}[]} */ members, /** @type {Key} */ own) =>
          members.some(({ key }) => key === own.public);
        const undecided = keys.filter((key) => isMember(key.public) && !isAmong(proposal.declined, key));
        const mayBeWanted = (/** @type {Key} */ key) =>
          proposal.wanted.length >= MOST_WANTED && undecided.includes(key) && !isAmong(proposal.signers, key);
        const wanted = keys.filter((key) => isAmong(proposal.wanted, key) || mayBeWanted(key));
        const version = JSON.stringify([proposal, wanted, undecided]);
        const make = () => proposalCard(proposal, this.#controls(proposal, wanted, undecided));
        return { key: proposal.id, version, make, isMine: wanted.length > 0 };
      });
    const mine = items.filter(({ isMine }) => isMine);
    if (reconcile(byId("mine"), mine)) this.#settle();
    reconcile(
      byId("others"),
      items.filter(({ isMine }) => !isMine),
    );
    return mine.length;
  }

  #settle() {
    const enable = (/** @type {boolean} */ on) => {
      for (const button of byId("mine").querySelectorAll("button")) button.disabled = !on;
    };
    enable(false);
    clearTimeout(this.#settled);
    this.#settled = setTimeout(() => enable(true), SETTLE_MILLISECONDS);
  }

  /**
   * @param {OpenProposal} proposal
   * @param {Key[]} signing
   * @param {Key[]} declining
   * @returns {HTMLElement}
   */
  #controls({ id, commit }, signing, declining) {
    const outcome = html("p", { role: "status" });
    const buttons = /** @type {HTMLFieldSetElement} */ (html("fieldset", { class: "controls" }));
    const addButton = (
      /** @type {string} */ label,
      /** @type {string} */ kind,
      /** @type {() => Promise<void>} */ act,
    ) => {
      const button = html("button", { class: kind }, label);
      button.addEventListener("click", async () => {
        buttons.disabled = true;
        outcome.textContent = "Sending…";
        try {
          await act();
          outcome.textContent = "Sent.";
        } catch (error) {
          outcome.textContent = explain(error);
        }
        buttons.disabled = false;
      });
      buttons.append(button);
    };
    // What is signed is made here from the very commit that is shown.
    const text = canonical(commit);
    const needsReview = changesWhoDecides(commit.actions);
    if (signing.length > 0 && !needsReview)
      addButton("Sign", "primary", async () => this.#send("commits", await envelope(text, signing)));
    if (declining.length > 0) {
      addButton("Decline", "", async () => {
        for (const key of declining)
          await this.#send("declines", await envelope(text, [key], "countersign/decline/v1"));
      });
    }
    const review = [
      "It changes who decides, perhaps for good. To have that analysed before you sign, run ",
      html("code", {}, `contract sign ${id.slice(0, 16)}`),
    ];
    return html("div", {}, needsReview && html("p", { class: "wary" }, ...review), buttons, outcome);
  }

  /**
   * @param {"commits" | "declines"} route
   * @param {string} body
   */
  async #send(route, body) {
    const reply = await request(`v1/logs/${this.#log}/${route}`, { method: "POST", body });
    // A signature that is not enough by itself is kept all the same.
    if (!reply.ok && reply.body.code !== "rule_refused") throw new Error(reply.body.detail);
  }
}

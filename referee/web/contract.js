// The page of one contract: what waits for a signature, what the contract holds, and its history.

import { downloadWithToken, explain, pause, request, succeeded, takeTokenFromLink, untilDone } from "./api.js";
import { Approvals } from "./approving.js";
import { byId, fill, html, reconcile } from "./dom.js";
import { KeyPanel } from "./keyring.js";
import { Members } from "./members.js";
import { ProposalFeed } from "./proposals.js";
import { Search } from "./search.js";
import { memberItems, ruleItems, valueItems } from "./terms.js";
import { counted, memberName, visible } from "./values.js";

/** @typedef {{size: number, game?: object, contracts: Record<string, {head: string | null, founder: string, name: string | null}>}} LogStatus */
/** @typedef {{head: string | null, state: Record<string, unknown>, rules: import("./terms.js").RuleView[]}} ContractView */

const RETRY_MILLISECONDS = 2000;
/** However busy the contract is, all but its proposals is fetched again no sooner than this. */
const REFRESH_MILLISECONDS = 300;
/** A search starts once nothing has been typed for so long. */
const TYPING_MILLISECONDS = 250;
/** A list shows so many rows at first, and so many more each time that it is asked to. */
const ROWS = 50;

/** @param {unknown} error */
function warn(error) {
  byId("alert").textContent = explain(error);
}

class ContractPage {
  /** @type {ContractView | undefined} */
  #view;
  /** @type {import("./terms.js").Budget[]} */
  #budgets = [];
  /** @type {Search | undefined} */
  #search;
  #size = 0;
  /** How many rows each of the long lists shows. */
  #rows = { values: ROWS, members: ROWS, changes: ROWS };
  /** Wakes the loop that fetches all but the proposals. */
  #wake = () => {};
  #isStale = true;
  #filters = /** @type {HTMLFormElement} */ (byId("filters"));

  /**
   * @param {string} log
   * @param {string} name
   * @param {string} founder
   * @param {string} title
   * @param {boolean} isGame
   */
  constructor(log, name, founder, title, isGame) {
    this.name = name;
    this.title = title;
    this.founder = founder;
    this.logPath = `v1/logs/${log}`;
    this.contractPath = `${this.logPath}/contracts/${encodeURIComponent(name)}`;
    this.feed = new ProposalFeed(this.contractPath);
    this.members = new Members(this.logPath, name, founder);
    this.approvals = new Approvals(log, name);
    // A game's keys are made for it alone. A person's key for an agreement also serves the log that takes its place.
    this.keyPanel = new KeyPanel(isGame ? log : "agreements", () => this.#draw());
  }

  async open() {
    byId("keys").append(this.keyPanel.element);
    await this.keyPanel.load().catch(warn);
    let typing = 0;
    this.#filters.addEventListener("submit", (event) => event.preventDefault());
    this.#filters.addEventListener("input", () => {
      clearTimeout(typing);
      typing = setTimeout(() => this.#searchAnew(), TYPING_MILLISECONDS);
    });
    byId("older").addEventListener("click", () => this.#findOlder());
    byId("value-filter").addEventListener("input", () => this.#drawTerms());
    for (const list of /** @type {const} */ (["values", "members", "changes"])) {
      byId(`more-${list}`).addEventListener("click", () => {
        this.#rows[list] *= 4;
        this.#drawTerms();
      });
    }
    this.#repeat(() => this.#followProposals());
    this.#repeat(() => this.#refresh());
  }

  /** @param {() => Promise<void>} step */
  async #repeat(step) {
    for (let hasFailed = false; ;) {
      try {
        await step();
        if (hasFailed) warn("");
        hasFailed = false;
      } catch (error) {
        warn(`${explain(error)} What is shown may be out of date.`);
        hasFailed = this.#isStale = true;
        await pause(RETRY_MILLISECONDS);
      }
    }
  }

  async #followProposals() {
    const asked = Date.now();
    const hasNews = await this.feed.next();
    if (hasNews) this.#drawProposals();
    // Budgets come free with time alone, so the end of a long wait is a reason to look again too.
    if (hasNews || Date.now() - asked > RETRY_MILLISECONDS) {
      this.#isStale = true;
      this.#wake();
    }
  }

  async #refresh() {
    if (!this.#isStale) await new Promise((resolve) => (this.#wake = () => resolve(undefined)));
    this.#isStale = false;
    /** @type {LogStatus} */
    const { size, contracts } = succeeded(await request(this.logPath));
    if (contracts[this.name]?.head !== this.#view?.head) {
      this.#view = succeeded(await request(`${this.contractPath}?proposals=0`));
    }
    this.#budgets = succeeded(await request(`${this.contractPath}/budgets`)).budgets;
    byId("size").textContent = counted(size, "entry", "entries");
    this.#draw();
    await this.members.readUpTo(size);
    this.#size = size;
    if (this.#search) await this.#search.findNewer(size);
    else this.#searchAnew();
    this.#draw();
    await pause(REFRESH_MILLISECONDS);
  }

  #searchAnew() {
    const conditions = new URLSearchParams({ contract: this.name });
    for (const [name, given] of new FormData(this.#filters)) {
      const text = String(given);
      const isDay = text !== "" && (name === "since" || name === "until");
      // A day is one of this browser's time zone, and the last one counts whole.
      const time = new Date(`${text}T${name === "until" ? "24" : "00"}:00`).getTime();
      conditions.set(name, isDay ? String(Math.max(0, time || 0)) : text);
    }
    this.#search = new Search(this.logPath, conditions, this.#size);
    this.#findOlder();
  }

  async #findOlder() {
    const search = this.#search;
    const older = /** @type {HTMLButtonElement} */ (byId("older"));
    const isCurrent = () => search === this.#search;
    older.disabled = true;
    byId("history").ariaBusy = "true";
    this.#drawHistory();
    await search?.findOlder(() => (this.#drawHistory(), isCurrent())).catch(warn);
    if (!isCurrent()) return;
    older.disabled = false;
    byId("history").ariaBusy = "false";
    this.#drawHistory();
  }

  #draw() {
    this.#drawProposals();
    this.#drawTerms();
    this.#drawHistory();
  }

  /** @returns {[string, unknown][]} */
  #keysByPath() {
    return Object.entries(this.#view?.state ?? {}).filter(([path]) => path.endsWith(".id"));
  }

  #drawProposals() {
    if (!this.#view) return;
    const paths = new Map(this.#keysByPath().map(([path, key]) => [key, path]));
    const isMember = (/** @type {string} */ key) => (paths.size > 0 ? paths.has(key) : key === this.founder);
    const { keys } = this.keyPanel;
    const mine = this.approvals.draw([...this.feed.open.values()], keys, isMember);
    const nothing = keys.length > 0 ? "Nothing waits for your keys." : "Load your key below, to sign or decline.";
    byId("nothing").textContent = mine > 0 ? "" : nothing;
    document.title = `${mine > 0 ? `(${mine}) ` : ""}${this.title} · Countersign`;
    this.keyPanel.name((key) => (paths.has(key) ? memberName(key, paths.get(key)) : "No member's key"));
  }

  #drawTerms() {
    if (!this.#view) return;
    /** @type {<Row>(list: "values" | "members" | "changes", rows: Row[]) => Row[]} */
    const firstOf = (list, rows) => {
      const more = byId(`more-${list}`);
      more.hidden = rows.length <= this.#rows[list];
      more.textContent = `Show more of the ${rows.length.toLocaleString("en")}`;
      return rows.slice(0, this.#rows[list]);
    };
    const wanted = /** @type {HTMLInputElement} */ (byId("value-filter")).value.toLowerCase();
    const isWanted = (/** @type {[string, unknown]} */ [path, value]) =>
      !path.endsWith(".id") && (wanted === "" || `${path} ${JSON.stringify(value)}`.toLowerCase().includes(wanted));
    const own = this.keyPanel.keys.map((key) => key.public);
    reconcile(byId("rules"), ruleItems(this.#view.rules, this.#budgets));
    reconcile(byId("values"), valueItems(firstOf("values", Object.entries(this.#view.state).filter(isWanted))));
    reconcile(byId("members"), memberItems(firstOf("members", this.#keysByPath()), own));
    const { changes } = this.members;
    const changeItems = firstOf("changes", changes.toReversed()).map((change) => ({
      key: `${change.entry.index} ${change.path}`,
      version: String(changes.length),
      make: () => this.members.changeItem(change),
    }));
    reconcile(byId("changes"), changeItems);
    const signers = [["", "anyone"], ...this.members.everyone()].map(([key = "", name = ""]) => ({
      key,
      version: name,
      make: () => html("option", { value: key }, name),
    }));
    reconcile(byId("signer"), signers);
  }

  #drawHistory() {
    if (!this.#search) return;
    this.#search.draw(byId("history"), this.members, (id) => this.feed.open.has(id));
    const isSearching = byId("history").ariaBusy === "true";
    byId("found").textContent = `${isSearching ? "Searching… " : ""}${this.#search.summary()}`;
    byId("older").hidden = this.#search.start === 0;
  }
}

/**
 * @param {string} log
 * @param {LogStatus} status
 * @param {string} shown the contract
 */
function drawLinks(log, { contracts, game }, shown) {
  const names = Object.keys(contracts);
  const tab = (/** @type {string} */ contract) => {
    const href = `#${new URLSearchParams({ log, contract })}`;
    return html("a", contract === shown ? { href, "aria-current": "page" } : { href }, ...visible(contract));
  };
  fill(byId("links"), [
    ...(names.length > 1 ? names.map(tab) : []),
    game && html("a", { href: `v1/logs/${log}/view` }, "Replay"),
    html("a", { href: `v1/logs/${log}/export`, download: `${log.slice(0, 12)}.jsonl` }, "Export"),
  ]);
  byId("log").textContent = log;
}

async function openPage() {
  takeTokenFromLink();
  const link = new URLSearchParams(location.hash.slice(1));
  const log = link.get("log")?.toLowerCase() ?? "";
  if (!/^[0-9a-f]{64}$/.test(log)) throw new Error("This link names no log. Choose one on the front page.");
  const reply = await untilDone(() => request(`v1/logs/${log}`), warn);
  /** @type {LogStatus} */
  const status = succeeded(reply);
  const name = link.get("contract") ?? (status.game ? "white" : Object.keys(status.contracts)[0]) ?? "";
  const contract = Object.hasOwn(status.contracts, name) ? status.contracts[name] : undefined;
  drawLinks(log, status, name);
  if (!contract) throw new Error("This log has no contract of that name.");
  fill(byId("title"), visible(contract.name ?? name));
  byId("parts").hidden = false;
  await new ContractPage(log, name, contract.founder, contract.name ?? name, Boolean(status.game)).open();
}

for (const button of byId("jumps").querySelectorAll("button")) {
  button.addEventListener("click", () => byId(button.value).scrollIntoView());
}
window.addEventListener("hashchange", () => location.reload());
downloadWithToken(warn);
openPage().catch(warn);

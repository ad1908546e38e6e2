// The front page: beginning a game, and the referee's logs.

import { createLog, downloadWithToken, explain, request, succeeded, takeTokenFromLink } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { keyOfSeed, knownPlaces, newKey, randomSeed, saveKeyring } from "./keys.js";
import { Seat } from "./seat.js";

/**
 * @typedef {object} Summary
 * @property {string} log
 * @property {number} size
 * @property {number} created
 * @property {Record<string, {name: string | null}>} contracts
 * @property {{ply: number, turn: string, result: string, reason: string | null}} [game]
 */

const PAGE = 60;
/** The number below which the next page of logs lies. @type {number | null} */
let before = Number.MAX_SAFE_INTEGER;

/** @param {unknown} error */
function warn(error) {
  byId("alert").textContent = explain(error);
}

/**
 * Opens a table, seats whoever this browser holds the key of, and goes there.
 * @param {FormData} form
 */
async function begin(form) {
  const [opponent, side, name] = ["opponent", "side", "name"].map((field) => String(form.get(field)));
  const [person, engine, invitation] = [await newKey(), await newKey(), randomSeed()];
  const agent = opponent === "agent" || opponent === "team" ? await newKey() : undefined;
  const guest = agent ?? (opponent === "engine" ? engine : await keyOfSeed(invitation));
  const contracts = { host: { founder: person.public }, guest: { founder: guest.public } };
  const table = await createLog(JSON.stringify({ nonce: "table", contracts }));
  await saveKeyring(table, {
    person: [person],
    agent,
    engine,
    invitation: opponent === "friend" ? invitation : undefined,
  });
  localStorage.setItem("name", name ?? "");
  const host = new Seat({ table }, [person]);
  const answers = [await host.call("sit", { kind: "person", name, team: opponent === "team" })];
  if (opponent !== "friend")
    answers.push(await new Seat({ table }, [guest]).call("sit", { kind: agent ? "agent" : "engine" }));
  if (side !== "later") answers.push(await host.call("choose_side", { side, engine: engine.public }));
  const failure = answers.find((answer) => !answer.ok);
  if (failure) throw new Error(failure.message);
  location.href = `board#table=${table}`;
}

/**
 * @param {Summary} summary
 * @returns {HTMLElement} its contracts' rules, which are fetched when it is opened
 */
function rulesOf({ log, contracts }) {
  const details = html("details", {}, html("summary", {}, "Rules"));
  const describe = async (/** @type {string} */ name) => {
    /** @type {{name: string, english: string}[]} */
    const rules = succeeded(await request(`v1/logs/${log}/contracts/${encodeURIComponent(name)}`)).rules;
    const items = rules.map((rule) => html("li", {}, html("b", {}, rule.name), ` ${rule.english}`));
    details.append(html("h4", {}, name), items.length > 0 ? html("ul", {}, ...items) : html("p", {}, "No rules."));
  };
  const load = async () => {
    for (const name of Object.keys(contracts)) await describe(name);
  };
  details.addEventListener("toggle", () => load().catch(warn), { once: true });
  return details;
}

/**
 * @param {Summary} summary
 * @param {boolean} isTable
 * @returns {HTMLElement}
 */
function item(summary, isTable) {
  const { log, size, created, contracts, game } = summary;
  const names = (game ? ["white", "black"] : Object.keys(contracts)).map((name) => contracts[name]?.name ?? name);
  const ending = game?.reason && `${game.result.replaceAll("1/2", "½")}, ${game.reason.replaceAll("_", " ")}`;
  const state = ending ?? (game ? `move ${Math.ceil(game.ply / 2)}, ${game.turn} to play` : `${size} entries`);
  const when = new Date(created).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  if (isTable)
    return html("li", { class: "panel" }, html("a", { href: `board#table=${log}` }, `Your table of ${when}`));
  return html(
    "li",
    { class: "panel" },
    html("b", {}, names.join(game ? " v " : ", ")),
    html("p", { class: "quiet" }, `${state} · ${when}`),
    html(
      "p",
      { class: "links" },
      game && html("a", { href: `v1/logs/${log}/view` }, ending ? "Replay" : "Watch"),
      html("a", { href: `contract#log=${log}` }, game ? "Contracts" : "Open"),
      html("a", { href: `v1/logs/${log}/export`, download: `${log.slice(0, 12)}.jsonl` }, "Export"),
      game && !ending && html("a", { href: `board#log=${log}` }, "Sign with your keys"),
    ),
    rulesOf(summary),
  );
}

async function loadMore() {
  /** @type {{logs: Summary[], next: number | null}} */
  const { logs, next } = succeeded(await request(`v1/logs?before=${before}&limit=${PAGE}`));
  const mine = await knownPlaces().catch(() => /** @type {string[]} */ ([]));
  for (const summary of logs) {
    const { game, contracts, log } = summary;
    const isTable = !game && Object.keys(contracts).sort().join() === "guest,host";
    const list = byId(isTable ? "tables" : !game ? "contracts" : game.reason ? "finished" : "live");
    if (!isTable || mine.includes(log)) list.append(item(summary, isTable));
  }
  before = next;
  byId("more").hidden = next === null;
  fill(byId("none"), [logs.length === 0 && "No game has been played here yet."]);
}

takeTokenFromLink();
downloadWithToken(warn);
const newGame = /** @type {HTMLFormElement} */ (byId("new"));
newGame.addEventListener("submit", (event) => {
  event.preventDefault();
  begin(new FormData(newGame)).catch(warn);
});
/** @type {HTMLInputElement} */ (byId("name")).value = localStorage.getItem("name") ?? "";
byId("more").addEventListener("click", () => loadMore().catch(warn));
loadMore().catch(warn);

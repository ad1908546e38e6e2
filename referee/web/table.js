// The board page: a person's seat, and those of the agent and the engine where this browser holds their keys.

import { downloadWithToken, explain, pause, takeTokenFromLink } from "./api.js";
import { byId, fill, html } from "./dom.js";
import { keyOfSeed, loadKeyring, newKey, saveKeyring } from "./keys.js";
import { MoveBoard } from "./moving.js";
import { moveList, nameOf, proposalList, situation, trace } from "./report.js";
import { Seat } from "./seat.js";
import { offerTools } from "./webmcp.js";

/** @typedef {import("./seat.js").Answer} Answer */

const RETRY_MILLISECONDS = 2000;
const MOST_EVENTS = 200;

takeTokenFromLink();
const link = new URLSearchParams(location.hash.slice(1));
const id = link.get("table") ?? link.get("log") ?? "";
const place = link.has("table") ? { table: id } : { log: id };
const person = new Seat(place, []);
const board = new MoveBoard((move) => act("move_piece", { ...move, sessionId: shown?.sessionId }));
/** @type {import("./keys.js").Keyring} */
let keyring = { person: [] };
/** @type {Answer | undefined} */
let shown;
/** @type {import("./report.js").Event[]} */
let events = [];

/** @param {string} text */
function warn(text) {
  byId("alert").textContent = text;
}

/**
 * @param {Answer} answer
 * @returns {boolean} whether it was overtaken on its way by the one that is shown
 */
function isStale({ revision }) {
  const sizes = (/** @type {string} */ text) => text.split(".").map(Number);
  const [[table = 0, game = 0], [shownTable = 0, shownGame = 0]] = [sizes(revision), sizes(shown?.revision ?? "0")];
  return table < shownTable || (table === shownTable && game < shownGame);
}

/**
 * Draws everything from one answer, so that no part can lag behind another.
 * @param {Answer} answer
 */
function show(answer) {
  if (isStale(answer)) return;
  if (answer.sessionId !== shown?.sessionId) events = [];
  if (answer.yourSide !== shown?.yourSide) board.flipped = answer.yourSide === "black";
  shown = answer;
  const { table, log, yourSide, isGameOver, drawOffers, takebackOffers, history } = answer;
  const [seated, playing] = [Boolean(table?.host?.you || table?.guest?.you), Boolean(yourSide) && !isGameOver];
  board.show(answer);
  for (const [where, side] of /** @type {const} */ ([
    [board.flipped, "white"],
    [!board.flipped, "black"],
  ])) {
    fill(byId(where ? "top" : "bottom"), [
      html("i", { class: side }),
      nameOf(answer, side),
      side === yourSide && (answer.teamGame ? " (your team)" : " (you)"),
    ]);
  }
  const last = history.at(-1);
  byId("turn").textContent = situation(answer);
  byId("spoken").textContent = `${last ? `${nameOf(answer, last.side)} played ${last.san}. ` : ""}${situation(answer)}`;
  fill(byId("moves"), moveList(answer));
  fill(byId("trace"), trace(answer, events));
  fill(byId("proposals"), proposalList(answer));
  const offered = drawOffers.some((side) => side !== yourSide);
  const draw = offered ? "Accept draw" : answer.canClaimDraw && answer.turn === yourSide ? "Claim draw" : "Offer draw";
  byId("draw").textContent = draw;
  const visible = {
    choose: seated && !table?.sideChosen,
    invite: Boolean(keyring.invitation) && !table?.guest,
    team: answer.teamGame && Boolean(yourSide),
    keys: !table,
    watching: Boolean(table) && !seated,
    resign: playing,
    draw: playing,
    takeback: playing && takebackOffers.some((side) => side !== yourSide),
    reset: seated && Boolean(log),
    swap: seated && Boolean(log),
    links: Boolean(log),
  };
  for (const [name, on] of Object.entries(visible)) byId(name).hidden = !on;
  for (const route of ["pgn", "export", "view"]) byId(route).setAttribute("href", `v1/logs/${log}/${route}`);
}

/**
 * Does something for the person, and says why if it is not done.
 * @param {string} name
 * @param {object} input
 */
async function act(name, input) {
  try {
    const answer = await person.call(name, input);
    const proposed = answer.rules.length > 0 && answer.proposals.some(({ signedByYou }) => signedByYou);
    warn(answer.ok || proposed ? "" : answer.message);
    show(answer);
  } catch (error) {
    warn(explain(error));
  }
}

/** @param {string | undefined} side */
function begin(side) {
  const underWay = shown && shown.history.length > 0 && !shown.isGameOver;
  if (underWay && !confirm("Leave this game unfinished, and begin another? Its log stays.")) return;
  act("choose_side", { side, engine: keyring.engine?.public });
}

/** Takes the chair that the link invites to, unless this browser has one. */
async function accept(/** @type {string} */ invitation) {
  if (keyring.person.length === 0) {
    keyring = { person: [await newKey()], engine: await newKey() };
    await saveKeyring(id, keyring);
  }
  const guest = new Seat(place, [...keyring.person, await keyOfSeed(invitation)]);
  const answer = await guest.call("sit", { kind: "person", name: localStorage.getItem("name") ?? "" });
  if (!answer.ok) warn(answer.message);
  history.replaceState(null, "", `#table=${id}`);
}

/** Adds key files, as `contract keygen` writes them. */
async function addKeys(/** @type {File[]} */ files) {
  for (const file of files) {
    const key = await keyOfSeed(/"secret_key"\s*:\s*"(\w+)"/.exec(await file.slice(0, 16384).text())?.[1] ?? "");
    if (keyring.person.every((known) => known.public !== key.public)) keyring.person.push(key);
  }
  await saveKeyring(id, keyring);
  await act("get_board", {});
  if (!shown?.yourSide) warn("Neither side of this game has any of those keys.");
}

/** Moves for the engine if it has something to do. Of several tabs, one at a time. */
async function moveEngine(/** @type {Answer} */ { owners, isGameOver, log }) {
  const key = keyring.engine;
  if (!key || !log || isGameOver || ![owners.white?.kind, owners.black?.kind].includes("engine")) return;
  await navigator.locks.request(`engine ${id}`, () => new Seat(place, [key]).call("engine_move"));
}

async function armAgent(/** @type {Answer} */ opening) {
  const agent = keyring.agent;
  const called = async (/** @type {string} */ tool, /** @type {Answer} */ { history, statusCode }) => {
    const answer = await person.call("get_board");
    if (answer.sessionId !== shown?.sessionId) show(answer);
    if (statusCode !== "WAIT_TIMEOUT")
      events.push({ after: history.length, text: `The agent called ${tool}: ${statusCode}` });
    events = events.slice(-MOST_EVENTS);
    show(shown && isStale(answer) ? shown : answer);
  };
  const tools = agent ? await offerTools(new Seat(place, [agent]), opening, called) : 0;
  const lacking = "This browser has no WebMCP, so no agent can play through this page. You can still move.";
  byId("armed").textContent = tools > 0 ? `WebMCP is armed, with ${tools} tools.` : lacking;
  byId("agent").hidden = !agent;
  byId("unarmed").hidden = tools > 0;
}

async function open() {
  if (!/^[0-9a-f]{64}$/.test(id)) throw new Error("This link names no game. Begin one on the front page.");
  keyring = await loadKeyring(id);
  const invitation = link.get("invite");
  if (invitation) await accept(invitation);
  person.keys = keyring.person;
  /** @type {HTMLInputElement} */ (byId("link")).value = `${location.href}&invite=${keyring.invitation}`;
  const opening = await person.call("get_board");
  await armAgent(opening);
  show(opening);
  for (let failed = false; ;) {
    try {
      if (shown) await moveEngine(shown);
      const held = person.keys.length;
      const answer = await person.call("watch", { revision: failed ? "" : shown?.revision });
      // Drawing the same again would cost a button its focus, and an answer for fewer keys is from another point of view.
      if (answer.revision !== shown?.revision && held === person.keys.length) show(answer);
      if (failed) warn("");
      failed = false;
    } catch (error) {
      warn(explain(error));
      failed = true;
      await pause(RETRY_MILLISECONDS);
    }
  }
}

/** @type {Record<string, () => unknown>} */
const BUTTONS = {
  white: () => begin("white"),
  black: () => begin("black"),
  reset: () => begin(undefined),
  swap: () => begin(shown?.yourSide === "white" ? "black" : "white"),
  resign: () => confirm("Resign this game?") && act("move_piece", { move: "RESIGN" }),
  draw: () => act("move_piece", { move: byId("draw").textContent?.replace(" ", "_") }),
  takeback: () => act("move_piece", { move: "ACCEPT_TAKEBACK" }),
  copy: () => navigator.clipboard.writeText(/** @type {HTMLInputElement} */ (byId("link")).value),
  flip: () => {
    board.flipped = !board.flipped;
    if (shown) show(shown);
  },
};

for (const [name, press] of Object.entries(BUTTONS)) byId(name).addEventListener("click", press);
byId("proposals").addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.dataset.sign) act("sign_proposal", { id: target.dataset.sign });
});
const chooser = /** @type {HTMLInputElement} */ (byId("files"));
chooser.addEventListener("change", () => addKeys([...(chooser.files ?? [])]).catch((error) => warn(explain(error))));
window.addEventListener("hashchange", () => location.reload());
downloadWithToken((error) => warn(explain(error)));
byId("board").append(board.element);
open().catch((error) => warn(explain(error)));

// The board page: a person's seat, and those of the agent and the engine where this browser holds their keys.

import { downloadWithToken, explain, takeTokenFromLink, untilDone } from "./api.js";
import { acceptInvitation } from "./arrival.js";
import { Clock } from "./clock.js";
import { Credits } from "./credits.js";
import { byId, fill, html } from "./dom.js";
import { KeyPanel } from "./keyring.js";
import { loadKeyring, saveKeyring } from "./keys.js";
import { MoveBoard } from "./moving.js";
import { moveList, nameOf, proposalList, situation, trace } from "./report.js";
import { Seat } from "./seat.js";
import { offerTools } from "./webmcp.js";

/** @typedef {import("./seat.js").Answer} Answer */

const MOST_EVENTS = 200;

takeTokenFromLink();
const link = new URLSearchParams(location.hash.slice(1));
const id = link.get("table") ?? link.get("log") ?? "";
const place = link.has("table") ? { table: id } : { log: id };
const person = new Seat(place, []);
const board = new MoveBoard((move) => act(move.san, "move_piece", { ...move, sessionId: shown?.sessionId }));
const clock = new Clock();
const credits = new Credits();
const keyPanel = new KeyPanel(id, useKeys);
/** @type {import("./keys.js").Keyring} */
let keyring = { person: [] };
/** @type {Answer | undefined} */
let shown;
/** @type {import("./report.js").Event[]} */
let events = [];
/** What is on its way to the referee, in words. Only one thing is at a time. */
let sending = "";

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
  const isNews = answer.revision !== shown?.revision;
  shown = answer;
  if (isNews) fetchDetails(answer).catch((error) => warn(explain(error)));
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
      side === answer.turn && clock.element,
    ]);
  }
  const last = history.at(-1);
  byId("turn").textContent = sending ? `Sending ${sending}…` : situation(answer);
  byId("spoken").textContent = `${last ? `${nameOf(answer, last.side)} played ${last.san}. ` : ""}${situation(answer)}`;
  fill(byId("moves"), moveList(answer));
  fill(byId("trace"), trace(answer, events, credits.alone));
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
 * Fetches what an answer does not say: the time left, who signed a team's moves, and how the game before this one ended.
 * @param {Answer} answer
 */
async function fetchDetails(answer) {
  const { log, table, teamGame } = answer;
  await clock.follow(answer);
  if (!log || !table) return;
  if (teamGame) {
    await credits.follow(log);
    if (shown) fill(byId("trace"), trace(shown, events, credits.alone));
  }
  /** @type {string[]} */
  const seen = JSON.parse(localStorage.getItem(`games ${id}`) ?? "[]");
  const previous = seen.findLast((other) => other !== log);
  localStorage.setItem(`games ${id}`, JSON.stringify(previous ? [previous, log] : [log]));
  if (previous && byId("previous").dataset.log !== previous) await showPrevious(previous);
}

/** @param {string} log the game that was at this table before the present one */
async function showPrevious(log) {
  const answer = await new Seat({ log }, []).call("get_board");
  const replay = html("a", { href: `v1/logs/${log}/view` }, "See it again");
  const ending = answer.isGameOver ? `The last one: ${situation(answer)}.` : "The last one was left unfinished.";
  fill(byId("previous"), [`A new game has begun. ${ending} `, replay]);
  byId("previous").dataset.log = log;
  byId("previous").hidden = false;
}

/**
 * Does something for the person, and says why if it is not done.
 * @param {string} what it is, in a word or two
 * @param {string} name
 * @param {object} input
 * @returns {Promise<boolean>} whether it was done
 */
async function act(what, name, input) {
  if (sending) return false;
  const setSending = (/** @type {string} */ words, /** @type {Answer | undefined} */ answer) => {
    sending = words;
    for (const name of ["takeback", "draw", "resign", "reset", "swap"])
      byId(name).ariaDisabled = String(Boolean(words));
    if (answer) show(shown && isStale(answer) ? shown : answer);
    board.busy = Boolean(words);
  };
  warn("");
  setSending(what, shown);
  try {
    const answer = await person.call(name, input);
    const proposed = answer.rules.length > 0 && answer.proposals.some(({ signedByYou }) => signedByYou);
    warn(answer.ok || proposed ? "" : answer.message);
    setSending("", answer);
    return answer.ok;
  } catch (error) {
    warn(`${explain(error)} The board will show whether ${what} has arrived.`);
    setSending("", shown);
    return false;
  }
}

/** @param {string | undefined} side */
async function begin(side) {
  const underWay = shown && shown.history.length > 0 && !shown.isGameOver ? shown.log : null;
  if (sending || (underWay && !confirm("Resign this game, and begin another?"))) return;
  const hasBegun = await act("the new game", "choose_side", { side, engine: keyring.engine?.public });
  if (!hasBegun || !underWay) return;
  // Against a person, the protocol has resigned already. An agent must hear of the reset first, so this comes after it.
  await new Seat({ log: underWay }, person.keys).call("move_piece", { move: "RESIGN" });
  await showPrevious(underWay);
}

function askForDraw() {
  const action = byId("draw").textContent ?? "";
  const voids = action === "Offer draw" && Boolean(shown?.proposals.length);
  if (voids && !confirm("An offer makes your team's open proposals void. Offer a draw all the same?")) return;
  act(action.toLowerCase(), "move_piece", { move: action.replace(" ", "_") });
}

/** @param {string} proposalId */
function sign(proposalId) {
  const action = shown?.proposals.find((proposal) => proposal.id === proposalId)?.action;
  const ends = ["RESIGN", "ACCEPT_DRAW", "CLAIM_DRAW"].includes(action ?? "");
  if (ends && !confirm(`Sign ${action?.toLowerCase().replace("_", " ")}? That can end the game.`)) return;
  act("your signature", "sign_proposal", { id: proposalId });
}

/** Takes up the keys that the panel has. */
async function useKeys() {
  person.keys = keyPanel.keys;
  show(await person.call("get_board"));
  warn(shown?.yourSide || person.keys.length === 0 ? "" : "Neither side of this game has any of those keys.");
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
  const lacking = "This browser has no WebMCP, so an agent plays from outside it.";
  byId("armed").textContent = tools > 0 ? `WebMCP is armed, with ${tools} tools.` : lacking;
  byId("agent").hidden = !agent;
  byId("unarmed").hidden = tools > 0 || !keyring.invitation;
}

/** Waits for a change, and shows it. */
async function watch() {
  if (shown) await moveEngine(shown);
  const keys = person.keys;
  // After a failure the answer must come at once, so that the warning goes.
  const hasFailed = byId("alert").textContent?.endsWith("…");
  const answer = await person.call("watch", { revision: hasFailed ? "" : shown?.revision });
  // Drawing the same again would cost a button its focus, and an answer for other keys is from another point of view.
  if (answer.revision !== shown?.revision && keys === person.keys) show(answer);
}

async function open() {
  if (!/^[0-9a-f]{64}$/.test(id)) throw new Error("This link names no game. Begin one on the front page.");
  const invitation = link.get("invite");
  if (invitation) await acceptInvitation(id, invitation, warn);
  keyring = await loadKeyring(id);
  if (keyring.person.length > 0) await saveKeyring(id, { ...keyring, opened: Date.now() });
  person.keys = keyring.person;
  if (!link.has("table")) {
    await keyPanel.load();
    byId("keys").append(keyPanel.element);
  }
  const invitingLink = `${location.origin}${location.pathname}#table=${id}&invite=${keyring.invitation}`;
  /** @type {HTMLInputElement} */ (byId("link")).value = invitingLink;
  /** @type {HTMLInputElement} */ (byId("command")).value = `referee mcp --join '${invitingLink}'`;
  const opening = await untilDone(() => person.call("get_board"), warn);
  await untilDone(() => armAgent(opening), warn);
  show(opening);
  for (;;) await untilDone(watch, warn);
}

/** @type {Record<string, () => unknown>} */
const BUTTONS = {
  white: () => begin("white"),
  black: () => begin("black"),
  reset: () => begin(undefined),
  swap: () => begin(shown?.yourSide === "white" ? "black" : "white"),
  resign: () => confirm("Resign this game?") && act("your resignation", "move_piece", { move: "RESIGN" }),
  draw: askForDraw,
  takeback: () => act("the takeback", "move_piece", { move: "ACCEPT_TAKEBACK" }),
  copy: () => navigator.clipboard.writeText(/** @type {HTMLInputElement} */ (byId("link")).value),
  flip: () => {
    board.flipped = !board.flipped;
    if (shown) show(shown);
  },
};

for (const [name, press] of Object.entries(BUTTONS)) {
  byId(name).addEventListener("click", () => Promise.resolve(press()).catch((error) => warn(explain(error))));
}
byId("proposals").addEventListener("click", ({ target }) => {
  if (target instanceof HTMLElement && target.dataset.sign) sign(target.dataset.sign);
});
window.addEventListener("hashchange", () => location.reload());
downloadWithToken((error) => warn(explain(error)));
byId("board").append(board.element);
open().catch((error) => warn(explain(error)));

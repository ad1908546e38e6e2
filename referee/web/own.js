// The tables and games for which this browser has keys, however old they are.

import { request } from "./api.js";
import { html } from "./dom.js";
import { knownPlaces, loadKeyring } from "./keys.js";
import { nameOf, situation } from "./report.js";
import { Seat } from "./seat.js";
import { visible } from "./values.js";

/** @typedef {{href: string, answer: import("./seat.js").Answer}} OwnBoard */

/**
 * @param {string} id
 * @param {import("./keys.js").Key[]} keys
 * @returns {Promise<OwnBoard[]>} none if the referee has no such place, or the keys have no part in it
 */
async function boardAt(id, keys) {
  const { ok, body } = await request(`v1/logs/${id}`);
  if (!ok || !(body.game || body.contracts.host)) return [];
  const answer = await new Seat(body.game ? { log: id } : { table: id }, keys).call("get_board");
  const hasPart = answer.yourSide || answer.table?.host?.you || answer.table?.guest?.you;
  return hasPart ? [{ href: `board#${body.game ? "log" : "table"}=${id}`, answer }] : [];
}

/**
 * @param {number} most
 * @returns {Promise<{boards: OwnBoard[], hasMore: boolean}>} those that were opened last
 */
export async function ownBoards(most) {
  const ids = (await knownPlaces().catch(() => [])).filter((id) => /^[0-9a-f]{64}$/.test(id));
  const places = await Promise.all(ids.map(async (id) => ({ id, keyring: await loadKeyring(id) })));
  places.sort((one, other) => (other.keyring.opened ?? 0) - (one.keyring.opened ?? 0));
  const boards = await Promise.all(places.slice(0, most).map(({ id, keyring }) => boardAt(id, keyring.person)));
  return { boards: boards.flat(), hasMore: places.length > most };
}

/**
 * @param {OwnBoard} board
 * @returns {HTMLElement}
 */
export function ownCard({ href, answer }) {
  const { yourSide, table, log } = answer;
  const otherChair = table?.host?.you ? table.guest : table?.host;
  const opponent = yourSide ? nameOf(answer, yourSide === "white" ? "black" : "white") : otherChair?.name;
  const link = html("a", { href }, ...visible(opponent ? `Your game against ${opponent}` : "Your table"));
  const id = log && html("code", {}, log.slice(0, 12));
  return html("li", { class: "panel" }, link, html("p", { class: "quiet" }, situation(answer), id && " · ", id));
}

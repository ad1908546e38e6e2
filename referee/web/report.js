// The words and lists beside the board, each made from one answer.

import { html } from "./dom.js";

/** @typedef {import("./seat.js").Answer} Answer */
/** @typedef {{after: number, text: string}} Event something that a tool did when so many moves had been made */

/**
 * @param {Answer} answer
 * @param {"white" | "black"} side
 * @returns {string}
 */
export function nameOf({ owners }, side) {
  return owners[side]?.name ?? (side === "white" ? "White" : "Black");
}

/**
 * @param {Answer} answer
 * @returns {string} whose turn it is, or what else the game waits for
 */
export function situation(answer) {
  const { table, log, result, reason, turn, yourSide, inCheck, proposals, drawOffers, phase } = answer;
  if (result) {
    const outcome = result === "1/2-1/2" ? "Draw" : `${nameOf(answer, result === "1-0" ? "white" : "black")} wins`;
    const how = reason === "unfinished" ? "illegal moves" : reason?.replaceAll("_", " ");
    return `${outcome} by ${how}, ${result.replaceAll("1/2", "½")}`;
  }
  if (!log) return table?.sideChosen ? "Waiting for the other player" : "No side has been chosen yet";
  const asked = proposals.some(({ signedByYou, signable }) => signable && !signedByYou);
  const hasSigned = phase === "WAITING_FOR_HUMAN" && proposals.some(({ signedByYou }) => signedByYou);
  const ownPart = asked ? "Your signature is wanted" : hasSigned ? "Waiting for your teammates to sign" : "Your move";
  const offers = drawOffers.map((side) =>
    side === yourSide ? "you offer a draw" : `${nameOf(answer, side === "white" ? side : "black")} offers a draw`,
  );
  const whose = turn === yourSide ? ownPart : `${nameOf(answer, turn)} to move`;
  return [whose, inCheck && "check", ...offers].filter(Boolean).join(", ");
}

/**
 * @param {Answer} answer
 * @returns {HTMLElement[]}
 */
export function moveList({ history }) {
  return history.map(({ ply, side, san }, place) => {
    const number = (side === "white" || place === 0) && `${Math.ceil(ply / 2)}${side === "white" ? "." : "…"} `;
    return html("li", {}, number && html("span", { class: "quiet" }, number), san);
  });
}

/**
 * Who did what, newest first.
 * @param {Answer} answer
 * @param {Event[]} events
 * @param {Set<number>} alone the plies whose moves have one signature
 * @returns {HTMLElement[]}
 */
export function trace(answer, events, alone) {
  const { table, owners, lastWords } = answer;
  const person = [table?.host, table?.guest].find((party) => party?.kind === "person")?.name;
  const mover = (/** @type {"white" | "black"} */ side, /** @type {number} */ ply) =>
    (owners[side]?.kind === "team" && alone.has(ply) && person) || nameOf(answer, side);
  const calls = (/** @type {number} */ after) =>
    events.filter((event) => event.after === after).map(({ text }) => html("li", { class: "quiet" }, text));
  const moves = answer.history.flatMap(({ ply, side, san, note }, place) => [
    html("li", {}, html("b", {}, mover(side, ply)), ` played ${san}`, note && html("q", {}, note)),
    ...calls(place + 1),
  ]);
  if (lastWords) {
    const who = html("b", {}, nameOf(answer, lastWords.side));
    moves.push(html("li", {}, who, " ended the game", html("q", {}, lastWords.note)));
  }
  return [...calls(0), ...moves].reverse();
}

/**
 * @param {Answer} answer
 * @returns {HTMLElement[]}
 */
export function proposalList({ proposals }) {
  const items = proposals.map(({ id, move, action, note, expires, reads, signers, missing, signedByYou, signable }) => {
    const what = move?.san ?? action?.toLowerCase().replaceAll("_", " ") ?? "A change to the contract";
    const excuse = html("span", { class: "quiet" }, signedByYou ? "You have signed." : "Review it with contract sign.");
    return html(
      "li",
      { class: "proposal" },
      html("p", {}, html("b", {}, what), `, signed by ${signers.join(", ")}`),
      note && html("q", {}, note),
      expires !== null && html("p", { class: "quiet" }, `It expires at ${new Date(expires).toLocaleString()}.`),
      ...reads.map(({ path, value }) =>
        html("p", { class: "quiet" }, `Its rules read ${path}: ${JSON.stringify(value)}`),
      ),
      ...missing.map(({ name, why }) => html("p", { class: "quiet" }, `${name}: ${why}`)),
      signable && !signedByYou ? html("button", { class: "primary", "data-sign": id }, `Sign ${what}`) : excuse,
    );
  });
  return items.length > 0 ? items : [html("li", { class: "quiet" }, "None. A move that lacks signatures waits here.")];
}

// Choosing a move on the board: by clicking, dragging or the keyboard.

import { BoardView, KINDS, figurine, occupied } from "./board.js";
import { fill, html, svg } from "./dom.js";
import { follow } from "./history.js";

/** @typedef {import("./seat.js").Move} Move */
/** @typedef {import("./seat.js").Answer} Answer */

/** @type {Record<string, [number, number]>} */
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

/**
 * Asks which piece a pawn becomes.
 * @param {Move[]} moves
 * @param {string} side
 * @returns {Promise<Move | undefined>}
 */
function choosePromotion(moves, side) {
  const option = (/** @type {Move} */ { promotion = "" }) => {
    const picture = figurine(side === "white" ? promotion.toUpperCase() : promotion);
    const face = svg("svg", { viewBox: "0 0 45 45", "aria-hidden": "true" }, picture);
    return html("button", { value: promotion }, face, KINDS[promotion]?.role);
  };
  const form = html("form", { method: "dialog" }, ...moves.map(option), html("button", {}, "Cancel"));
  const dialog = /** @type {HTMLDialogElement} */ (html("dialog", { "aria-label": "Promote the pawn to" }, form));
  // The tap or the key that opened the dialog is not over yet, and must not choose in it.
  let wasPressed = false;
  dialog.addEventListener("pointerdown", () => (wasPressed = true));
  dialog.addEventListener("click", (event) => event.detail > 0 && !wasPressed && event.preventDefault());
  dialog.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(moves.find(({ promotion }) => promotion === dialog.returnValue));
    }),
  );
}

/** A drawn board under a grid of 64 cells, which take the input and speak to screen readers. */
export class MoveBoard {
  #view = new BoardView();
  #cells = Array.from({ length: 64 }, () => html("div", { role: "gridcell", tabindex: -1 }));
  #grid = html("div", {
    role: "grid",
    class: "cells",
    "aria-label": "Chess board. Arrows move, Enter picks and places.",
  });
  element = html("div", { class: "playable" }, this.#view.element, this.#grid);
  /** @type {Answer | undefined} */
  #answer;
  /** @type {import("./board.js").Piece[]} */
  #pieces = [];
  #selected = "";
  #cursor = 52;
  /** The drag under way, and whether its square was selected before it. @type {{from: string, again: boolean} | undefined} */
  #drag;
  #chosen;
  /** Whether something is on its way to the referee. No move can be chosen meanwhile. */
  #isBusy = false;
  /** The move that is on its way. It is drawn as if it had been made. @type {Move | undefined} */
  #sent;

  /** @param {(move: Move) => void} chosen */
  constructor(chosen) {
    this.#chosen = chosen;
    this.#view.element.setAttribute("aria-hidden", "true");
    const row = (/** @type {number} */ rank) =>
      html("div", { role: "row" }, ...this.#cells.slice(8 * rank, 8 * rank + 8));
    fill(this.#grid, [0, 1, 2, 3, 4, 5, 6, 7].map(row));
    this.#grid.addEventListener("keydown", (event) => this.#press(event));
    this.#grid.addEventListener("pointerdown", (event) => this.#grab(event));
    this.#grid.addEventListener("pointermove", (event) => this.#pull(event));
    this.#grid.addEventListener("pointerup", (event) => this.#drop(this.#squareAt(event)));
    this.#grid.addEventListener("pointercancel", () => this.#drop(""));
    // A screen reader activates a cell with a click that no pointer made.
    this.#grid.addEventListener("click", ({ target, detail }) => {
      if (detail === 0 && target instanceof HTMLElement) this.#activate(target.dataset.square ?? "");
    });
  }

  get flipped() {
    return this.#view.flipped;
  }

  set flipped(flipped) {
    this.#view.flipped = flipped;
    this.#draw();
  }

  /** @param {Answer} answer */
  show(answer) {
    if (answer.fen !== this.#answer?.fen) {
      const followsOn = answer.history.length === (this.#answer?.history.length ?? NaN) + 1;
      this.#pieces = follow(answer.fen, followsOn ? this.#pieces : [], answer.history.at(-1)?.uci ?? "");
      this.#selected = "";
      this.#sent = undefined;
    }
    this.#answer = answer;
    this.#draw();
  }

  /** @param {boolean} isBusy */
  set busy(isBusy) {
    this.#isBusy = isBusy;
    if (!isBusy) this.#sent = undefined;
    this.#grid.ariaBusy = String(isBusy);
    this.#draw();
  }

  /** @returns {Move[]} the moves that the person has from a square */
  #movesFrom(/** @type {string} */ square) {
    const answer = this.#answer;
    if (!answer || answer.yourSide !== answer.turn || this.#isBusy) return [];
    return answer.legalMoves.filter(({ from }) => from === square);
  }

  #draw() {
    const answer = this.#answer;
    if (!answer) return;
    const proposed = answer.proposals.flatMap(({ move }) => (move ? [{ uci: move.from + move.to, kind: "plan" }] : []));
    const sent = this.#sent;
    const pieces = this.#pieces
      .filter(({ square }) => square !== sent?.to)
      .map((piece) => (piece.square === sent?.from ? { ...piece, square: sent.to } : piece));
    this.#view.show(pieces, sent ? sent.from + sent.to : (answer.history.at(-1)?.uci ?? ""), proposed);
    const [letters, targets] = [new Map(occupied(answer.fen)), this.#movesFrom(this.#selected).map(({ to }) => to)];
    this.#cells.forEach((cell, place) => {
      const seen = this.flipped ? 63 - place : place;
      const square = `${"abcdefgh"[seen % 8]}${8 - Math.floor(seen / 8)}`;
      const letter = letters.get(square);
      const piece = letter ? `${letter in KINDS ? "black" : "white"} ${KINDS[letter.toLowerCase()]?.role}` : "empty";
      const [target, check] = [targets.includes(square), answer.inCheck && piece === `${answer.turn} king`];
      const states = { target, check, taken: Boolean(letter), movable: this.#movesFrom(square).length > 0 };
      for (const [name, on] of Object.entries(states)) cell.classList.toggle(name, on);
      cell.dataset.square = square;
      cell.tabIndex = place === this.#cursor ? 0 : -1;
      cell.ariaSelected = String(square === this.#selected);
      cell.ariaLabel = [square, piece, check && "in check", target && "legal move"].filter(Boolean).join(", ");
    });
  }

  /** Plays to `square` if the selected piece can go there, and otherwise selects it or nothing. */
  async #activate(/** @type {string} */ square) {
    const moves = this.#movesFrom(this.#selected).filter(({ to }) => to === square);
    this.#selected =
      moves.length === 0 && square !== this.#selected && this.#movesFrom(square).length > 0 ? square : "";
    this.#draw();
    const { fen, turn = "" } = this.#answer ?? {};
    const move = moves.length > 1 ? await choosePromotion(moves, turn) : moves[0];
    // The game may have moved on while the dialog was open.
    if (!move || fen !== this.#answer?.fen) return;
    this.#sent = move;
    this.#chosen(move);
  }

  #press(/** @type {KeyboardEvent} */ event) {
    const arrow = ARROWS[event.key];
    if (arrow) {
      const within = (/** @type {number} */ line) => Math.max(0, Math.min(7, line));
      this.#cursor = 8 * within(Math.floor(this.#cursor / 8) + arrow[0]) + within((this.#cursor % 8) + arrow[1]);
      this.#draw();
      this.#cells[this.#cursor]?.focus();
    } else if (["Enter", " ", "Escape"].includes(event.key)) {
      this.#activate(event.key === "Escape" ? "" : (this.#cells[this.#cursor]?.dataset.square ?? ""));
    } else return;
    event.preventDefault();
  }

  /** @returns {string} the square under the pointer, or nothing */
  #squareAt(/** @type {PointerEvent} */ { clientX, clientY }) {
    const cell = document.elementFromPoint(clientX, clientY);
    return (cell instanceof HTMLElement && cell.dataset.square) || "";
  }

  #grab(/** @type {PointerEvent} */ event) {
    const from = this.#squareAt(event);
    if (event.button !== 0 || !from) return;
    this.#cursor = this.#cells.findIndex((cell) => cell.dataset.square === from);
    this.#drag = { from, again: from === this.#selected };
    if (this.#movesFrom(from).length === 0) return;
    this.#selected = from;
    this.#grid.setPointerCapture(event.pointerId);
    this.#draw();
  }

  #pull(/** @type {PointerEvent} */ { clientX, clientY }) {
    if (this.#drag?.from === this.#selected) this.#view.carry(this.#selected, clientX, clientY);
  }

  #drop(/** @type {string} */ square) {
    const drag = this.#drag;
    this.#drag = undefined;
    const picked = drag && square === drag.from && square === this.#selected && !drag.again;
    if (picked) this.#draw();
    else if (drag) this.#activate(square);
  }
}

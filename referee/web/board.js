// Drawing a position. It knows no rule of chess.

import { fill, svg } from "./dom.js";

/** @typedef {{square: string, letter: string, agent: string}} Piece */
/** @typedef {{uci: string, kind: string}} Arrow */

const SQUARE = 45;
const FILES = "abcdefgh";
const FOOT = "M11 39h23v-3.5a2 2 0 0 0-2-2H13a2 2 0 0 0-2 2z";

/** @type {Record<string, {role: string, value: number, outline: string, detail?: string}>} */
export const KINDS = {
  p: {
    role: "pawn",
    value: 1,
    outline:
      "M22.5 10a5 5 0 0 0-3.2 8.8c-1.6.6-2.8 1.6-2.8 3.2h3.2c0 5-2.2 8.5-5.2 11.5h16c-3-3-5.2-6.5-5.2-11.5h3.2c0-1.6-1.2-2.6-2.8-3.2A5 5 0 0 0 22.5 10z",
  },
  n: {
    role: "knight",
    value: 3.2,
    outline: "M14 33.5c0-6 6-8 7.5-13.5-2 1.5-4 1.8-5.5 2.5l-2.5 3L9 23l1-3.5 6-7 .5-5.5 4 3.2c8-.7 13 6.8 11.5 23.3z",
    detail: "M17.5 15.5l.6-.6",
  },
  b: {
    role: "bishop",
    value: 3.3,
    outline:
      "M22.5 5.5a2.3 2.3 0 0 0-1.2 4.3C17 13 14.5 16.5 14.5 20c0 2.7 1.5 4.6 3.7 5.7L15 33.5h15l-3.2-7.8c2.2-1.1 3.7-3 3.7-5.7 0-3.5-2.5-7-6.8-10.2a2.3 2.3 0 0 0-1.2-4.3z",
    detail: "M25.5 15.5l-3.5 5",
  },
  r: {
    role: "rook",
    value: 5,
    outline: "M12.5 9H17v3.5h3.2V9h4.6v3.5H28V9h4.5v7L29 19l1.5 14.5h-16L16 19l-3.5-3z",
    detail: "M17.5 19h10",
  },
  q: {
    role: "queen",
    value: 9,
    outline: "M14 33.5L7.5 14l8 7.5-.5-12 5 11 2.5-13.5L25 20.5l5-11-.5 12 8-7.5L31 33.5z",
    detail: "M15.5 29h14",
  },
  k: {
    role: "king",
    value: 0,
    outline:
      "M14.5 33.5C12 28 8.5 25 8.5 21c0-5 7.5-7 12.5-2v-8h-3V8h3V5h3v3h3v3h-3v8c5-5 12.5-3 12.5 2 0 4-3.5 7-6 12.5z",
    detail: "M22.5 22v8",
  },
};

/**
 * A piece, in a box of 45 by 45. A capital letter is White's.
 * @param {string} letter
 * @returns {SVGElement}
 */
export function figurine(letter) {
  const kind = KINDS[letter.toLowerCase()];
  const side = letter === letter.toLowerCase() ? "black" : "white";
  const detail = kind?.detail && svg("path", { d: kind.detail, class: "detail" });
  return svg("g", { class: `figurine ${side}` }, svg("path", { d: FOOT + (kind?.outline ?? "") }), detail);
}

/**
 * Each occupied square of a position in FEN, with its piece's letter.
 * @param {string} fen
 * @returns {[string, string][]}
 */
export function occupied(fen) {
  const ranks = (fen.trim().split(" ")[0] ?? "").replace(/\d/g, (empty) => ".".repeat(Number(empty))).split("/");
  /** @type {(rank: string, row: number) => [string, string][]} */
  const squares = (rank, row) => [...rank].map((letter, file) => [`${FILES[file]}${8 - row}`, letter]);
  return ranks.flatMap(squares).filter(([, letter]) => letter.toLowerCase() in KINDS);
}

/** A board on which pieces slide from one position to the next. */
export class BoardView {
  flipped = false;
  #squares = svg("g");
  #pieces = svg("g");
  #arrows = svg("g");
  /** @type {Map<string, SVGElement>} */
  #drawn = new Map();
  element = svg(
    "svg",
    { viewBox: `0 0 ${8 * SQUARE} ${8 * SQUARE}`, role: "img" },
    this.#squares,
    this.#pieces,
    this.#arrows,
  );

  /**
   * @param {string} square
   * @returns {[number, number]} its top left corner
   */
  #corner(square) {
    const [file, rank] = [FILES.indexOf(square.charAt(0)), Number(square.charAt(1)) - 1];
    return this.flipped ? [(7 - file) * SQUARE, rank * SQUARE] : [file * SQUARE, (7 - rank) * SQUARE];
  }

  /**
   * @param {string} square
   * @param {string} lastMove
   * @returns {SVGElement}
   */
  #square(square, lastMove) {
    const [x, y] = this.#corner(square);
    const box = { x, y, width: SQUARE, height: SQUARE };
    return svg(
      "g",
      { class: (x + y) % (2 * SQUARE) ? "dark" : "light" },
      svg("rect", box),
      [lastMove.slice(0, 2), lastMove.slice(2, 4)].includes(square) && svg("rect", { ...box, class: "moved" }),
      x === 0 && svg("text", { x: 2, y: y + 9 }, square.charAt(1)),
      y === 7 * SQUARE && svg("text", { x: x + SQUARE - 6.5, y: y + SQUARE - 2.5 }, square.charAt(0)),
    );
  }

  /**
   * @param {Arrow} arrow
   * @returns {SVGElement}
   */
  #arrow({ uci, kind }) {
    const [[x, y], [toX, toY]] = [this.#corner(uci.slice(0, 2)), this.#corner(uci.slice(2, 4))];
    const tip = Math.hypot(toX - x, toY - y) - 10;
    const turn = (Math.atan2(toY - y, toX - x) * 180) / Math.PI;
    return svg("path", {
      class: `arrow ${kind}`,
      d: `M8 -3H${tip - 13}V-9L${tip} 0L${tip - 13} 9V3H8z`,
      transform: `translate(${x + SQUARE / 2} ${y + SQUARE / 2}) rotate(${turn})`,
    });
  }

  /**
   * Draws the piece of `square` under a point of the window, until the next `show`.
   * @param {string} square
   * @param {number} x
   * @param {number} y
   */
  carry(square, x, y) {
    const drawn = [...this.#drawn.values()].find((piece) => piece.dataset.square === square);
    if (!drawn) return;
    const { left, top, width } = this.element.getBoundingClientRect();
    const [across, down] = [x - left, y - top].map((offset) => (offset * 8 * SQUARE) / width - SQUARE / 2);
    if (!drawn.classList.contains("carried")) this.#pieces.append(drawn);
    drawn.classList.add("carried");
    drawn.style.transform = `translate(${across}px, ${down}px)`;
  }

  /**
   * @param {Piece[]} pieces
   * @param {string} lastMove in UCI, or empty
   * @param {Arrow[]} arrows
   */
  show(pieces, lastMove, arrows) {
    const squares = [...FILES].flatMap((file) => [..."12345678"].map((rank) => this.#square(file + rank, lastMove)));
    fill(this.#squares, squares);
    fill(
      this.#arrows,
      arrows.map((arrow) => this.#arrow(arrow)),
    );
    const gone = new Map(this.#drawn);
    for (const { square, letter, agent } of pieces) {
      const key = `${agent} ${letter}`;
      const drawn =
        this.#drawn.get(key) ??
        this.#pieces.appendChild(svg("g", { class: "piece" }, svg("title", {}, agent), figurine(letter)));
      const [x, y] = this.#corner(square);
      drawn.style.transform = `translate(${x}px, ${y}px)`;
      drawn.dataset.square = square;
      drawn.classList.remove("carried");
      this.#drawn.set(key, drawn);
      gone.delete(key);
    }
    for (const [key, drawn] of gone) {
      drawn.remove();
      this.#drawn.delete(key);
    }
    this.element.setAttribute("aria-label", pieces.map(({ square, letter }) => `${letter}${square}`).join(" "));
  }
}

// The time that the side to move has left, in a game with a limit.

import { request, succeeded } from "./api.js";
import { html } from "./dom.js";

const TICK_MILLISECONDS = 200;
/** With fewer seconds than this left, the clock is shown as urgent. */
const URGENT_SECONDS = 10;

export class Clock {
  element = html("span", { id: "clock", role: "timer", "aria-label": "Time left" });
  /** When the time is up, on this page's own steady clock. @type {number | undefined} */
  #end;
  #revision = "";

  constructor() {
    setInterval(() => this.#draw(), TICK_MILLISECONDS);
  }

  /**
   * The deadline is counted from the referee's own time, since this device's clock may be wrong.
   * @param {import("./seat.js").Answer} answer
   */
  async follow({ log, moveSeconds, isGameOver, revision }) {
    if (revision === this.#revision) return;
    this.#revision = revision;
    this.#end = undefined;
    this.#draw();
    if (!moveSeconds || isGameOver) return;
    const asked = performance.now();
    const { time, game } = succeeded(await request(`v1/logs/${log}`));
    if (revision === this.#revision && game.deadline) this.#end = asked + game.deadline - time;
    this.#draw();
  }

  #draw() {
    this.element.hidden = this.#end === undefined;
    const seconds = Math.max(0, Math.floor(((this.#end ?? 0) - performance.now()) / 1000));
    const twoDigits = (/** @type {number} */ number) => String(Math.floor(number) % 60).padStart(2, "0");
    const start =
      seconds < 3600 ? Math.floor(seconds / 60) : `${Math.floor(seconds / 3600)}:${twoDigits(seconds / 60)}`;
    this.element.textContent = `${start}:${twoDigits(seconds)}`;
    this.element.classList.toggle("problem", seconds < URGENT_SECONDS);
  }
}

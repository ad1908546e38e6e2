// Which of a team's moves the person made alone. Only the signatures in the log tell that.

import { request, succeeded } from "./api.js";

export class Credits {
  /** The plies whose moves have one signature. At a table, that of a team's move is the person's. @type {Set<number>} */
  alone = new Set();
  #log = "";
  #next = 0;

  /**
   * Reads the entries that are new.
   * @param {string} log
   */
  async follow(log) {
    if (log !== this.#log) [this.#log, this.#next, this.alone] = [log, 0, new Set()];
    /** @type {{entries: import("./history.js").Entry[], next: number | null}} */
    const { entries, next } = succeeded(await request(`v1/logs/${log}/entries?start=${this.#next}&limit=1000`));
    if (log !== this.#log) return;
    for (const { index, ruling, signatures = {} } of entries) {
      if (index < this.#next) continue;
      this.#next = index + 1;
      if (!ruling?.uci || ruling.ply === undefined) continue;
      if (Object.keys(signatures).length === 1) this.alone.add(ruling.ply);
      else this.alone.delete(ruling.ply);
    }
    if (next !== null) await this.follow(log);
  }
}

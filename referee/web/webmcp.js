// Offering a seat to an agent in this browser, over WebMCP.

import { explain, request, succeeded } from "./api.js";

/** @typedef {{name: string, description: string, inputSchema: object, readOnly: boolean, teamOnly: boolean}} Tool */
/** @typedef {{registerTool: (tool: object) => Promise<void>}} ModelContext */

/**
 * @param {import("./seat.js").Seat} seat
 * @param {import("./seat.js").Answer} opening the board as the page found it
 * @param {(tool: string, answer: import("./seat.js").Answer) => Promise<void>} called is told of each answer first
 * @returns {Promise<number>} how many tools were offered; none without WebMCP
 */
export async function offerTools(seat, opening, called) {
  const context = /** @type {Document & {modelContext?: ModelContext}} */ (document).modelContext;
  if (!context) return 0;
  /** @type {Tool[]} */
  const tools = succeeded(await request("v1/board/tools")).tools;
  const offered = tools.filter((tool) => opening.teamGame || !tool.teamOnly);
  let last = opening;
  for (const { name, description, inputSchema, readOnly } of offered) {
    // The text of a thrown error never reaches the agent, so a failure is an answer too.
    const execute = async (/** @type {unknown} */ input, /** @type {{signal?: AbortSignal}} */ { signal } = {}) => {
      try {
        last = await seat.call(name, input, signal);
        await called(name, last);
        return last;
      } catch (error) {
        const nextAction = "Call get_board in a moment, to see what happened.";
        return { ...last, ok: false, statusCode: "UNAVAILABLE", message: explain(error), nextAction };
      }
    };
    const annotations = { readOnlyHint: readOnly, untrustedContentHint: true };
    await context.registerTool({ name, description, inputSchema, annotations, execute });
  }
  return offered.length;
}

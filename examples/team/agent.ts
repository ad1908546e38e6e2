// One member of a chess team: `node agent.js SIDE KEY_FILE [captain]`. It knows no key but its own.

import { Client, Refused } from "countersign-client";
import { loadKey } from "countersign-client/node";

const [side, keyFile, role] = process.argv.slice(2);
const key = await loadKey(keyFile);
const client = new Client({ contract: side });

/** The choice depends on the position alone, so a captain who is asked twice proposes the same commit. */
async function proposeAMove(): Promise<void> {
  const status = await client.status();
  const { game } = status;
  if (game?.turn !== side || game.result !== "*") return;
  const moves = game.legal.map(({ san }) => san).sort();
  const best = ["#", "x"].map((sign) => moves.filter((san) => san.includes(sign))).find((some) => some.length) ?? moves;
  await client.propose(await client.draftMove(best[game.ply % best.length], status), key);
}

for await (const { kind, proposal } of client.follow()) {
  try {
    if (proposal?.waitsFor(key)) await client.cosign(proposal, key);
    else if (role === "captain" && (kind === "start" || kind === "ruling")) await proposeAMove();
  } catch (error) {
    // The game may move on before an answer arrives, which is then refused.
    if (!(error instanceof Refused)) throw error;
  }
}

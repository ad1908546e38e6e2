// What a page does with the installed TypeScript package. tests/python/test_libraries.py bundles this and calls it.

import { Client, action, parseKey, post, verifies } from "countersign-client";

globalThis.payTogether = async ({ log, refereeKey, keyFiles, signatures }) => {
  const client = new Client({ log, refereeKey });
  const [ann, bo] = keyFiles.map(parseKey);
  const outcome = await client.propose(await client.draft([action("PAY"), post("/pay/amount.num", 900)]), ann);
  for await (const { kind, proposal } of client.follow()) {
    if (kind === "accepted") break;
    if (proposal?.waitsFor(bo)) await client.cosign(proposal, bo);
  }
  const { size } = await client.verify(await client.wait(outcome));
  const valid = signatures.map((one) => verifies(one.key, new TextEncoder().encode(one.message), one.signature));
  return { amount: (await client.state())["/pay/amount.num"], size, valid };
};

// The installed TypeScript package. tests/python/test_libraries.py sets up the referee and the keys, and runs this.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { test } from "node:test";

import * as cs from "countersign-client";
import { loadKey } from "countersign-client/node";

const vectors = (name) => JSON.parse(readFileSync(`vectors/${name}.json`, "utf8"));
const key = (name, passphrase) => loadKey(`${process.env.KEYS}/${name}`, passphrase);
const fromSeed = (seed) => cs.keyFromSeed(Buffer.from(seed, "hex"));
const pay = (amount) => [cs.action("PAY"), cs.post("/pay/amount.num", amount)];
const client = new cs.Client({ refereeKey: process.env.REFEREE_KEY });
const [ann, bo, cy, di] = await Promise.all([key("ann.key"), key("bo.key"), key("cy", "secret"), key("di.pub")]);

test("the vectors of commits", async () => {
  for (const { valid, invalid, declines = [] } of [vectors("commits"), vectors("commits-v2")]) {
    for (const { body, seed, id, signed } of valid) {
      const [{ commit, signatures }, signer] = [cs.parseEnvelope(body), fromSeed(seed)];
      assert.deepEqual([commit.id, Buffer.from(commit.signedBytes).toString()], [id, signed]);
      assert.equal(Buffer.from(await signer.sign(commit.signedBytes)).toString("hex"), signatures[signer.public]);
    }
    for (const { body, code, name } of invalid) assert.throws(() => cs.parseEnvelope(body), { code }, name);
    for (const { body, signed } of declines) {
      assert.equal(Buffer.from(new cs.Commit(JSON.parse(body).commit).declineBytes).toString(), signed);
    }
  }
});

test("the vectors of signatures, trees and receipts", () => {
  for (const { key, message, signature, valid, name } of vectors("signatures").cases) {
    assert.equal(cs.verifies(key, Buffer.from(message), signature), valid, name);
  }
  for (const { seed, origin, charter, log, vkey, checkpoint, leaves } of vectors("trees").cases) {
    assert.equal(cs.logId(origin, charter), log);
    assert.equal(cs.verifierKey(origin, log, fromSeed(seed).public), vkey);
    assert.equal(cs.openCheckpoint(checkpoint, fromSeed(seed).public).size, leaves.length);
  }
  for (const { receipt, entry, key, valid, name } of vectors("receipts").cases) {
    if (valid) cs.openReceipt(receipt, entry, key);
    else assert.throws(() => cs.openReceipt(receipt, entry, key), cs.BadAnswer, name);
  }
});

test("a proposal is seen, signed and proved", async () => {
  const outcome = await client.propose(await client.draft(pay(900)), cy);
  const waiting = client.wait(outcome);
  for await (const { kind, proposal } of client.follow()) {
    if (kind === "accepted") break;
    if (!proposal) continue;
    assert.deepEqual([proposal.waitsFor(di), proposal.waitsFor(cy)], [true, false]);
    for (const shown of [/900/, /limit.num = 1000/, /expires/, /board.cy.id/]) assert.match(String(proposal), shown);
    await client.cosign(proposal, di);
  }
  const accepted = await waiting;
  assert.deepEqual(await client.verify(accepted), await client.checkpoint());
  const envelope = { commit: await client.draft(pay(1)), signatures: {} };
  await assert.rejects(client.verify({ ...accepted, envelope }), cs.BadAnswer);
});

test("a wait ends when nothing can help", async () => {
  const propose = async (amount, options) => client.propose(await client.draft(pay(amount), options), ann);
  await assert.rejects(client.wait(await propose(1001)), { name: "Stuck", message: /limit/ });
  await assert.rejects(client.wait(await propose(2, { lifetimeMs: 2000 })), { code: "expired" });
  const outcome = await propose(3);
  await assert.rejects(client.wait(outcome, AbortSignal.timeout(200)), { name: "TimeoutError" });
  for (const other of [bo, cy, di]) await client.decline(outcome.envelope.commit, other);
  await assert.rejects(client.wait(outcome), cs.Stuck);
});

test("rules and keys are signed only with consent", async () => {
  const { size } = await client.status();
  for (const change of [cs.rule("r", "true"), cs.post("/x.id", bo.public), cs.remove("/board/bo.id")]) {
    await assert.rejects(client.propose(await client.draft([change]), ann), cs.NeedsConsent);
  }
  assert.equal((await client.status()).size, size);
  const commit = await client.draft([cs.rule("r", "true")]);
  assert.ok((await client.propose(commit, [ann, bo], { allowChanges: true })).accepted);
});

test("a key that cannot sign says why", async () => {
  await assert.rejects(key("cy"), /encrypted/);
  await assert.rejects(key("cy", "wrong"), /passphrase/);
  await assert.rejects(key("other_type"), /only Ed25519/);
  await assert.rejects(key("other_type.pub"), /only Ed25519/);
  await assert.rejects(key("ann.pub"), /no private/);
});

test("an odd answer is no acceptance", async (context) => {
  const commit = await client.draft(pay(1));
  for (const answer of [null, [1], { id: commit.id }, { id: commit.id, index: null, receipt: "" }]) {
    const server = createServer((_, response) => response.end(JSON.stringify(answer))).listen(0, "127.0.0.1");
    context.after(() => server.close());
    await once(server, "listening");
    const odd = new cs.Client({ url: `127.0.0.1:${server.address().port}` });
    await assert.rejects(odd.propose(commit, ann), cs.BadAnswer);
    await assert.rejects(odd.proposals(), cs.BadAnswer);
    await assert.rejects(odd.follow().next(), cs.BadAnswer);
  }
});

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { answer, freshGate } from "../support/gate.ts";

const PDF = "/reports/q3.pdf";

/** A gate on what a format stored, with its ledger down so that KV has to answer first. */
async function gateWithFormat(format) {
  const fixture = (name) =>
    readFileSync(new URL(`fixtures/format-${format}/${name}`, import.meta.url), "utf8");
  const gate = await freshGate({ variables: { SEED_SQL: fixture("ledger.sql") } });
  for (const kvPut of Object.entries(JSON.parse(fixture("kv.json")))) await gate.rig({ kvPut });
  const { now, answers } = JSON.parse(fixture("expected.json"));
  // Whether a crawler's robots.txt is the current one goes by today's catalogue, and not by what was stored.
  for (const { robotsReads = [] } of Object.values(answers))
    for (const read of robotsReads) delete read.isCurrent;
  await gate.rig({ advance: now - Date.now(), faults: { ledger: "fail" } });

  async function expectWholeLedger() {
    await gate.rig({ faults: {} });
    for (const [path, answer] of Object.entries(answers))
      expect((await gate.api(path)).json, path).toMatchObject(answer);
    expect((await gate.put({ version: 1 }, '"2"')).headers.etag).toBe('"3"');
  }
  return { gate, expectWholeLedger };
}

test("what format 1 stored opens whole", async () => {
  const { gate, expectWholeLedger } = await gateWithFormat(1);
  expect((await gate.api("/verify?ua=Applebot/1&ip=17.241.208.161")).json.evidence[1].detail).toContain(
    "left the applebot feed",
  );
  expect((await gate.send(PDF, { host: "staging.example.com" })).tags).toEqual([
    "noindex, nofollow",
    "applebot: nosnippet",
    "bingbot: ai-training:disallow",
  ]);
  expect(gate.outside.hits.has("mirror.example")).toBe(false);
  await expectWholeLedger();
});

test("what format 2 stored opens whole", async () => {
  const { gate, expectWholeLedger } = await gateWithFormat(2);
  expect((await gate.api("/verify?ua=Googlebot/2.1&ip=66.249.66.1")).json.verdict).toBe("verified");
  expect((await gate.send(PDF)).tags).toEqual(["noindex", "bingbot: ai-training:disallow"]);
  expect([...gate.outside.hits.keys()]).toEqual(["site.example"]);
  await expectWholeLedger();
  expect((await gate.page("/crawlers/googlebot")).text).toContain("/drafts/a");
});

test("what format 2 stored of known URLs is whole after it has been rewritten as format 3", async () => {
  const { gate } = await gateWithFormat(2);
  await gate.rig({ faults: {} });
  const before = (await gate.api("/urls")).json;
  for (const path of ["/sitemaps", "/sitemaps/continue"]) await gate.api(path, { method: "POST" });
  const { rows } = await gate.rig({
    restartLedger: true,
    sql: "SELECT * FROM url_snapshot UNION SELECT * FROM url_journal",
  });
  expect([rows, (await gate.api("/urls")).json]).toEqual([[], before]);
});

test("what format 3 stored opens whole", async () => {
  const { gate, expectWholeLedger } = await gateWithFormat(3);
  expect((await gate.send(PDF)).tags).toEqual(["noindex"]);
  gate.outside.site = answer(200, {}, "User-agent: *\nDisallow: /drafts/\n");
  expect((await gate.send("/guide.pdf")).headers.link).toBe('<https://site.example/guide>; rel="canonical"');
  await expectWholeLedger();
  expect((await gate.page("/crawlers/bytespider")).text).toContain("/drafts/b");
});

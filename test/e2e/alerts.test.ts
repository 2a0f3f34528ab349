import { json } from "node:stream/consumers";
import { describe, expect, test } from "vitest";
import {
  answer,
  freshGate,
  GOOGLEBOT,
  inParallel,
  REAL_APPLEBOT,
  REAL_GOOGLEBOT,
  siteOf,
} from "../support/gate.ts";

const [HOUR, DAY] = [3_600_000, 86_400_000];
const WEBHOOK = "https://hooks.example/a-secret-path";
const codesOf = async (gate) => (await gate.api("/alerts")).json.alerts.map(({ code }) => code);
const failing = siteOf({ "/error": answer(500), "/": answer(200) });
const getErrors = (gate, count) => inParallel(count, 4, () => gate.send("/error", REAL_GOOGLEBOT));

test("server errors for a verified search crawler raise an alert that links to its page, and a few do not", async () => {
  const gate = await freshGate({ site: failing });
  await getErrors(gate, 9);
  await inParallel(20, 4, () => gate.send("/error", { ua: "GPTBot/1.4", ip: "192.0.2.17" }));
  expect(await codesOf(gate)).toEqual([]);
  await getErrors(gate, 1);
  expect((await gate.api("/alerts")).json.alerts).toMatchObject([
    { code: "search-errors", link: { to: "/crawlers/googlebot" } },
  ]);
});

test("a search crawler that came daily and has stopped raises an alert, unless the policy sent it away", async () => {
  const gate = await freshGate();
  const isMissed = async () => (await codesOf(gate)).includes("crawler-stopped");
  for (let day = 0; day < 4; day++) {
    await gate.send("/", REAL_GOOGLEBOT);
    await gate.api("/policy");
    await gate.rig({ advance: DAY });
  }
  expect(await isMissed()).toBe(false);
  await gate.rig({ advance: 2 * DAY });
  expect(await isMissed()).toBe(true);
  await gate.rig({ advance: 30 * DAY });
  expect(await isMissed()).toBe(true);
  await gate.save([{ crawlers: ["googlebot"], access: "disallow" }]);
  expect(await isMissed()).toBe(false);
});

test("a quota near its end raises an alert until midnight", async () => {
  const gate = await freshGate();
  const usage = { day: Math.floor(Date.now() / DAY), ledgerRequests: 0, rowsWritten: 0, kvWrites: 799 };
  await gate.rig({ sql: `INSERT INTO notes VALUES ('usage', '${JSON.stringify(usage)}')` });
  expect(await codesOf(gate)).toEqual([]);
  await gate.published(await gate.save([]));
  await expect
    .poll(async () => (await gate.api("/alerts")).json.alerts)
    .toMatchObject([{ code: "quota-near", message: expect.stringContaining("800 KV writes") }]);
  await gate.rig({ advance: DAY, cron: true });
  expect(await codesOf(gate)).toEqual([]);
});

test("the owner's own trusted tool is not taken for a proxy in front", async () => {
  const gate = await freshGate();
  await gate.save({ trustedIps: ["203.0.113.9"] });
  await inParallel(30, 4, () => gate.send("/", { ua: GOOGLEBOT, ip: "203.0.113.9" }));
  expect(await codesOf(gate)).toEqual([]);
});

describe("the webhook", () => {
  async function gateWithWebhook() {
    const gate = await freshGate({ site: failing, variables: { ALERT_WEBHOOK: WEBHOOK } });
    const hook = { status: 204, posts: [] };
    gate.outside.overrides.set("hooks.example", async (request, response) => {
      const post = await json(request);
      if (hook.status < 300) hook.posts.push(post);
      response.writeHead(hook.status).end();
    });
    return {
      gate,
      hook,
      events: () => hook.posts.map(({ event, code, revision }) => `${event} ${code ?? revision}`),
    };
  }

  test("gets one post when an alert opens and one when it clears, with no owner looking", async () => {
    const { gate, events } = await gateWithWebhook();
    await getErrors(gate, 12);
    await gate.countsSaved();
    await Promise.all([gate.rig({ cron: true }), gate.rig({ cron: true })]);
    await gate.rig({ restartLedger: true, cron: true });
    expect(events()).toEqual(["alert-opened search-errors"]);
    await gate.rig({ advance: 4 * HOUR });
    await gate.cronHour();
    expect(events()).toEqual(["alert-opened search-errors", "alert-cleared search-errors"]);
  });

  test("gets a post for each crawler that an alert is about", async () => {
    const { gate, hook } = await gateWithWebhook();
    for (const client of [REAL_APPLEBOT, REAL_GOOGLEBOT]) {
      await inParallel(12, 4, () => gate.send("/error", client));
      await gate.api("/policy");
      await gate.rig({ cron: true });
    }
    expect(hook.posts.map(({ text }) => /(\w+) got 12/.exec(text)[1])).toEqual(["Applebot", "Googlebot"]);
  });

  test("gets each save, as text that pings nobody in Slack or Discord", async () => {
    const { gate, hook, events } = await gateWithWebhook();
    await gate.api(`/policy?message=${encodeURIComponent("<!channel> @everyone")}`, {
      method: "PUT",
      headers: { "if-match": "*" },
      body: '{"version":1,"mode":"monitor"}',
    });
    await gate.save([]);
    await expect.poll(events).toEqual(["policy-saved 1", "policy-saved 2"]);
    expect(hook.posts[0]).toMatchObject({
      text: expect.stringContaining("Switched to monitor mode. Why: &lt;!channel&gt;"),
      content: expect.stringContaining("<!channel> @everyone"),
      allowed_mentions: { parse: [] },
    });
  });

  test("that fails is tried again in order, and its URL is never shown, stored or logged", async () => {
    const { gate, hook, events } = await gateWithWebhook();
    hook.status = 500;
    for (const mode of ["monitor", "enforce"]) await gate.save({ mode });
    await expect.poll(() => codesOf(gate)).toEqual(["webhook-failing"]);
    const { location } = (await gate.page("/alerts/test", {})).headers;
    const { text } = await gate.page(location.replace("/_crawlgate", ""));
    expect(text).toMatch(/The test was not delivered.*the webhook answered 500/s);
    expect(JSON.stringify([text, gate.logs, await gate.rig({ sql: "SELECT * FROM notes" })])).not.toContain(
      "a-secret-path",
    );
    hook.status = 200;
    await gate.rig({ restartLedger: true, cron: true });
    expect([events(), await codesOf(gate)]).toEqual([["policy-saved 1", "policy-saved 2"], []]);
    await gate.api("/alerts/test", { method: "POST" });
    expect(hook.posts.at(-1).event).toBe("test");
  });
});

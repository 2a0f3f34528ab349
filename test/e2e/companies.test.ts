import { describe, expect, test } from "vitest";
import { dashboardOf } from "../support/forms.ts";
import { answer, freshGate, HOST, PERSON, REAL_GOOGLEBOT, STRANGER } from "../support/gate.ts";

const DAY = 86_400_000;
const GPTBOT = { ua: "GPTBot/1.4", ip: "192.0.2.17" };
const BYTESPIDER = { ua: "Mozilla/5.0 (compatible; Bytespider)", ip: STRANGER };
const companiesOf = async (gate, period = "24h") =>
  Object.fromEntries(
    (await gate.api(`/companies?period=${period}`)).json.companies.map((each) => [each.name, each]),
  );
const visit = (gate, headers, path = "/secret-page") => gate.send(path, { ...PERSON, headers });

test("a company's requests are counted by purpose, without its impostors, beside what it is allowed", async () => {
  const gate = await freshGate();
  await gate.save([{ aiTraining: false }]);
  const clients = [
    GPTBOT,
    GPTBOT,
    { ua: "OAI-SearchBot/1.4", ip: "192.0.2.33" },
    { ...GPTBOT, ip: STRANGER },
    REAL_GOOGLEBOT,
    BYTESPIDER,
  ];
  for (const client of clients) await gate.send("/", client);
  expect(await companiesOf(gate)).toMatchObject({
    OpenAI: {
      requests: { search: 0, "ai-training": 2, "ai-search": 1, "user-fetch": 0 },
      unverified: 0,
      visits: null,
      previous: null,
      allowed: { "ai-training": "no", "ai-search": "yes", "user-fetch": "yes" },
      crawlers: [
        { id: "gptbot", requests: 2 },
        { id: "oai-searchbot", requests: 1 },
      ],
    },
    Google: { requests: { search: 1 }, allowed: { search: "yes", "ai-training": "no" } },
    ByteDance: { unverified: 1 },
  });
});

describe("visits", () => {
  test("are counted by Referer or tag, without prefetches, webmail or look-alikes, and with nothing about anyone", async () => {
    const gate = await freshGate();
    await gate.published(await gate.save({ referrals: true }));
    await gate.rig({ cold: {} });
    for (const referer of [
      "https://www.google.co.uk/",
      "android-app://com.google.android.googlequicksearchbox/",
      "https://chatgpt.com/c/1",
    ])
      await visit(gate, { referer, "sec-fetch-dest": "document" });
    await visit(gate, {}, "/secret-page?utm_source=chatgpt.com");
    for (const headers of [
      { referer: "https://mail.google.com/" },
      { referer: "android-app://com.google.android.gm/" },
      { referer: "https://chatgpt.com.example/" },
      { referer: "https://www.google.com/", "sec-purpose": "prefetch;anonymous-client-ip" },
      { referer: "https://www.google.com/", "sec-fetch-dest": "image" },
    ])
      await visit(gate, headers, "/secret-page?utm_source=chatgpt.com");
    await gate.countsSaved();
    expect(Object.values(await companiesOf(gate)).map(({ name, visits }) => [name, visits])).toEqual([
      ["Google", 2],
      ["OpenAI", 2],
    ]);
    const stored = await Promise.all(
      ["traffic", "notes"].map((table) => gate.rig({ sql: `SELECT * FROM ${table}` })),
    );
    expect(JSON.stringify(stored)).not.toMatch(/secret-page|192\.0\.2\.99|Safari/);
  });

  test("count once through a redirect, and are unknown for a time in which they were not counted", async () => {
    const moved = answer(301, { location: "/a/" });
    const gate = await freshGate({
      site: (request, response) => (request.url === "/a" ? moved : answer(200))(request, response),
    });
    await gate.send("/", REAL_GOOGLEBOT);
    await gate.save([]);
    await gate.rig({ advance: 3 * DAY });
    await gate.save({ referrals: true });
    for (const path of ["/a", "/a/"]) await visit(gate, { referer: "https://www.google.com/" }, path);
    expect((await companiesOf(gate)).Google).toMatchObject({ visits: 1, previous: { visits: null } });
  });

  test("cost nothing until Settings turns them on", async () => {
    const gate = await freshGate();
    await gate.save([]);
    await gate.rig({ reset: true });
    await visit(gate, { referer: "https://claude.ai/" });
    expect([(await gate.rig({ advance: 60_000 })).calls.ledger, await companiesOf(gate)]).toEqual([
      undefined,
      {},
    ]);
    const review = await (await dashboardOf(gate)("/settings")).press("Review changes", {
      referrals: "true",
    });
    await review.press("Confirm and save");
    await visit(gate, { referer: "https://claude.ai/" });
    expect((await companiesOf(gate)).Anthropic.visits).toBe(1);
  });
});

test("a period may be a month, is set beside the one before, and comes as CSV", async () => {
  const gate = await freshGate();
  const year = new Date().getUTCFullYear() + 1;
  let now = Date.now();
  for (const [month, day, requests] of [
    [0, 1, 1],
    [0, 31, 2],
    [1, 1, 4],
    [2, 5, 0],
  ]) {
    const then = Date.UTC(year, month, day, 12);
    await gate.rig({ advance: then - now });
    now = then;
    for (let n = 0; n < requests; n++) await gate.send("/", GPTBOT);
    await gate.api("/policy");
  }
  const trafficOf = async (period) => (await gate.api(`/traffic?period=${period}`)).json;
  expect(await trafficOf(`${year}-01`)).toMatchObject({
    totals: { verified: 3 },
    previous: null,
    series: { length: 31 },
  });
  expect(await trafficOf(`${year}-02`)).toMatchObject({ totals: { verified: 4 }, previous: { verified: 3 } });
  expect((await companiesOf(gate, `${year}-03`)).OpenAI).toMatchObject({
    requests: { "ai-training": 0 },
    previous: { requests: { "ai-training": 4 } },
  });
  expect((await gate.api(`/traffic.csv?period=${year}-01`)).text.split("\r\n").slice(1)).toEqual([
    `${year}-01-01,gptbot,OpenAI,ai-training,1,0,0,0,0,0,0,0,0,`,
    `${year}-01-31,gptbot,OpenAI,ai-training,2,0,0,0,0,0,0,0,0,`,
    "",
  ]);
  for (const period of [`${year}-04`, `${year}-13`, "2001-01", "constructor"])
    expect((await gate.api(`/traffic?period=${period}`)).status, period).toBe(400);
  for (const path of ["/", "/crawlers", "/crawlers/gptbot", "/activity"])
    expect((await gate.page(`${path}?period=${year}-02`)).status, path).toBe(200);
});

describe("a crawler that disobeys", () => {
  const ROBOTS =
    "User-agent: *\nDisallow: /archive/\nAllow: /archive/free/\nDisallow: /search\nAllow: /about\n";

  test.each([
    ["gptbot", GPTBOT, [2, 0]],
    ["bytespider", BYTESPIDER, [0, 2]],
  ])("%s can be refused on just the lines that it broke", async (id, client, counts) => {
    const gate = await freshGate({ site: answer(200, {}, ROBOTS) });
    for (const path of ["/robots.txt", "/archive/a", "/archive/b", "/archive/free/a"])
      await gate.send(path, client);
    const { totals } = (await gate.api(`/traffic/${id}`)).json;
    expect([totals.disallowed, totals.disallowedClaims]).toEqual(counts);
    const open = dashboardOf(gate);
    const review = await (await open(`/crawlers/${id}`)).press("Refuse it on just these lines");
    await review.press("Confirm and save");
    expect((await gate.api("/policy")).json.rules).toMatchObject([
      { path: ["/archive/"], host: HOST, crawlers: [id], access: "block" },
      { path: ["/archive/free/"], host: HOST, crawlers: [id], access: "allow" },
    ]);
    const statuses = [];
    for (const path of ["/archive/c", "/archive/free/a", "/search", "/"])
      statuses.push((await gate.send(path, client)).status);
    expect(statuses).toEqual([403, 200, 200, 200]);
    expect((await gate.api("/urls?q=archive")).json.matching).toBe(id === "gptbot" ? 3 : 0);
  });

  test("is not offered an exception that would open what another rule refuses", async () => {
    const gate = await freshGate({ site: answer(200, {}, ROBOTS) });
    await gate.save([{ header: { "x-members": "1" }, crawlers: ["gptbot"], access: "block" }]);
    for (const path of ["/robots.txt", "/archive/a", "/search"]) await gate.send(path, GPTBOT);
    const review = await (await dashboardOf(gate)("/crawlers/gptbot")).press("Refuse it on just these lines");
    await review.press("Confirm and save");
    expect((await gate.api("/policy")).json.rules.slice(1)).toMatchObject([
      { path: ["/search"], access: "block" },
    ]);
  });

  test("is not accused because someone else read robots.txt in its name", async () => {
    const gate = await freshGate({ site: answer(200, {}, ROBOTS) });
    await gate.send("/robots.txt", { ua: "Amazonbot/0.1", ip: STRANGER });
    await gate.send("/archive/a", { ua: "Amazonbot/0.1", ip: "192.0.2.1" });
    expect((await gate.api("/traffic/amazonbot")).json.totals).toMatchObject({ verified: 1, disallowed: 0 });
    await gate.rig({ advance: DAY });
    await gate.send("/archive/a", { ua: "Amazonbot/0.1", ip: STRANGER });
    expect((await gate.api("/traffic/amazonbot")).json.totals).toMatchObject({
      disallowed: 0,
      disallowedClaims: 1,
    });
  });
});

import { beforeEach, expect, test } from "vitest";
import { dashboardOf } from "../support/forms.ts";
import { answer, freshGate, HOST, sharedGate, siteOf } from "../support/gate.ts";

const gate = await sharedGate({
  variables: { ORIGIN: "https://origin.example", SITE: "https://site.example,https://shop.example" },
});
const open = dashboardOf(gate);
const rules = async () => (await gate.api("/policy")).json.rules;
const siteSays = (text, status = 200) => {
  gate.outside.site = siteOf({ "/robots.txt": answer(status, { "content-type": "text/plain" }, text) });
};
beforeEach(() => siteSays(""));

/** Presses a button, and confirms where that is asked for. */
async function press(words) {
  const page = await (await open("/crawlers")).press(words);
  return page.text.includes("until you confirm") ? page.press("Confirm and save") : page;
}

async function rowOf(token) {
  const page = await open(`/crawlers?q=${token}`);
  const isPressed = ({ attribs }) =>
    attribs["aria-pressed"] === "true" && attribs["aria-label"].endsWith(` ${token}`);
  return [page.all(isPressed)[0]?.attribs.value, page.textAt(`crawler-${token.toLowerCase()}`)];
}

test("what the site's own robots.txt disallows is shown so, and Allow saves nothing", async () => {
  siteSays("User-agent: GPTBot\nDisallow: /\n\nUser-agent: *\nDisallow: /admin/\n");
  await gate.save([]);
  expect(await rowOf("GPTBot")).toEqual([
    "disallow",
    expect.stringContaining("Disallowed by the site's own robots.txt, line 2: Disallow: /"),
  ]);
  expect(await rowOf("CCBot")).toEqual(["allow", expect.stringContaining("Allowed except for some paths")]);
  expect(await press("Allow GPTBot")).toMatchObject({
    status: 409,
    text: expect.stringContaining("Change that line on the site"),
  });
  expect(await rules()).toEqual([]);

  await press("Block GPTBot");
  expect((await (await open("/crawlers")).press("Allow GPTBot")).text).toContain(
    "Change that line on the site",
  );
});

test("a host rule is shown with its host, and Allow leads to that rule", async () => {
  const blockOn = (host) => ({ host, crawlers: ["gptbot"], access: "block" });
  const revision = await gate.save([blockOn("shop.example"), blockOn("staging.example")]);
  expect(await rowOf("GPTBot")).toEqual([
    undefined,
    expect.stringMatching(
      /Allowed on site.example.*Blocked on shop.example by Rule 1.*Blocked on staging.example by Rule 2/,
    ),
  ]);
  expect(await press("Allow GPTBot")).toMatchObject({
    status: 409,
    links: expect.arrayContaining([`/_crawlgate/rules/1?revision=${revision}`]),
  });
});

test("monitor mode, and a robots.txt that fails, are said", async () => {
  await gate.save({ mode: "monitor", rules: [{ crawlers: ["gptbot"], access: "block" }] });
  expect(await rowOf("GPTBot")).toEqual([
    "block",
    expect.stringContaining("Disallowed by Rule 1 · not refused in monitor mode"),
  ]);
  siteSays("", 503);
  expect((await open("/crawlers")).text).toMatch(/Block refuses nothing.*site.example could not be fetched/);
  expect((await (await open("/crawlers")).press("Block Googlebot")).text).toContain(
    "so the change to it cannot be shown",
  );
});

test("the selected button saves nothing, and a note is kept or its loss confirmed", async () => {
  const rule = { note: "Too many requests", crawlers: ["ahrefsbot"], access: "block" };
  await gate.save([rule, { aiTraining: false }]);
  expect((await press("Block AhrefsBot")).text).toContain("Nothing needed saving");
  await press("Disallow AhrefsBot");
  expect(await rules()).toEqual([{ ...rule, access: "disallow" }, { aiTraining: false }]);
  expect((await (await open("/crawlers")).press("Allow AhrefsBot")).text).toContain(
    'with it the note "Too many requests"',
  );
});

test.each([
  [[], "Allow"],
  [[{ aiTraining: false }], "Disallow"],
  [[{ crawlers: ["ai-training"], access: "disallow" }], "Disallow"],
  [[{ crawlers: ["ai-training"], access: "block" }], "Block"],
])("from %j, any round of buttons that ends on %s leaves no rule behind", async (start, last) => {
  await gate.save(start);
  for (const choice of ["Allow", "Disallow", "Allow", "Block", "Allow", last]) {
    const { status } = await press(`${choice} GPTBot`);
    if (last === "Block" && choice === "Disallow") expect(status).toBe(409);
    else expect((await rowOf("GPTBot"))[0]).toBe(choice.toLowerCase());
  }
  expect(await rules()).toEqual(start);
});

test("a crawler that signs its requests says so, and its keys are listed with the feeds", async () => {
  await gate.save({ customCrawlers: [{ token: "PartnerBot", signatureAgent: "https://bot.example" }] });
  expect((await rowOf("PartnerBot"))[1]).toContain("Signature");
  expect((await open("/crawlers/feeds")).text).toMatch(/Signing keys.*bot\.example/);
});

test.each(["feeds", "ranges", "unknown", "access"])(
  "an own crawler named %s has a page of its own",
  async (token) => {
    const gate = await freshGate();
    await gate.save({ customCrawlers: [{ token }] });
    const open = dashboardOf(gate);
    const link = (await open("/crawlers")).all(
      ({ name, children }) => name === "a" && children[0]?.data === token,
    )[0];
    expect((await open(link.attribs.href.replace("/_crawlgate", ""))).text).toContain("Your own · Search");
  },
);

test("a slowed crawler's row says so, where, and by which rule", async () => {
  const rule = { crawlers: ["seo"], rateLimit: { perMinute: 30 } };
  await gate.save([rule, { ...rule, host: "shop.example", path: "/cart/", rateLimit: { perMinute: 1 } }]);
  expect((await rowOf("AhrefsBot"))[1]).toMatch(
    /Allowed.*Slowed to 30 requests a minute by Rule 1.*Slowed to 1 request a minute on shop.example\/cart\/ by Rule 2/,
  );
  expect((await rowOf("GPTBot"))[1]).not.toContain("Slowed");
  await gate.save({ mode: "monitor", rules: [rule] });
  expect((await rowOf("AhrefsBot"))[1]).toContain("no 429 in monitor mode");
  await gate.save([rule, { crawlers: ["ahrefsbot"], access: "block" }]);
  expect((await rowOf("AhrefsBot"))[1]).not.toContain("Slowed");
});

test("a block by type or header is shown in the crawler's row and on its page, unless it is lifted", async () => {
  const byType = { crawlers: ["ai-training"], path: "/docs/", types: ["pdf"], access: "block" };
  const byHeader = { crawlers: ["gptbot"], header: { "x-paywall": "1" }, access: "block" };
  await gate.save([byType, byHeader, { crawlers: ["ccbot"], path: "/docs/", access: "allow" }]);
  const words =
    "Blocked on PDFs in /docs/ by Rule 1Blocked on the whole site where your server sends x-paywall: 1, by Rule 2";
  expect(await rowOf("GPTBot")).toEqual(["allow", expect.stringContaining(words)]);
  expect((await open("/crawlers/gptbot")).text).toContain(words);
  for (const token of ["CCBot", "Googlebot"]) expect((await rowOf(token))[1]).not.toContain("Blocked");
  await gate.save({ mode: "monitor", rules: [byType] });
  expect((await rowOf("GPTBot"))[1]).toContain("by Rule 1 · not refused in monitor mode");
});

test("a line that is not refused, since its exception would open another block, is named with the reason", async () => {
  const robots = "User-agent: *\nDisallow: /archive/\nAllow: /archive/free/\nDisallow: /search\n";
  const own = await freshGate({ site: answer(200, {}, robots) });
  const crawlerPage = () => dashboardOf(own)("/crawlers/gptbot");
  for (const path of ["/robots.txt", "/archive/a", "/search"])
    await own.send(path, { ua: "GPTBot/1.4", ip: "192.0.2.17" });
  expect((await crawlerPage()).text).not.toContain("leaves out");

  await own.save([{ header: { "x-members": "1" }, crawlers: ["gptbot"], access: "block" }]);
  const reason = `leaves out ${HOST}/archive/. robots.txt allows a part of that, and an exception for that part would also open what another of your rules closes.`;
  const page = await crawlerPage();
  const review = await page.press("Refuse it on just these lines");
  await review.press("Confirm and save");
  for (const { text } of [page, review, await crawlerPage()]) expect(text).toContain(reason);
});

test("a rate limit that has ended reads so wherever its rule is described", async () => {
  const revision = await gate.save([
    { crawlers: ["bingbot"], rateLimit: { perMinute: 30, until: "2020-01-01" } },
  ]);
  for (const path of ["/rules", `/history/${revision}`])
    expect((await open(path)).text).toContain("Ended at 2020-01-01: a limit of 30 requests a minute");
  expect((await open("/rules/1")).text).toContain("This limit has ended");
  expect((await rowOf("bingbot"))[1]).not.toContain("Slowed");
});

test("a feed that has moved is not yet fetched, whatever its old URL answered", async () => {
  const own = await freshGate();
  const rowAt = async (id) => (await dashboardOf(own)("/crawlers/feeds")).textAt(`feed-${id}`);
  own.outside.overrides.set("ccbot", answer(500));
  for (const id of ["ccbot", "gptbot"]) await own.api(`/feeds/${id}/refresh`, { method: "POST" });
  expect(await rowAt("ccbot")).toMatch(/Failing.*500.*Never/);
  expect(await rowAt("ccbot")).not.toContain("last good list");
  expect(await rowAt("gptbot")).toContain("Fresh");
  await own.save({
    feedUrls: { ccbot: "https://mirror.example/c.json", gptbot: "https://mirror.example/g.json" },
  });
  for (const id of ["ccbot", "gptbot"])
    expect(await rowAt(id)).toMatch(/mirror.example.*Not fetched yet.*Never/);
  expect(await rowAt("ccbot")).not.toContain("500");
});

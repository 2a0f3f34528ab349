import { join } from "node:path";
import { expect, test } from "vitest";
import { BUILT_IN } from "../../src/core/crawlers/catalogue.ts";
import { folderWith, runProgram } from "../support/cli.ts";
import { NFT, NGINX, nginxCheck, nginxConf } from "../support/firewalls.ts";
import { answer, freshGate, sharedGate } from "../support/gate.ts";

const gate = await sharedGate();
const CUSTOMERS = "34.116.0.0/24";
// Every feed has a block of its own, and overlaps every other in a second.
for (const [index, id] of [...BUILT_IN.feeds.keys()].entries())
  gate.outside.feeds.set(id, [`45.1.${index * 2}.0/24`, "45.2.0.0/24"]);
gate.outside.feeds
  .set("google-common", [
    "66.249.66.32/27",
    "66.249.66.0/27",
    "2001:4860:4801:2::/64",
    "2001:4860:4801:3::/64",
  ])
  .set("google-customer-fetchers", [CUSTOMERS])
  .set("bingbot", ["40.77.167.0/24", "66.249.66.0/28", "2620:1ec:c::10/128", "2620:1ec:c::20/124"]);
await gate.cronHour();
const ranges = (file, options) => gate.send(`/_crawlgate/ranges/crawlers/${file}`, options);

test("a crawler's list is collapsed, needs no credential, and comes by family", async () => {
  expect(await ranges("googlebot.txt")).toMatchObject({
    status: 200,
    text: "66.249.66.0/26\n2001:4860:4801:2::/63\n",
  });
  expect((await ranges("googlebot.txt?family=4")).text).toBe("66.249.66.0/26\n");
  expect((await ranges("Googlebot%2C%20youbot,googlebot.txt?family=4")).text).toBe(
    "66.249.66.0/26\n68.67.112.0/24\n",
  );
  expect((await ranges("googlebot.json?family=6")).json).toMatchObject({
    crawlers: ["googlebot"],
    feeds: ["google-common"],
    prefixes: [{ ipv6Prefix: "2001:4860:4801:2::/63" }],
  });
});

test("no purpose has a feed that an operator's customers can steer, though a crawler's own list does", async () => {
  const { json, text } = await ranges("search,ai-training,ai-search,user-fetch,ads,seo,preview.json");
  expect(text).not.toContain(CUSTOMERS);
  expect(json.feeds.filter((id) => BUILT_IN.feeds.get(id).isSteerable)).toEqual([]);
  expect(json.leftOut).toEqual(expect.arrayContaining(["google-apps-script", "chatgpt-user"]));
  expect(await ranges("google-apps-script.txt")).toMatchObject({
    text: expect.stringContaining(CUSTOMERS),
    headers: { "crawlgate-steerable": "google-apps-script" },
  });
});

test("a steerable crawler that shares its feed does not bring it into a purpose, and is flagged by name", async () => {
  expect((await ranges("googlebot,user-fetch.json")).json.leftOut).toContain("claude-user");
  expect((await ranges("claude-user.json")).json.steerable).toEqual(["claude-user"]);
});

test("every format names the crawlers that have no list, or an incomplete one", async () => {
  const get = (format) => ranges(`yandexbot,amazonbot.${format}`);
  for (const format of ["txt", "json", "nginx", "nft", "csv"])
    expect((await get(format)).headers).toMatchObject({
      "crawlgate-no-list": "yandexbot",
      "crawlgate-incomplete": "amazonbot",
    });
  expect((await get("json")).json).toMatchObject({ noList: ["yandexbot"], incomplete: ["amazonbot"] });
  for (const format of ["nginx", "nft"])
    expect((await get(format)).text).toMatch(/^# .*no list of their addresses: yandexbot$/m);
  expect((await ranges("search.json")).json.noList).toContain("baiduspider");
});

test("Cloudflare's list has each prefix as narrow as it was published", async () => {
  expect((await ranges("bingbot.csv")).text).toBe(
    ["40.77.167.0/24", "66.249.66.0/28", "2620:1ec:c::10/128", "2620:1ec:c::20/124"]
      .map((prefix) => `${prefix},crawlgate bingbot\n`)
      .join(""),
  );
});

test.each([
  ["googlbot.txt", 404, 'Did you mean "googlebot"?'],
  ["google-extended.txt", 404, "a crawler that fetches pages"],
  ["yandexbot.txt", 404, "no list of their addresses: yandexbot"],
  ["googlebot", 404, "and a format"],
  ["googlebot.constructor", 404, "and a format"],
  [",.txt", 404, "Name crawlers"],
  ["googlebot.txt?family=ipv4", 400, "4 or 6"],
  ["googlebot.txt?partial=yes", 400, "1 or 0"],
  ["googlebot.nft?table=a;flush%20ruleset", 400, "name of an nftables table"],
])("%s is a %d", async (file, status, error) =>
  expect(await ranges(file)).toMatchObject({ status, json: { error: expect.stringContaining(error) } }),
);

test("an owner's own crawler is not public", async () => {
  await gate.save({
    customCrawlers: [{ token: "PartnerBot", purpose: "search", ranges: ["203.0.113.0/24"] }],
  });
  expect((await ranges("partnerbot.txt")).status).toBe(404);
  expect((await ranges("search.json")).text).not.toMatch(/partnerbot|203\.0\.113/);
});

test.skipIf(!NGINX)(
  "nginx loads a purpose's list with no warning, though it warns of the feeds joined by hand",
  async () => {
    const check = (list) => {
      const folder = folderWith({
        list,
        "nginx.conf": nginxConf("geo $crawler { default 0; include list; }"),
      });
      return runProgram(NGINX, nginxCheck(folder));
    };
    expect(await check((await ranges("search,ai-training.nginx")).text)).toMatchObject({
      code: 0,
      stderr: "",
    });
    const byHand = ["gptbot", "ccbot"]
      .flatMap((id) => gate.outside.feeds.get(id))
      .map((prefix) => `${prefix} 1;\n`);
    expect((await check(byHand.join(""))).stderr).toContain("duplicate network");
  },
);

test.skipIf(!NFT).each([
  ["search,ai-training.nft", "inet filter c ip saddr @crawlgate_ai_training_search_v4"],
  ["gptbot.nft?table=mine", "inet mine c ip6 saddr @crawlgate_gptbot_v6"],
  ["bingbot.nft?family=6", "inet filter c ip6 saddr @crawlgate_bingbot_v6"],
])("nft accepts %s, and a rule that uses it", async (file, rule) => {
  const list = `${(await ranges(file)).text}add chain ${rule.split(" ", 3).join(" ")}\nadd rule ${rule} accept\n`;
  expect(await runProgram(NFT, ["-c", "-f", join(folderWith({ list }), "list")])).toMatchObject({
    code: 0,
    stderr: "",
  });
});

test("a feed with no copy is a 503 that names it unless partial=1, and the ETag follows the feeds", async () => {
  const gate = await freshGate();
  const get = (file, options) => gate.send(`/_crawlgate/ranges/crawlers/${file}`, options);
  gate.outside.overrides.set("gptbot", answer(500));
  expect(await get("gptbot,bingbot.txt")).toMatchObject({
    status: 503,
    json: { error: expect.stringContaining("yet: gptbot.") },
  });
  expect((await get("gptbot.txt?partial=1")).status).toBe(503);
  const partial = await get("gptbot,bingbot.txt?partial=1");
  expect(partial).toMatchObject({
    text: "40.77.167.0/24\n",
    headers: { "crawlgate-missing-feeds": "gptbot" },
  });
  const headers = { "if-none-match": partial.headers.etag };
  expect((await get("gptbot,bingbot.txt?partial=1", { headers })).status).toBe(304);

  gate.outside.overrides.delete("gptbot");
  await gate.cronHour();
  await expect
    .poll(() => get("gptbot,bingbot.txt?partial=1", { headers }))
    .toMatchObject({ status: 200, text: "40.77.167.0/24\n192.0.2.16/28\n" });
});

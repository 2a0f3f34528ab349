import { expect, test } from "vitest";
import { BUILT_IN, extendCatalogue } from "../../../src/core/crawlers/catalogue.ts";
import { canBeDisproved, PURPOSES } from "../../../src/core/crawlers/crawler.ts";
import { OPERATORS } from "../../../src/core/crawlers/operators.ts";

const CHROME =
  "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36";

const claimOf = (userAgent, catalogue = BUILT_IN) => catalogue.readClaim(userAgent)?.crawler.id;

test.each([
  ["Mozilla/5.0 (iPhone) Safari/604.1 (Applebot/0.1; +http://www.apple.com/go/applebot)", "applebot"],
  ["Mozilla/5.0 Safari/600.2.5(Applebot/0.1)", "applebot"],
  ["iTMS", "itms"],
  ["GOOGLEBOT", "googlebot"],
  ["Googlebot 2.1", "googlebot"],
  ["Googlebot-Image/1.0", "googlebot-image"],
  ["Nokia (compatible; Googlebot-Mobile/2.1)", "googlebot"],
  ["Mozilla/5.0 (compatible; GoogleOther) Chrome/1", "googleother"],
  ["Mozilla/5.0 (compatible; Google-InspectionTool/1.0;)", "google-inspectiontool"],
  ["AdsBot-Google (+http://www.google.com/adsbot.html)", "adsbot-google"],
  ["X (compatible; Mediapartners-Google/2.1; +http://www.google.com/bot.html)", "mediapartners-google"],
  ["Mozilla/5.0 (compatible;PetalBot;+https://webmaster.petalsearch.com/site/petalbot)", "petalbot"],
  [
    "Mozilla/5.0 (KHTML, like Gecko); compatible; GPTBot/1.4; robots.txt; +https://openai.com/gptbot",
    "gptbot",
  ],
  ["Mozilla/5.0 (compatible; Yahoo! Slurp; http://help.yahoo.com/)", "slurp"],
  ["Applebot-Extended/1.0", "applebot-extended"],
  ["Mozilla/5.0 (compatible; DuckDuckBot-Https/1.1; https://duckduckgo.com/duckduckbot)", "duckduckbot"],
  ["Mozilla/5.0 (compatible; YandexImages/3.0; +http://yandex.com/bots)", "yandeximages"],
  ["Mozilla/5.0 (compatible; PanguBot +https://example.com)", "pangubot"],
  ["TerraCotta https://example.com", "terracotta"],
  ["Mozilla/5.0 (compatible; Kangaroo Bot/1.0)", "kangaroo bot"],
  ["bigsur.ai (+https://example.com)", "bigsur.ai"],
  [`${CHROME} PlayStore-Google`, "playstore-google"],
  [`${CHROME} Devin/1.0`, "devin"],
  ["Baiduspider+(+http://www.baidu.com/search/spider.htm)", "baiduspider"],
  ["Mozilla/5.0 (compatible; Baiduspider+(+http://www.baidu.com/search/spider.htm))", "baiduspider"],
  ["Mozilla/5.0 (compatible; Yahoo Link Preview; https://help.yahoo.com/)", "yahoo link preview"],
])("%s claims %s, also with + for its spaces", (userAgent, id) => {
  expect(claimOf(userAgent)).toBe(id);
  expect(claimOf(userAgent.replaceAll(" ", "+"))).toBe(id);
});

test.each(["Reader/1.0 (+https://example.com/?q=a+Googlebot/2.1)", "Slurp+", "Slurp+/2.4"])(
  "the + in %s is no space",
  (userAgent) => expect(claimOf(userAgent)).toBeUndefined(),
);

test.each([
  "",
  "Reader/1.0 like Googlebot",
  "Reader/1.0 (like Googlebot/2.1)",
  "Reader (compatible with Googlebot)",
  "Reader/1.0 (a gateway) Googlebot",
  "Probe/1.0 (Fake-Googlebot; x)",
  "Reader/1.0 (+https://example.com/googlebot)",
  "Reader/1.0 (+claudebot@example.com)",
  "Mozilla/5.0 (Linux; Android 9; CUBOT X19) DuckDuckGo/5 YandexSearch/7 baiduboxapp/11",
  "Mozilla/5.0 (Linux; Android 10; YETI) Chrome/120",
  "AppleCoreMedia/1.0.0 Podcasts/1",
  "Mozilla/5.0 (compatible; Adsbot/3.1)",
  "Mozilla/5.0 Chrome-Lighthouse",
  `${CHROME} like Googlebot`,
  "Mozilla/5.0 (Linux; Android 10; YAK) Chrome/120",
  "Devin's reader (Devin)",
  "Kangaroo/1.0",
  "Kangaroo Botanist/1.0",
  "Reader/1.0 (+https://bigsur.ai/)",
])("%j is no claim, nor with + for its spaces", (userAgent) => {
  expect(claimOf(userAgent)).toBeUndefined();
  expect(claimOf(userAgent.replaceAll(" ", "+"))).toBeUndefined();
});

test.each([
  "facebookexternalhit/1.1",
  "iTMS;",
  "Amazonbot/0.1",
  "Baiduspider/2.0",
  "AppEngine-Google;",
  "Claude-User (claude-code/2)",
])("adding %s does not hide a claim to be Googlebot", (other) => {
  expect(claimOf(`${other} Googlebot/2.1`)).toBe("googlebot");
  expect(claimOf(`Googlebot/2.1; ${other}`)).toBe("googlebot");
});

test("Claude-User is shared with honest clients only as Claude Code sends it", () => {
  expect(
    BUILT_IN.readClaim("Claude-User (claude-code/2.1.300; +https://support.anthropic.com/)").isShared,
  ).toBe(true);
  expect(BUILT_IN.readClaim("Mozilla/5.0 (compatible; Claude-User/1.0)").isShared).toBe(false);
});

test.each(["NotebookLM", "YandexMarket", "YandexMetrika"])(
  "the iPhone app %s is an honest client",
  (name) => {
    expect(BUILT_IN.readClaim(`${name}/4.5 CFNetwork/1498.700.2 Darwin/23.6.0`).isShared).toBe(true);
    expect(BUILT_IN.readClaim(`Mozilla/5.0 (compatible; ${name}/1.0)`).isShared).toBe(false);
  },
);

test("every catalogued token claims its own crawler, and refers only to what exists", () => {
  for (const {
    id,
    token,
    aliases = [],
    feeds = [],
    variantOf,
    trainingTokens = [],
    operator,
  } of BUILT_IN.crawlers.values()) {
    for (const name of [token, ...aliases]) expect(claimOf(`Mozilla/5.0 (compatible; ${name}/1.0)`)).toBe(id);
    for (const feed of feeds) expect(BUILT_IN.feeds.has(feed), feed).toBe(true);
    for (const other of [variantOf ?? id, ...trainingTokens])
      expect(BUILT_IN.crawlers.has(other), other).toBe(true);
    // Nobody is refused on the word of an operator whose page we cannot point to.
    if (operator.page || canBeDisproved(BUILT_IN.crawlers.get(id)))
      expect(operator.page, id).toMatch(/^https:/);
  }
});

test("an owner's crawler comes before a built-in one whose text it carries", () => {
  const catalogue = extendCatalogue([{ token: "Lumar", purpose: "seo", ranges: ["192.0.2.0/24"] }]);
  expect(claimOf("Mozilla/5.0 (compatible; Googlebot/2.1) Lumar/1", catalogue)).toBe("lumar");
});

test("shadowing a built-in replaces its checks, and keeps how it is told things", () => {
  const { crawlers } = extendCatalogue([{ token: "Applebot", purpose: "search", ranges: ["192.0.2.0/24"] }]);
  expect(crawlers.get("applebot")).toMatchObject({
    feeds: [],
    hosts: undefined,
    ranges: ["192.0.2.0/24"],
    fallback: "googlebot",
    dialect: { aiAnswers: ["nosnippet"] },
  });
});

test("no token is catalogued twice, or is the name of a purpose", () => {
  const names = OPERATORS.flatMap(({ crawlers }) => crawlers)
    .flatMap(({ token, aliases = [] }) => [token, ...aliases])
    .map((token) => token.toLowerCase())
    .concat(PURPOSES);
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});

test("each of 200 own crawlers is found, with dots or spaces in its token and first words in common", () => {
  const tokens = Array.from({ length: 50 }, (_, n) => [
    `Acme${n}`,
    `Acme${n} Link Checker`,
    `Acme Reader.v${n}`,
    `acme${n}.example`,
  ]).flat();
  const catalogue = extendCatalogue(tokens.map((token) => ({ token, purpose: "seo" })));
  for (const token of tokens) {
    for (const userAgent of [
      token,
      `${token.toUpperCase()}/1.0`,
      `${CHROME} ${token}`,
      `X (compatible; ${token}; a)`,
    ])
      expect(claimOf(userAgent, catalogue), userAgent).toBe(token.toLowerCase());
  }
  for (const userAgent of [CHROME, "Acme/1.0", "Acme1 Link/1.0", "acme1-example/1.0", "acme1.example.org/1"])
    expect(claimOf(userAgent, catalogue), userAgent).toBeUndefined();
});

test("the training opt-out closes collectors of training data, and not those that may send visitors", () => {
  for (const id of [
    "bravebot",
    "exasearchbot",
    "nagetbot",
    "yandeximages",
    "yandexadditional",
    "yiyanbot",
    "diffbot",
    "diffbot-user",
    "tiktokspider",
  ])
    expect(BUILT_IN.crawlers.get(id).dialect.aiTraining, id).toBeUndefined();
  for (const id of ["ai2bot", "deepseekbot", "omgili", "pangubot", "bytespider"])
    expect(BUILT_IN.crawlers.get(id).dialect.aiTraining, id).toBe("disallow");
});

const INSTAGRAM =
  "Mozilla/5.0 (Linux; Android 14; Pixel 8; wv) AppleWebKit/537.36 Chrome/127.0.0.0 Mobile Safari/537.36 Instagram 343.0 Android (34/14; 420dpi; 1080x2400; Google/google; Pixel 8; shiba; en_US)";
const PHONE = "Mozilla/5.0 (Linux; Android 14; Fairphone; FP5) AppleWebKit/537.36 Chrome/127.0.0.0 Mobile";

test.each([
  ["Google", INSTAGRAM, false],
  ["shiba", INSTAGRAM, false],
  ["Fairphone", PHONE, false],
  ["Vivaldi", `${CHROME} Vivaldi/7.0`, false],
  ["Google", "Google/1.0", true],
  ["Pinterest", "Mozilla/5.0 (compatible; Pinterest/1.0; +https://pinterest.example)", true],
  ["Partner", `${PHONE} Partner/1.0`, true],
  ["PartnerBot", `${INSTAGRAM} PartnerBot/1.0`, true],
])(
  "an own crawler's name is no claim where it describes a person's device or app: %s (%#)",
  (token, userAgent, isClaim) => {
    const catalogue = extendCatalogue([{ token, purpose: "search", ranges: ["192.0.2.0/24"] }]);
    expect(claimOf(userAgent, catalogue)).toBe(isClaim ? token.toLowerCase() : undefined);
  },
);

import { describe, expect, test } from "vitest";
import { BUILT_IN, extendCatalogue } from "../../src/core/crawlers/catalogue.ts";
import { readUnknownBot } from "../../src/core/crawlers/unknown-bot.ts";
import { validatePolicy } from "../../src/core/policy/input/validate.ts";
import { dataFile, dataLines, hasData } from "../support/shared-data.ts";

const reportedCrawlers = () => dataLines("user-agents/crawlers.tsv").map((line) => line.split("\t")[1]);

/** The names of AI agents that are not in the catalogue, by reason. */
const LEFT_OUT = {
  "an ordinary word": ["Code", "Operator", "Spider"],
  "a company, and no product token": ["OpenAI"],
  "a browser or an editor, which people read pages with": ["Cursor", "Lightpanda", "Trae"],
  "a catalogued name with its version": ["Brightbot 1.0", "iaskspider/2.0", "MistralAI-User/1.0"],
  "a catalogued name in other capitals": ["Meta-ExternalAgent", "Meta-ExternalFetcher", "webzio-extended"],
};

/** Names by which a string shows whose it is, beside the catalogue's own tokens and operators. */
const BRANDS = /\b(?:bing(?:bot|preview)|msn|facebook|twitter|moz\.com|seomoz|aspiegel|tiktok|nhn)/i;

/** Operators' names that begin words of other user agents, `Mozilla` and `AppleWebKit` among them. */
const COMMON_WORDS = new Set(["Apple", "Exa", "Meta", "Moz", "Mozilla", "Twin", "X"]);

/** The strings that mention an operator or a token and claim nobody, by reason. */
const NO_CLAIM = {
  "another's client, which only mentions the operator": [
    /like (?:Googlebot|FeedFetcher-Google|TwitterBot)|with Googlebot|Fake-Googlebot|Following Mediapartners/,
    /^Gwene\/|code\.google\.com\/p\/|@googlegroups\.com|@LinkArchiver|BrandVerity/,
  ],
  "Yahoo Japan and Exalead are other companies than Yahoo and Exa": [/Y!J|exabot\.com/],
  "another product of a company that is catalogued for one crawler, whose name it does not borrow": [
    /cloudflare|aihit\.com|^MeltwaterNews|^Iframely|^AliyunSecBot|^Klaviyo\//i,
  ],
  "people's apps send the same product name": [/^Pinterest\/|MetaIAB/],
  "it fetches what a person opens in their mail or asks a CDN for, and people's requests are not recorded": [
    /GoogleImageProxy|YahooMailProxy|^Amazon CloudFront$/,
  ],
  "it checks a certificate, an app link or uptime for the site's owner, from addresses that no feed lists": [
    /Google.Trust.Services|Google-Certificates-Bridge|GoogleAssociationService|GoogleStackdriver|Baidu-YunGuanCe/,
  ],
  "a retired service, whose hosts are not known": [
    /Slurp China|^librabot|YahooCacheSystem|Google Favicon|Google-PhysicalWeb|Google-Area120/,
    /Google-Structured-Data-Testing-Tool|developers\.google\.com\/\+\/web\/snippet/,
  ],
  "its operator's list of crawlers does not have it, so neither its purpose nor its addresses are known": [
    /Google-Ad(?:words|s)-|^google-xrawler|^BaiduAdsBot|Meta-ExternalHit|^NAVER Blog/i,
  ],
};

describe.skipIf(!hasData)("the catalogue on others' lists", () => {
  test("every name of an AI agent is a crawler's token, or is left out for a reason", () => {
    const names = Object.keys(JSON.parse(dataFile("user-agents/ai-agents.json")));
    const crawlers = new Map();
    const others = [];
    for (const name of names) {
      const crawler = BUILT_IN.readClaim(`${name}/1.0`)?.crawler;
      const tokens = crawler ? [crawler.token, ...(crawler.aliases ?? [])] : [];
      const key = name.toLowerCase();
      if (tokens.some((token) => token.toLowerCase() === key) && !crawlers.has(key))
        crawlers.set(key, crawler);
      else others.push(name);
    }
    expect(others.sort()).toEqual(Object.values(LEFT_OUT).flat().sort());
    expect(new Set(crawlers.values()).size).toBeGreaterThanOrEqual(120);
  });

  test("every reported string of a catalogued operator is a claim, or is none for a reason", () => {
    const names = [...BUILT_IN.crawlers.values()].flatMap(({ token, operator }) => [token, operator.name]);
    const mentions = new RegExp(`\\b(?:${names.filter((name) => !COMMON_WORDS.has(name)).join("|")})`, "i");
    const strings = reportedCrawlers().filter((text) => mentions.test(text) || BRANDS.test(text));
    const unclaimed = strings.filter((text) => !BUILT_IN.readClaim(text));
    const exceptions = Object.values(NO_CLAIM).flat();
    expect(unclaimed.filter((text) => !exceptions.some((pattern) => pattern.test(text)))).toEqual([]);
    expect(exceptions.filter((pattern) => !unclaimed.some((text) => pattern.test(text)))).toEqual([]);
    expect(strings.length - unclaimed.length).toBeGreaterThan(350);
  });

  test("a user agent makes the same claim with + for its spaces, as IIS logs it", () => {
    const traps = dataLines("user-agents/traps.tsv").map((line) => line.split("\t")[2]);
    const claimOf = (text) => {
      const claim = BUILT_IN.readClaim(text);
      return `${claim?.crawler.id} ${claim?.isShared}`;
    };
    const userAgents = [...dataLines("user-agents/browsers.txt"), ...traps, ...reportedCrawlers()];
    expect(userAgents.filter((text) => claimOf(text.replaceAll(" ", "+")) !== claimOf(text))).toEqual([]);
  });

  test("no browser or app is an unknown bot", () =>
    expect(dataLines("user-agents/browsers.txt").filter((text) => readUnknownBot(text, BUILT_IN))).toEqual(
      [],
    ));

  test("every unknown bot can be adopted, is then claimed, and takes no browser with it", () => {
    const bots = reportedCrawlers()
      .map((text) => ({ text, token: readUnknownBot(text, BUILT_IN) }))
      .filter(({ token }) => token);
    expect(bots.length).toBeGreaterThan(650);
    for (const { text, token } of bots) {
      expect(BUILT_IN.crawlers.has(token.toLowerCase()), token).toBe(false);
      expect(validatePolicy({ version: 1, customCrawlers: [{ token }] }).issues ?? [], token).toEqual([]);
      expect(extendCatalogue([{ token, purpose: "seo" }]).readClaim(text)?.crawler.token, text).toBe(token);
    }
    const { readClaim } = extendCatalogue(bots.map(({ token }) => ({ token, purpose: "seo" })));
    expect(dataLines("user-agents/browsers.txt").filter((text) => readClaim(text))).toEqual([]);
  });
});

import { expect, test } from "vitest";
import { BUILT_IN, extendCatalogue } from "../../../src/core/crawlers/catalogue.ts";
import { readUnknownBot } from "../../../src/core/crawlers/unknown-bot.ts";
import { validatePolicy } from "../../../src/core/policy/input/validate.ts";

const CHROME = "AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0.0.0 Safari/537.36";

test.each([
  ["Mozilla/5.0 (compatible; AcmeBot/2.0; +https://acme.example/otherbot)", "AcmeBot"],
  ["acme-crawler (ops@acme.example; 203.0.113.7)", "acme-crawler"],
  ["ACMESPIDER", "ACMESPIDER"],
  ["AcmeBot-Images 1.0", "AcmeBot-Images"],
  ["Acme web spider/4.0(+https://acme.example/help)", "Acme web spider"],
  ["Acme Crawler v1.0", "Acme Crawler"],
  ["Acme Uptime Bot Mozilla/5.0", "Acme Uptime Bot"],
  ["Mozilla/5.0 (compatible; acme.example_bot +https://acme.example)", "acme.example_bot"],
  ["Mozilla/5.0 (compatible) AcmeBot (+https://acme.example)", "AcmeBot"],
  [`Mozilla/5.0 (X11; Linux x86_64) ${CHROME} AcmeBot`, "AcmeBot"],
  [`Mozilla/5.0 (Linux; Android 9; CUBOT X19) ${CHROME} (compatible; AcmeBot/1.0)`, "AcmeBot"],
  ["AcmeBot/1.0 (Linux; Android 9)", "AcmeBot"],
  ["AcmeBot (like TwitterBot)", "AcmeBot"],
])("%s names %s, and claims it once it is adopted", (userAgent, token) => {
  expect(readUnknownBot(userAgent, BUILT_IN)).toBe(token);
  expect(validatePolicy({ version: 1, customCrawlers: [{ token }] }).issues).toBeUndefined();
  const catalogue = extendCatalogue([{ token, purpose: "seo" }]);
  expect(catalogue.readClaim(userAgent).crawler.token).toBe(token);
  expect(readUnknownBot(userAgent, catalogue)).toBeUndefined();
});

test.each([
  ["a browser", `Mozilla/5.0 (X11; Linux x86_64) ${CHROME}`],
  ["a CUBOT phone", `Mozilla/5.0 (Linux; Android 8.0.0; CUBOT_P20) ${CHROME}`],
  ["a CUBOT phone in an app", "App 300.0 (29/10; 320dpi; CUBOT; KingKong) [FBMF/CUBOT;FBDV/CUBOT X19;]"],
  ["a phone called Spider", `Mozilla/5.0 (Linux; Android 7.0; Spider Pro) ${CHROME}`],
  ["an app that people read with", "Tweetbot/53300 CFNetwork/1335.0.3"],
  ["letters within a word", "fuboTV/4.75.0 (Botanica; Caboto)"],
  ["a claim", "AcmeBot/1.0 (compatible; Googlebot/2.1)"],
  ["a comparison", "Reader/1.0 (treat like Googlebot)"],
  ["a catalogued name that is no claim", "Reader/1.0 (a gateway) Googlebot"],
  ["a name that starts with a catalogued one", "Googlebot Tester/1.0"],
  ["a name that starts with a platform", "Linux Crawler/1.0"],
  ["a URL", "Reader/1.0 (+https://acme.example/acmebot/1.0?by=acmebot;)"],
  ["a path", "Reader/1.0 /home/someone/acmebot/run"],
  ["an e-mail address", "Reader/1.0 (acmebot@acme.example; someone@acmebot.example)"],
  ["a host name", "acmebot.example.com/1.0"],
  ["an address within the name", "acmebot-203-0-113-7/1.0"],
  ["a kind of client with no name", "Mozilla/5.0 (compatible; Web Crawler; bot/1.0)"],
  ["markup", "<b>AcmeBot</b>"],
  ["a name too long for a token", `${"A".repeat(62)}Bot/1.0`],
  ["a name far into the user agent", `${"a/1 ".repeat(200)}AcmeBot/1.0`],
])("%s names no unknown bot", (_, userAgent) => expect(readUnknownBot(userAgent, BUILT_IN)).toBeUndefined());

const IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_1 like Mac OS X) AppleWebKit/605.1.15 Mobile/15E148";

test.each([
  [`${IPHONE} Talbots/5.2`, "Talbots"],
  [`${IPHONE} SpiderSolitaire/3.0`, "SpiderSolitaire"],
  [`Mozilla/5.0 (Linux; Android 14; Pixel 8; wv) ${CHROME} iRobot/7.1`, "iRobot"],
])("a person in %s is no unknown bot, and no claim once %s is an own crawler", (userAgent, token) => {
  expect(readUnknownBot(userAgent, BUILT_IN)).toBeUndefined();
  expect(extendCatalogue([{ token, purpose: "seo" }]).readClaim(userAgent)).toBeUndefined();
});

test.each([
  `${IPHONE} Safari/604.1 Talbots/5.2`,
  "iRobot/7.1 CFNetwork/1568 Darwin/24.1.0",
  `Mozilla/5.0 (X11; Linux x86_64) ChatBot/1.0 ${CHROME} Electron/33.0.0`,
])("the app %s is no unknown bot", (userAgent) =>
  expect(readUnknownBot(userAgent, BUILT_IN)).toBeUndefined(),
);

test("a bot in an app's browser is known by the address that it gives", () =>
  expect(readUnknownBot(`${IPHONE} AcmeBot/1.0 (+https://acme.example)`, BUILT_IN)).toBe("AcmeBot"));

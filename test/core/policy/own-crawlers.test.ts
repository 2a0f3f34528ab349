import { expect, test } from "vitest";
import { validatePolicy } from "../../../src/core/policy/input/validate.ts";

const read = (...customCrawlers) => validatePolicy({ version: 1, customCrawlers });
const many = (length, more) => Array.from({ length }, (_, n) => ({ token: `Bot${n}`, ...more?.(n) }));

test.each([
  ["https://bot.example", "https://bot.example"],
  [" HTTPS://Bot.Example:443/ ", "https://bot.example"],
  ['"https://bot.example"', "https://bot.example"],
  ["“https://bot.example”", "https://bot.example"],
  ['Signature-Agent: sig1="https://bot.example"', "https://bot.example"],
  ["https://bot.example/keys.json", "https://bot.example/keys.json"],
])("the signer %j is %s", (signatureAgent, normal) => {
  expect(read({ token: "Bot", signatureAgent }).policy.customCrawlers[0].signatureAgent).toBe(normal);
});

test.each(["bot.example", "http://bot.example", "https://bot.example/?v=2"])(
  "the signer %j is refused, with what was meant",
  (signatureAgent) => {
    expect(read({ token: "Bot", signatureAgent }).issues).toMatchObject([
      { path: "customCrawlers[0].signatureAgent", suggestion: "https://bot.example" },
    ]);
  },
);

test("a token may hold dots and spaces, but not a part of a browser's user agent", () => {
  const isTaken = (token) => read({ token }).policy !== undefined;
  expect(["archive.org_bot", "Sogou web spider"].map(isTaken)).toEqual([true, true]);
  expect(
    ["Mobile Safari", "Windows NT 10.0", "Intel Mac OS X", "like Gecko", "Bot.", "A\nB"].filter(isTaken),
  ).toEqual([]);
});

test.each(["feedUrl", "signatureAgent"])("200 own crawlers are allowed, 20 of them with a %s", (key) => {
  const withUrls = (most) => many(200, (n) => n < most && { [key]: `https://bot${n}.example/` });
  expect(read(...withUrls(20)).issues).toBeUndefined();
  expect(read(...withUrls(21)).issues).toMatchObject([
    { path: `customCrawlers[20].${key}`, message: expect.stringContaining("limit is 20") },
  ]);
  expect(read(...many(201)).issues).toMatchObject([{ message: expect.stringContaining("limit is 200") }]);
});

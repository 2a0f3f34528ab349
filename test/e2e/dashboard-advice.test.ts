import { expect, test } from "vitest";
import { dashboardOf } from "../support/forms.ts";
import { sharedGate } from "../support/gate.ts";

const gate = await sharedGate();
const review = async (path, typed) =>
  (await (await dashboardOf(gate)(path)).press("Review changes", typed)).text;

test.each([
  [{ trustedIps: "198.51.100.7/8" }, "saved as 198.0.0.0/8, which is 16,777,216 addresses"],
  [{ trustedIps: "198.0.0.0/8" }, "an impostor at any of them"],
  [{ "token-0": "PartnerBot", "ranges-0": "2001:db8::7/32" }, "write just 2001:db8::7."],
  [{ "token-0": "Google", "ranges-0": "66.249.66.0/27" }, "also send the name Google"],
  [{ feedUrls: "https://mirror.example/a.json" }, 'name is missing before "https://mirror.example/a.json"'],
  [{ feedUrls: "applebot" }, 'URL is missing after "applebot"'],
  [{ feedUrls: "applebot:https://mirror.example/a.json" }, "Confirm and save"],
])("Settings answers %j with %j", async (typed, words) => {
  await gate.save([]);
  expect(await review("/settings", typed)).toContain(words);
});

test.each([
  ["# Ours\r\nUser-agent: *\r\nDisallow: /a/", "This is a robots.txt"],
  ["/*.pdf\n/drafts/", "paste the list into Exact pages or Sections"],
  ["URL\nhttps://example.com/a", "paste the list into Exact pages or Sections"],
  [
    '<FilesMatch "\\.(pdf|doc)$">\nHeader set X-Robots-Tag noindex\n</FilesMatch>',
    "1 difference from your server",
  ],
  [
    "add_header X-Robots-Tag noarchive; location /docs/ { add_header X-Robots-Tag all; }",
    "also lifts your rule 1",
  ],
])("Import answers %j with %j", async (json, words) => {
  await gate.save([{ types: ["pdf"], directives: ["noindex"] }]);
  expect(await review("/import", { json })).toContain(words);
});

test("the preview of a rule shows the headers of the policy's signals", async () => {
  await gate.save({ signals: ["tdmrep"] });
  const { text } = await gate.page("/rules/preview", { aiTraining: "false" });
  expect(text).toContain("tdm-reservation: 1");
});

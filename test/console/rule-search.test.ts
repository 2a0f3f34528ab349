import { expect, test } from "vitest";
import { searchRules } from "../../src/console/dashboard/pages/rules.tsx";
import { compile } from "../support/policy.ts";

const policy = compile([
  { path: "/статьи/annual report", directives: ["noindex"] },
  { types: ["pdf"], directives: ["nosnippet"], note: "Legal asked" },
  { path: "/*.pdf$", crawlers: ["seo"], access: "block" },
  { host: "staging.example", directives: ["noindex"] },
]);

test.each([
  ["", [1, 2, 3, 4]],
  ["Статьи", [1]],
  ["%D1%81%D1%82", [1]],
  ["annual report", [1]],
  ["PDFs", [2, 3]],
  ["pdfs legal", [2]],
  ["SEO tools", [3]],
  ["https://site.example/статьи/annual%20report-2027", [1]],
  ["staging.example/a.pdf", [2, 3, 4]],
  ["/a.pdf?v=2", [2]],
  ["directives", []],
])("a search for %j finds the rules %j", (typed, numbers) => {
  expect(searchRules(policy, typed, "https://site.example").map(({ index }) => index + 1)).toEqual(numbers);
});

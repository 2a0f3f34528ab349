import { expect, test } from "vitest";
import { factsOf } from "../../../src/analysis/inspect/affected.ts";
import { preview } from "../../../src/analysis/inspect/preview.ts";
import { compile } from "../../support/policy.ts";

const home = new URL("https://site.example/");
const many = (length, ending = "") => Array.from({ length }, (_, n) => `/a/${n}${ending}`);
const noindex = (more) => ({ directives: ["noindex"], ...more });
const NO_AI = { aiTraining: false, aiAnswers: false };

function previewOf(saved, draft, known = [], settings = {}) {
  const knownUrls = known.map((path) => factsOf(new URL(path, home), {}));
  return preview(
    compile(saved),
    compile(draft, settings).source,
    { robots: [], knownUrls, home, now: 0 },
    {},
  );
}

test.each([
  ["20 pages leave AI training and AI answers.", [], [{ path: "/a/", ...NO_AI }], [...many(20), "/b"]],
  ["300 PDFs leave search.", [], [noindex({ urls: many(300, ".pdf") })], many(3, ".pdf")],
  ["10,000 pages are closed to crawlers.", [], [{ urls: many(10_000), access: "disallow" }]],
  ["2 URLs leave search.", [], [noindex({ path: "/a" })], ["/a", "/a.pdf"]],
  ["All PDFs leave search.", [], [noindex({ types: ["pdf"] })]],
  ["PDFs under /r/ leave search.", [], [noindex({ path: "/r/", types: ["pdf"] })], ["/b"]],
  ["1 page and URLs under /r/ leave search.", [], [noindex({ path: "/r/", urls: ["/b"] })]],
  ["All URLs on staging.example leave search.", [], [noindex({ host: "staging.example" })]],
  [
    "All URLs sent with x-paid get a paywall mark.",
    [],
    [{ header: { "x-paid": "1" }, paywalled: true }],
    ["/b"],
  ],
  ["2 pages leave search for Googlebot.", [], [noindex({ urls: many(2), crawlers: ["googlebot"] })]],
  [
    "1 page may return to search, and 2 pages leave search.",
    [noindex({ urls: many(9) })],
    [noindex({ urls: many(11).slice(1) })],
  ],
  ["All URLs are refused to GPTBot.", [], [{ crawlers: ["gptbot"], access: "block" }]],
  [
    "Monitor mode starts, and all URLs are closed to GPTBot.",
    [],
    [{ crawlers: ["gptbot"], access: "block" }],
    [],
    { mode: "monitor" },
  ],
  [
    "All URLs are closed to all but GPTBot.",
    [],
    [{ access: "disallow" }, { crawlers: ["gptbot"], access: "allow" }],
  ],
  [
    "The rules change, with no effect on the known URLs.",
    [noindex()],
    [noindex(), noindex({ path: "/a" })],
    ["/a"],
  ],
  ["Your trusted addresses change.", [], [], [], { trustedIps: ["192.0.2.1/32"] }],
  ["Nothing changes.", [], []],
])("%s", (sentence, ...change) => expect(previewOf(...change).summary).toBe(sentence));

test("a side effect is a caution only if it can cost the site its visitors or its protection", () => {
  expect(previewOf([], [NO_AI])).toMatchObject({
    consequences: ["nosnippet", "Search Console", "second job"].map((words) =>
      expect.stringContaining(words),
    ),
    cautions: [],
  });
  expect(previewOf([], [{ crawlers: ["googlebot"], access: "block" }]).cautions).toHaveLength(1);
});

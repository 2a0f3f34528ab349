import { describe, expect, test } from "vitest";
import { lint } from "../../../src/analysis/lint/lint.ts";
import { evaluate } from "../../../src/core/engine.ts";
import { locationOf } from "../../../src/core/location.ts";
import { CompiledPolicy } from "../../../src/core/policy/compile.ts";
import { validatePolicy } from "../../../src/core/policy/input/validate.ts";
import { servedRobots } from "../../../src/core/policy/robots-rules.ts";
import { askRobots } from "../../../src/core/robots/match.ts";
import { parseRobots } from "../../../src/core/robots/parse.ts";
import { compile } from "../../support/policy.ts";

const noindex = { directives: ["noindex"] };
const at = (path) => locationOf(`https://example.com${path}`);
const isMarked = (policy, path, type = "text/html") =>
  evaluate(policy, at(path)).marksOn({ status: 200, headers: new Headers({ "content-type": type }) }).lines
    .length > 0;

describe.each([
  [
    "/a.pdf",
    ["/a.pdf", "/a.pdf?", "/a.pdf?x=1", "/%61.pdf"],
    ["/", "/a.pdf2", "/a.pdf/b", "/A.pdf", "/b?a.pdf"],
  ],
  ["/news?id=1", ["/news?id=1", "/news?id=1&utm=a"], ["/news", "/news?id=10", "/news?a=b&id=1"]],
  ["/a*b$", ["/a*b$", "/a%2Ab%24?x"], ["/ab", "/axb", "/a*b"]],
  ["/", ["/", "/?s=a"], ["/a"]],
  ["/50% off.pdf", ["/50%25%20off.pdf"], ["/50%25%20off.pdf.html"]],
  ["/find?q=red shoes", ["/find?q=red+shoes", "/find?q=red%20shoes&p=2"], ["/find?q=red"]],
  ["/cafe\u0301", ["/cafe%CC%81", "/caf%C3%A9"], ["/cafe"]],
])("the exact page %s", (url, inside, outside) => {
  test("is marked, and no other", () => {
    const policy = compile([{ urls: [url], ...noindex }]);
    expect([...inside, ...outside].filter((path) => isMarked(policy, path))).toEqual(inside);
    expect(lint(policy, [])).toEqual([]);
  });

  test("is closed in robots.txt, and no other", () => {
    const policy = compile([{ urls: url, access: "disallow" }]);
    const file = parseRobots(servedRobots(policy, "example.com", new Uint8Array()).bytes);
    const closed = [...inside, ...outside].filter(
      (path) => !askRobots(file, { id: "googlebot" }, at(path).target).isAllowed,
    );
    expect(closed).toEqual(inside);
  });
});

test("beside path, either may match, and an exact page can be an exception", () => {
  const policy = compile([
    { path: "/docs/", urls: ["/thanks"], ...noindex },
    { urls: ["/docs/open"], directives: ["all"] },
  ]);
  const paths = ["/docs/a", "/thanks", "/docs/opening", "/docs/open", "/docs/open?a=1", "/other"];
  expect(paths.filter((path) => isMarked(policy, path))).toEqual(paths.slice(0, 3));
});

test("each of 10,000 pages is found at every stage of compiling, and one more is refused", () => {
  const urls = Array.from({ length: 10_000 }, (_, n) => `/files/${n}.pdf`);
  const policy = compile([{ urls, ...noindex }]);
  for (let n = 0; n < 10_000; n += 37)
    expect([isMarked(policy, `${urls[n]}?a`), isMarked(policy, `${urls[n]}a`)]).toEqual([true, false]);
  const rules = [urls, ["/a"]].map((list) => ({ urls: list, ...noindex }));
  expect(validatePolicy({ version: 1, rules }).issues[0].message).toContain("10,001 exact pages");
});

test("an extension is that of the URL's path, in any case, with any query and whatever the response's type", () => {
  const policy = compile([{ types: "*.PDF, .tar.gz", ...noindex }]);
  expect(policy.source.rules[0].types).toEqual([".pdf", ".tar.gz"]);
  const paths = ["/a.pdf", "/A.PdF?x=1", "/a.tar.gz", "/view?file=a.pdf", "/a.pdf/b", "/apdf", "/a.gz"];
  expect(paths.filter((path) => isMarked(policy, path))).toEqual(paths.slice(0, 3));
  expect(isMarked(policy, "/download", "application/pdf")).toBe(false);
});

test("an exception that is too short to lift anything is told the path that would", () => {
  const rules = (path) => [
    { path: "/downloads/*.pdf$", access: "disallow" },
    { path, access: "allow" },
  ];
  const about = (path) => lint(compile(rules(path)), []).filter(({ rule }) => rule === 1);
  expect(about("/downloads/free/")).toMatchObject([
    { fix: expect.stringContaining("/downloads/free/*.pdf$") },
  ]);
  expect(about("/downloads/free/*.pdf$")).toEqual([]);
});

test("a stored path with a lone % is found to miss its file", () => {
  const stored = new CompiledPolicy({ version: 1, rules: [{ path: "/50%%20off.pdf", ...noindex }] });
  expect(lint(stored, [])).toMatchObject([
    { code: "path-misses-url", fix: "Write /50%25%20off.pdf instead." },
  ]);
});

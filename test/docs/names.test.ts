// Every public name is in the manual, on the page where a reader would look for it.
import { expect, test } from "vitest";
import { SEVERITIES } from "../../src/analysis/lint/finding.ts";
import { audit } from "../../src/cli/audit/command.ts";
import { check } from "../../src/cli/check.ts";
import { importCommand } from "../../src/cli/import.ts";
import { init } from "../../src/cli/init.ts";
import { pull } from "../../src/cli/pull.ts";
import { push } from "../../src/cli/push.ts";
import { replay } from "../../src/cli/replay/command.ts";
import { setup } from "../../src/cli/setup.ts";
import { status } from "../../src/cli/status.ts";
import { adminRoutes } from "../../src/console/api/admin-routes.ts";
import { PUBLIC_ROUTES } from "../../src/console/api/public-routes.ts";
import { verifyRoute } from "../../src/console/api/verify-route.ts";
import { PURPOSES } from "../../src/core/crawlers/crawler.ts";
import { SIGNAL_NAMES } from "../../src/core/crawlers/signals.ts";
import { filesMatching, read } from "./manual.ts";

const matchesIn = (text, pattern) => [...text.matchAll(pattern)].map(([, name]) => name);
const inSource = (files, pattern) => matchesIn(filesMatching(files).map(read).join("\n"), pattern);
const sorted = (names) => [...new Set(names)].sort();

/** The text under a heading, up to the next heading of that level. */
const section = (page, heading) =>
  read(page)
    .split(`\n${heading}\n`)[1]
    .split(`\n${heading.split(" ")[0]} `)[0];
/** The names in the first column of a text's tables. */
const rowsOf = (text) => matchesIn(matchesIn(text, /^\| (`.*?) \|/gm).join(), /`(.*?)`/g);

const UNION_MEMBER = /^ +\| "(.*)"/gm;

test.each([
  ["alerts", inSource("src/console/admin/alerts.ts", UNION_MEMBER), "docs/alerts.md", "## Alerts"],
  [
    "inspector's warnings",
    inSource("src/analysis/inspect/warnings.ts", UNION_MEMBER),
    "docs/checks.md",
    "### Warnings",
  ],
  [
    "log events",
    inSource("src/**/*.ts", /(?<!console\.)\blog\(([^{]*)/g).flatMap((call) =>
      matchesIn(call, /(?<!=== )"([a-z-]+)"/g),
    ),
    "docs/alerts.md",
    "## Logs",
  ],
  [
    "variables",
    inSource("src/gate/config.ts", /^ {2}readonly ([A-Z_]+)\b/gm),
    "docs/deploy.md",
    "## Variables",
  ],
  ["signals", SIGNAL_NAMES, "docs/policy.md", "## Signals"],
  ["purposes", PURPOSES, "docs/crawlers.md", "## Purposes"],
  [
    "folders",
    filesMatching("src/*/").map((folder) => `${folder.slice(4)}/`),
    "docs/architecture.md",
    "## Zones",
  ],
])("the table of %s has them all, and no others", (_, names, page, heading) => {
  expect(sorted(rowsOf(section(page, heading)))).toEqual(sorted(names));
});

test("the tables of lint codes have them all, each with its severity", () => {
  const rows = [...section("docs/checks.md", "## Lint").matchAll(/^\| `(.*?)` \| (\w+) \|/gm)];
  expect(Object.fromEntries(rows.map(([, code, severity]) => [code, severity]))).toEqual(SEVERITIES);
});

test("the API's page has every route, and no others", () => {
  const routes = [
    ["", { routes: Object.keys(PUBLIC_ROUTES).map((path) => ({ method: "GET", path })) }],
    ["/api", adminRoutes],
    ["/api", verifyRoute],
  ].flatMap(([base, app]) =>
    app.routes.filter(({ method }) => method !== "ALL").map(({ method, path }) => `${method} ${base}${path}`),
  );
  const documented = matchesIn(read("docs/api.md"), /`((?:GET|PUT|POST) \/[^`?]*)/g);
  const withoutParameters = (route) => route.replace(/\/[:{][^/]*/g, "/*");
  expect(sorted(documented.map(withoutParameters))).toEqual(sorted(routes.map(withoutParameters)));
});

test("the policy's page has every key of the JSON Schema", () => {
  const keys = new Set();
  JSON.parse(read("dist/policy.schema.json"), (key, value) => {
    if (key === "properties") for (const name of Object.keys(value)) keys.add(name);
    return value;
  });
  expect(keys.size).toBeGreaterThan(20);
  const page = read("docs/policy.md");
  expect([...keys].filter((key) => !new RegExp(`\`"?${RegExp.escape(key)}\\b`).test(page))).toEqual([]);
});

test("the package's page has every export", () => {
  const names = inSource("src/index.ts", /\{(.*?)\}/gs).flatMap((list) => list.match(/\b(?!type\b)\w+/g));
  expect(names).toContain("crawlgate");
  expect(names.filter((name) => !read("docs/package.md").includes(`\`${name}\``))).toEqual([]);
});

test("each command's part of the manual has all its flags", () => {
  const shared = section("docs/cli.md", "## pull and push");
  const parts = [
    [init, section("docs/cli.md", "## init")],
    [setup, section("docs/cli.md", "## setup")],
    [status, section("docs/cli.md", "## status") + shared],
    [check, section("docs/cli.md", "## check")],
    [importCommand, section("docs/cli.md", "## import")],
    [pull, shared],
    [push, shared],
    [replay, read("docs/replay.md")],
    [audit, read("docs/audit.md") + shared],
  ];
  expect(inSource("src/cli/main.ts", /Object\.entries\(\{(.*?)\}\)/gs)[0].split(",")).toHaveLength(
    parts.length,
  );
  for (const [{ options, usage }, text] of parts) {
    const missing = Object.keys(options).filter((flag) => !new RegExp(`\`--${flag}[ \`]`).test(text));
    expect(missing, usage).toEqual([]);
  }
});

import { describe, expect, test } from "vitest";
import { importRules } from "../../../src/analysis/import/import-rules.ts";
import { interference } from "../../../src/analysis/import/rules.ts";
import { lint } from "../../../src/analysis/lint/lint.ts";
import { CompiledPolicy } from "../../../src/core/policy/compile.ts";

const read = (text, name = "site") => importRules([{ name, bytes: new TextEncoder().encode(text) }]);
const rulesOf = (text) => read(text).rules.map(({ note, ...rule }) => rule);
const TAG = "add_header X-Robots-Tag noindex;";
const SET = "Header set X-Robots-Tag noindex";

const NOINDEX = { directives: ["noindex"] };
const inside = (section, line = SET) => `<${section}>\n${line}\n</${section.split(" ")[0]}>`;
const differencesOf = (text) =>
  read(text).differences.map(({ url, server, crawlgate }) => [url, server.join(), crawlgate.join()]);

describe("a header line becomes one rule", () => {
  test("with the line that it comes from", () => {
    expect(read(`location /a/ {\n${TAG}\n}\nlocation = /b { ${TAG} }`, "site.conf")).toEqual({
      rules: [
        { note: "Imported from site.conf, line 2.", path: "/a/", ...NOINDEX },
        { note: "Imported from site.conf, line 4.", urls: ["/b"], ...NOINDEX },
      ],
      skipped: [],
      differences: [],
    });
  });

  test.each([
    [`location ~* \\.(odt|pptx?)$ { ${TAG} }`, { types: [".odt", ".ppt", ".pptx"] }],
    [`location ~ ^/(a|b)/.+\\.[Pp][Dd][Ff]$ { ${TAG} }`, { path: ["/a/", "/b/"], types: [".pdf"] }],
    [`location /a/ { location ~ \\.zip(\\?.*)?$ { ${TAG} } }`, { path: "/a/", types: [".zip"] }],
    [`location ~ ^/(robots.txt|ads\\.txt)$ { ${TAG} }`, { urls: ["/robots.txt", "/ads.txt"] }],
    [`location ~* ^/confidential/ { ${TAG} }`, { path: "/confidential/" }],
    [`location ~ ^/shop/[^/]+/print/ { ${TAG} }`, { path: "/shop/*/print/" }],
    [`location ~ ^/old(/|$) { ${TAG} }`, { path: "/old/", urls: ["/old"] }],
    [`location = "/50% off" { ${TAG} }`, { urls: ["/50%25%20off"] }],
    ['location /a { more_set_headers "A: b" "X-Robots-Tag: noindex"; }', { path: "/a" }],
    [`rewrite ^/old/(.*)$ /new/$1 last; location /new/ { ${TAG} }`, { path: "/new/" }],
    [`server { server_name _; location /a { ${TAG} } }`, { path: "/a" }],
    [`server { server_name staging.example.com; ${TAG} }`, { host: "staging.example.com" }],
    [`server { server_name a.example www.a.example; ${TAG} }`, {}],
    [
      `server { server_name a.example; ${TAG} } server { listen 443 ssl; server_name a.example; ${TAG} }`,
      { host: "a.example" },
    ],
    [inside("IfModule mod_alias.c", inside('FilesMatch "\\.(?i:odt|ods)$"')), { types: [".odt", ".ods"] }],
    [inside("Files *.csv"), { types: [".csv"] }],
    [inside("Files login.php"), { path: "/*/login.php$", urls: ["/login.php"] }],
    [inside('Files "draft*"'), { path: ["/draft", "/*/draft"] }],
    [inside('If "%{REQUEST_URI} =~ m#^/staff/#"'), { path: "/staff/" }],
    [inside(`If "%{REQUEST_URI} == '/thanks'"`), { urls: ["/thanks"] }],
    [inside(`If "%{HTTP_HOST} == 'test.example'"`), { host: "test.example" }],
    [`SetEnvIf Request_URI ^/staff/ HIDE\n${SET} env=HIDE`, { path: "/staff/" }],
    ["/*.pdf\n  X-Robots-Tag: noindex", { types: [".pdf"] }],
    [
      "https://:project.pages.dev/*\n  X-Robots-Tag: noindex\nhttps://:version.:project.pages.dev/*\n  X-Robots-Tag: noindex",
      { host: "*.pages.dev" },
    ],
  ])("%s", (text, where) => {
    expect([rulesOf(text), read(text).skipped]).toEqual([[{ ...where, ...NOINDEX }], []]);
  });

  test("or one for each crawler that it names", () => {
    expect(
      rulesOf('add_header X-Robots-Tag "NoArchive, follow, Googlebot: max-snippet: 50, noindex";'),
    ).toEqual([
      { directives: ["noarchive"] },
      { crawlers: ["googlebot"], directives: ["max-snippet:50", "noindex"] },
    ]);
  });

  test("a line for all of a staging site never loses its hosts", () => {
    const names = ["test.a.example", "www.test.a.example"];
    expect(rulesOf(`server { server_name ${names.join(" ")}; ${TAG} }`).map(({ host }) => host)).toEqual(
      names,
    );
  });

  test("the output of nginx -T is read as the files that it lists", () => {
    const dump = `nginx: configuration file /etc/nginx/nginx.conf test is successful
# configuration file /etc/nginx/nginx.conf:
http { include mime.types; include /etc/nginx/conf.d/*.conf; include /etc/nginx/sites-enabled/*; }
# configuration file /etc/nginx/mime.types:
types { text/html html; }
# configuration file /etc/nginx/sites-enabled/default:
server {
  location /a { ${TAG} }
}`;
    expect(read(dump)).toEqual({
      rules: [
        {
          note: "Imported from /etc/nginx/sites-enabled/default, line 2.",
          path: "/a",
          directives: ["noindex"],
        },
      ],
      skipped: [],
      differences: [],
    });
  });

  test("lint finds nothing in an imported extension list", () => {
    const { rules } = read(`location ~* \\.(pdf|docx?)$ { ${TAG} }`);
    expect([rules.length, lint(new CompiledPolicy({ version: 1, rules }), [])]).toEqual([1, []]);
  });
});

describe("an exception", () => {
  test.each([
    "/a/*\n  X-Robots-Tag: noindex\n/a/b/*\n  ! X-Robots-Tag",
    `location /a/ { ${TAG} } location /a/b/ { add_header X-Robots-Tag "index, follow"; }`,
    `${inside('If "%{REQUEST_URI} =~ m#^/a/#"')}\n${inside('If "%{REQUEST_URI} =~ m#^/a/b/#"', "Header unset X-Robots-Tag")}`,
  ])("is made where the server says so: %j", (text) => {
    expect([rulesOf(text), differencesOf(text)]).toEqual([
      [
        { path: "/a/", ...NOINDEX },
        { path: "/a/b/", directives: ["all"] },
      ],
      [],
    ]);
  });

  test.each([
    `${TAG} location /a/ { add_header A b; }`,
    `add_header X-Robots-Tag all; location ^~ /a/ { } location ~ \\.pdf$ { ${TAG} }`,
    "/*\n  X-Robots-Tag: noindex\n/a/*\n  X-Robots-Tag: all",
    "/*\n  X-Robots-Tag: noindex\n/a/*\n  ! X-Robots-Tag\n  X-Robots-Tag: nofollow",
  ])("is not guessed for %j", (text) => {
    expect(rulesOf(text).flatMap(({ directives }) => directives)).not.toContain("all");
  });
});

describe("a difference is listed once for each cause", () => {
  test("where other locations take files away from a section", () => {
    const text = `server { server_name shop.example www.shop.example;
      location /staff/ { ${TAG} }
      location ~* \\.(odt|ods)$ { add_header X-Robots-Tag nosnippet; }
      location ~* \\.(avif|mjs)$ { add_header Cache-Control public; }
      location ~ /\\.git { deny all; } }`;
    expect([rulesOf(text).length, differencesOf(text)]).toEqual([
      2,
      [["https://shop.example/staff/example.avif", "", "noindex"]],
    ]);
  });

  test.each([
    [
      `${TAG} location /a/ { add_header A b; } location ~* \\.(mjs|ico)$ { add_header A b; }`,
      [
        ["/a/example", "", "noindex"],
        ["/example.mjs", "", "noindex"],
      ],
    ],
    [`location ~ \\.pdf$ { ${TAG} }`, [["/example.PDF", "", "noindex"]]],
    [`location ~* ^/a/ { ${TAG} }`, [["/A/EXAMPLE", "noindex", ""]]],
    [
      `location /a/ { ${TAG} try_files $uri /index.php; } location ~ \\.php$ { }`,
      [["/a/example", "", "noindex"]],
    ],
    [
      inside("Files a.php"),
      [
        ["/example?next=/a.php", "", "noindex"],
        ["/example/a.php?page=2", "noindex", ""],
      ],
    ],
    [
      "/a/:slug\n  X-Robots-Tag: noindex",
      [
        ["/a/", "", "noindex"],
        ["/a/example/example", "", "noindex"],
      ],
    ],
  ])("%j", (text, expected) => {
    expect(differencesOf(text)).toEqual(
      expected.map(([path, ...sent]) => [`https://example.com${path}`, ...sent]),
    );
  });
});

test.each([
  ["location /a {\nadd_header X-Robots-Tag $robots; }", "depends on a variable"],
  [`location /a { if ($arg_print) {\n${TAG} } }`, 'the "if" on line 1'],
  [`location ~ ^/v[0-9]+/ {\n${TAG} }`, '"[0-9]+", which a path pattern cannot say'],
  [`location ~ ^/(?!public) {\n${TAG} }`, '"(?!…)"'],
  [`location ~ ^/(a+)+$ {\n${TAG} }`, "too intricate"],
  [`location ~ \\?print {\n${TAG} }`, "does not look at the query"],
  [`location /a { deny all;\n${TAG} }`, "answers with an error"],
  [`location / { try_files $uri @app; } location @app {\n${TAG} }`, "named location @app"],
  [`location /{{ section }}/ {\n${TAG} }`, "is a template"],
  [`server {\nserver_name ~^www\\d+; ${TAG} }`, "one name or *.example.com"],
  [`server { server_name a.example; }\nserver { ${TAG} }`, "names no host"],
  [`server { return 301 https://a.example;\n${TAG} }`, "only redirects"],
  ['location /a {\nmore_set_headers -s 404 "X-Robots-Tag: noindex"; }', "status or type"],
  ['location /a {\nadd_header X-Robots-Tag "noindx"; }', 'Did you mean "noindex"'],
  ['location /a {\nadd_header X-Robots-Tag "otherbot: noindex"; }', '"otherbot" is not a crawler'],
  ['location /a {\nadd_header X-Robots-Tag "index, follow"; }', "needs no rule"],
  [`SetEnvIf Host staging STAGING\n${SET} env=STAGING`, '"env=STAGING"'],
  [inside(`If "%{QUERY_STRING} == 'print'"`), "It is inside"],
  [inside(`If "%{HTTP_HOST} == '*.a.example'"`), "It is inside"],
  ["RewriteEngine On\nRequestHeader set X-Robots-Tag noindex", "is not a line such as"],
  [inside("IfModule !mod_headers.c"), "It is inside"],
  ["/a\n  X-Robots-Tag noindex\n/b\n  X-Robots-Tag: all", "It is ignored"],
  ["https://*.pdf\n  X-Robots-Tag: noindex", 'write "/*.pdf"'],
  ["/*/a/*\n  X-Robots-Tag: noindex", 'more than one "*"'],
  ["private/*\n  X-Robots-Tag: noindex", 'must start with "/"'],
])("no rule is guessed for line 2 of %j", (text, words) => {
  const { rules, skipped } = read(text);
  expect(rules).toEqual([]);
  expect(skipped).toContainEqual({ file: "site", line: 2, reason: expect.stringContaining(words) });
});

test.each([
  ['add_header X-Robots-Tag "noindex, noydir";', '"noydir" is obsolete and was left out'],
  [`server { server_name \${DOMAIN}; ${TAG} }`, "is a placeholder, so this file is a template. Which host"],
  [`server { server_name {{ domain }}; ${TAG} }`, '"{{ domain }}" is a placeholder'],
  [`include more.conf; ${TAG}`, '"more.conf" was not given'],
  [`${TAG} location ~ ^/(a|aa)+$ { }`, "too intricate to try"],
  [`${TAG} location ~ ${".*".repeat(30)}b { }`, "too slow to try them all"],
])("%j is imported with a remark", (text, words) => {
  expect([rulesOf(text), read(text).skipped]).toMatchObject([
    [NOINDEX],
    [{ reason: expect.stringContaining(words) }],
  ]);
});

test("nginx's own mime.types changes nothing", () => {
  const files = {
    "nginx.conf": `http { include mime.types; server { ${TAG} } }`,
    "mime.types": "types {\n  text/html html;\n}",
  };
  const given = Object.entries(files).map(([name, text]) => ({
    name,
    bytes: new TextEncoder().encode(text),
  }));
  expect(importRules(given)).toEqual(importRules(given.slice(0, 1)));
});

test.each([30, 1000])("%i locations are all imported", (length) => {
  const { rules, skipped } = read(
    Array.from({ length }, (_, index) => `location ~ /${index}/ { ${TAG} }`).join("\n"),
  );
  expect([rules.length, skipped.length]).toEqual([length, length > 30 ? 1 : 0]);
});

test.each([
  [`location /a {\n${TAG}`, 1, 'no closing "}"'],
  ["location /a {\nadd_header X-Robots-Tag noindex, nofollow; }", 2, "quotation marks around"],
  ['location /a {\nadd_header X-Robots-Tag "noindex; }', 2, "never closed"],
  [`\`\`\`nginx\nlocation /a { ${TAG} }`, 1, "not an nginx directive"],
  [`server { }\nlocation /a { ${TAG} }`, 2, "in no server block"],
  [`<Files a>\n${SET}`, 1, "never closed"],
  ["Options None\nHeader set X-Robots-Tag noindex, nofollow", 2, "does not accept"],
  ["User-agent: *\nDisallow: /", 1, "not nginx configuration"],
  [`{% if live %}\n${TAG}\n{% endif %}`, 1, "is a template"],
  ["l\0o\0c\0", 1, "not UTF-8"],
  [`${TAG}\n${"#".repeat(600_000)}`, 1, "limit of 512 KB"],
  [`${"location /a {".repeat(30)}${TAG}`, 1, "nested too deeply"],
])("a file that the server would refuse is an error (%#)", (text, line, words) => {
  expect(read(text)).toEqual({ error: { file: "site", line, reason: expect.stringContaining(words) } });
});

test("files that include each other are an error", () => {
  const file = (name, other) => ({ name, bytes: new TextEncoder().encode(`include ${other};`) });
  expect(importRules([file("a.conf", "b.conf"), file("b.conf", "a.conf")]).error.reason).toContain("circle");
});

test("an exception that reaches across from imported rules to earlier ones, or back, is told", () => {
  const rule = (path, directive) => ({ path, directives: [directive] });
  const earlier = [rule("/a/", "nofollow"), rule("/b/c/", "all"), rule("/z/", "noindex")];
  expect(
    interference({ version: 1, rules: [...earlier, rule("/b/", "noindex"), rule("/a/b/", "all")] }, 3),
  ).toEqual([
    "Your rule 2 lifts the imported rule for /b/ at /b/c/.",
    "The imported exception for /a/b/ also lifts your rule 1 there.",
  ]);
});

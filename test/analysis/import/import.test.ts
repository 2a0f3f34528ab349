import { describe, expect, test } from "vitest";
import { interference } from "../../../src/analysis/import/merge.ts";
import { importRules } from "../../../src/analysis/inspect/import-rules.ts";
import { lint } from "../../../src/analysis/lint/lint.ts";
import { CompiledPolicy } from "../../../src/core/policy/compile.ts";

const read = (text, name = "site") => importRules([{ name, bytes: new TextEncoder().encode(text) }]);
const rulesOf = (text) => read(text).rules.map(({ note, ...rule }) => rule);
const TAG = "add_header X-Robots-Tag noindex;";
const SET = "Header set X-Robots-Tag noindex";

describe("plain configuration gives plain rules", () => {
  test("with the lines that they come from", () => {
    expect(read(`location /a/ {\n${TAG}\n}\nlocation = /b { ${TAG} }`, "site.conf")).toEqual({
      rules: [
        {
          note: "Imported from site.conf, lines 2 and 4.",
          path: ["/a/", "/b$", "/b?"],
          directives: ["noindex"],
        },
      ],
      skipped: [],
    });
  });

  test.each([
    [
      `server { server_name staging.example.com; ${TAG} }`,
      [{ host: "staging.example.com", directives: ["noindex"] }],
    ],
    [`server { server_name _; location /a { ${TAG} } }`, [{ path: "/a", directives: ["noindex"] }]],
    [
      `server { listen 80; server_name a.example; return 301 https://$host$request_uri; }
       server { listen 443 ssl; server_name a.example; include proxy_params; location /a { ${TAG} } }`,
      [{ path: "/a", host: "a.example", directives: ["noindex"] }],
    ],
    [
      'location /a { add_header X-Robots-Tag "NoArchive, follow, Googlebot: max-snippet: 50, noindex"; }',
      [
        { path: "/a", directives: ["noarchive"] },
        { path: "/a", crawlers: ["googlebot"], directives: ["max-snippet:50", "noindex"] },
      ],
    ],
    [
      "/a/*\n  X-Robots-Tag: noindex\n/a/b/*\n  ! X-Robots-Tag",
      [
        { path: "/a/", directives: ["noindex"] },
        { path: "/a/b/", directives: ["all"] },
      ],
    ],
    [
      '<FilesMatch "\\.pdf$">\nHeader set X-Robots-Tag "noindex"\n</FilesMatch>',
      [
        { path: ["/*.pdf$", "/*.pdf?***"], directives: ["noindex"] },
        { path: "/*?*.pdf$", directives: ["all"] },
      ],
    ],
    [`# ${TAG}\nlocation / { proxy_pass http://app; }`, []],
  ])("%s", (text, rules) => {
    expect([rulesOf(text), read(text).skipped]).toEqual([rules, []]);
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
    });
  });

  test("lint finds nothing in an imported extension list", () => {
    const { rules } = read(`location ~* \\.(pdf|docx?)$ { ${TAG} }`);
    expect([rules.length, lint(new CompiledPolicy({ version: 1, rules }), [])]).toEqual([2, []]);
  });
});

test.each([
  ["location /a {\nadd_header X-Robots-Tag $robots; }", "depends on a variable"],
  [`location /a { if ($arg_print) {\n${TAG} } }`, 'the "if" on line 1'],
  [`location /a { if ($x) { add_header A b; }\n${TAG} }`, 'the "if" on line 1'],
  [`location ~ ^/v[0-9]+/ {\n${TAG} }`, "cannot tell"],
  [`location ~ ^/(?!public) {\n${TAG} }`, '"(?!public)"'],
  [`location ~* ^/confidential/ {\n${TAG} }`, "more than 512"],
  [`location ~ \\?print {\n${TAG} }`, "No page"],
  [`location /a { deny all;\n${TAG} }`, "No page"],
  [`location /a { try_files $uri /index.php?$args;\n${TAG} } location ~ \\.php$ { }`, "try_files on line 1"],
  [`location / { try_files $uri @app; } location @app {\n${TAG} }`, "try_files on line 1"],
  [`rewrite ^/old/(.*)$ /new/$1 last; location /new/ {\n${TAG} }`, "rewrite on line 1"],
  [
    `server { server_name a.example; include more.conf;\nlocation /a { ${TAG} } }`,
    '"more.conf", included on line 1',
  ],
  [`server {\nserver_name ~^www\\d+; ${TAG} }`, "one name or *.example.com"],
  [`server { server_name a.example; }\nserver { ${TAG} }`, "names no host"],
  [`server { server_name a.example; listen 81; }\nserver { server_name a.example; ${TAG} }`, "shares a host"],
  ['location /a {\nmore_set_headers "X-Robots-Tag: noindex"; }', "more_set_headers"],
  ['location /a {\nadd_header X-Robots-Tag "noindx"; }', 'Did you mean "noindex"'],
  ['location /a {\nadd_header X-Robots-Tag "otherbot: noindex"; }', '"otherbot" is not a crawler'],
  ['location /a {\nadd_header X-Robots-Tag "index, follow"; }', "needs no rule"],
  [`SetEnvIf Host staging STAGING\n${SET} env=STAGING`, '"env=STAGING"'],
  [`<If "%{HTTP_HOST} == 'staging'">\n${SET}\n</If>`, "It is inside"],
  [`<IfModule !mod_headers.c>\n${SET}\n</IfModule>`, "It is inside"],
  [`Options -Indexes\n${SET}\nHeader unset X-Robots-Tag env=LIVE`, "changed by line 3"],
  [`<Files "draft*">\n${SET}\n</Files>`, "cannot tell"],
  [`<Files index.php>\n${SET}\n</Files>\nFallbackResource /index.php`, "rewrite on line 4"],
  ["/a\n  X-Robots-Tag noindex\n/b\n  X-Robots-Tag: all", "It is ignored"],
  ["https://:project.pages.dev/*\n  X-Robots-Tag: noindex", "*.pages.dev comes close"],
  ["/*/a/*\n  X-Robots-Tag: noindex", 'more than one "*"'],
  ["private/*\n  X-Robots-Tag: noindex", 'must start with "/"'],
  ["/*\n  X-Robots-Tag: noindex\n/*\n  X-Frame-Options: DENY", "Pages and Workers"],
  ["/a/*\n  X-Robots-Tag: noindex\n/*.pdf\n  ! X-Robots-Tag", "Pages and Workers"],
])("no rule is guessed for line 2 of %j", (text, words) => {
  const { rules, skipped } = read(text);
  expect(rules).toEqual([]);
  expect(skipped).toContainEqual({ file: "site", line: 2, reason: expect.stringContaining(words) });
});

test("a line that is skipped takes no other with it that says the same", () => {
  const { rules, skipped } = read(`location ~ ^/[a-z]+[0-9]/ { ${TAG} }\nlocation /docs { ${TAG} }`);
  expect([rules, skipped]).toMatchObject([[{ path: "/docs" }], [{ line: 1 }]]);
});

test("an extension list imports beside the usual location for PHP", () => {
  const text = `location ~ [^/]\\.php(/|$) { fastcgi_pass app; }\nlocation ~ \\.pdf$ { ${TAG} }`;
  expect([rulesOf(text)[0].path, read(text).skipped]).toEqual([expect.arrayContaining(["/*.pdf$"]), []]);
});

test.each([
  ["many locations", Array.from({ length: 1001 }, (_, index) => `location /${index} { ${TAG} }`).join("\n")],
  ["many overlaps", Array.from({ length: 30 }, (_, index) => `location ~ /${index}/ { ${TAG} }`).join("\n")],
])("%s are given up on, with a reason", (_, text) => {
  const { rules, skipped } = read(text);
  expect([rules, skipped[0].reason]).toEqual([[], expect.stringContaining("too many")]);
});

test.each([
  [`location ~ ^/robots.txt$ {\n${TAG} }`, ["/robots.txt$", "/robots.txt?"]],
  [
    `<FilesMatch ".(doc|pdf)$">\n${SET}\n</FilesMatch>\nFallbackResource /index.php`,
    ["/*.doc$", "/*.doc?***", "/*.pdf$", "/*.pdf?***"],
  ],
])("a dot that is not escaped is imported as a dot, and the rest is listed: %j", (text, path) => {
  expect([rulesOf(text)[0].path, read(text).skipped]).toMatchObject([
    path,
    [{ line: 2, reason: expect.stringContaining("is a dot") }],
  ]);
});

test("a line that a folder's URL may or may not get is imported for files, and listed", () => {
  const { rules, skipped } = read(`<Files *.html>\n${SET}\n</Files>`);
  expect([rules[0].path, skipped]).toMatchObject([
    expect.arrayContaining(["/*.html$"]),
    [{ line: 2, reason: expect.stringContaining("not for a folder's own URL") }],
  ]);
});

test("a value that is joined to one for a named crawler is not taken to be for all", () => {
  const text = 'Header set X-Robots-Tag "googlebot: nofollow"\nHeader append X-Robots-Tag noindex';
  expect([rulesOf(text), read(text).skipped]).toMatchObject([[{ crawlers: ["googlebot"] }], [{ line: 2 }]]);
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

import { describe, expect, test } from "vitest";
import { importRules } from "../../../src/analysis/import/import-rules.ts";
import { evaluate } from "../../../src/core/engine.ts";
import { locationOf } from "../../../src/core/location.ts";
import { CompiledPolicy } from "../../../src/core/policy/compile.ts";
import { seeded } from "../../support/random.ts";
import { hasApache, hasNginx, startApache, startAssets, startNginx } from "../../support/web-servers.ts";

const FOLDERS = [
  "/",
  "/docs/",
  "/docs/old/",
  "/docs-2/",
  "/Docs/",
  "/a/docs/",
  "/private/",
  "/private/x.pdf.d/",
  "/café x/",
];
const NAMES = [
  "index.html",
  "page.html",
  "a.pdf",
  "A.PDF",
  "a.Pdf",
  "a.pdfx",
  "apdf",
  "pdf",
  "b.doc",
  "b.docx",
  "c.zip",
  "robots.txt",
  "50%.png",
];
const QUERIES = process.env.CRAWLGATE_FULL
  ? ["", "?x=1", "?file=a.pdf", "?to=/docs/b.docx"]
  : ["", "?file=a.pdf"];
const FILES = Object.fromEntries(FOLDERS.flatMap((folder) => NAMES.map((name) => [folder + name, "."])));
const PATHS = [...FOLDERS, ...Object.keys(FILES)].map(encodeURI);
const ROUNDS = process.env.CRAWLGATE_FULL ? 60 : 1;

/** What header lines tell each crawler, in one spelling. */
function meaningOf(lines) {
  const said = lines.flatMap((line) => {
    const [, crawler = "", list] = /^(?:(\w+bot): *)?(.*)/.exec(line.toLowerCase());
    return list.split(/, */).map((directive) => `${crawler} ${directive.replace(" ", "")}`.trim());
  });
  const restricting = said.filter((each) => !/\b(?:all|index|follow)$/.test(each));
  return [...new Set(restricting.filter((each) => !restricting.includes(each.split(" ")[1])))].sort();
}

/** What one side says and the other does not, as in `+noindex` for the rules and `-noindex` for the server. */
function gapBetween(server, gate) {
  const beyond = (a, b) => a.filter((each) => !b.includes(each) && !b.includes(each.split(" ")[1]));
  return [
    ...beyond(gate, server).map((each) => `+${each}`),
    ...beyond(server, gate).map((each) => `-${each}`),
  ];
}

/**
 * Imports the files, and compares the rules with the server on every URL that it serves. Each listed difference must
 * be real, and the two may disagree only in a way that one of those shows, or by a line that was skipped.
 */
async function compare(start, files, { hosts = ["site.example"], queries = QUERIES } = {}) {
  const { rules, skipped, differences, error } = importRules(
    Object.entries(files).map(([name, text]) => ({
      name,
      bytes: Buffer.from(text),
      folder: /^(\/.*)\.htaccess$/.exec(name)?.[1],
    })),
  );
  expect(error).toBeUndefined();
  const policy = new CompiledPolicy({ version: 1, rules });
  const examples = differences.map(({ url }) =>
    decodeURI(new URL(url).pathname).replace(/\/$/, "/index.html"),
  );
  // A name cannot be both a file and a folder.
  const isFile = (path) =>
    ![...examples, ...Object.keys(FILES)].some((other) => other.startsWith(`${path}/`));
  const servable = examples.filter(
    (path) => isFile(path) && !Object.keys(FILES).some((file) => path.startsWith(`${file}/`)),
  );
  const ask = await start({ ...FILES, ...Object.fromEntries(servable.map((path) => [path, "."])) });
  const context = Object.values(files).join("\n");
  for (const [index, { url, server }] of differences.entries()) {
    if (!servable.includes(examples[index])) continue;
    const { host, pathname, search } = new URL(url);
    expect(meaningOf((await ask(host, pathname + search)).tags), `${url}\n${context}`).toEqual(
      meaningOf(server),
    );
  }
  // One example stands for its whole header line, though another line may hide a part of the gap at that URL.
  const listed = differences.flatMap(({ server, crawlgate, file, line }) => {
    const gaps = gapBetween(meaningOf(server), meaningOf(crawlgate));
    const [, value = "all"] = /X-Robots-Tag "([^"]+)"/.exec(files[file].split("\n")[line - 1]) ?? [];
    return gaps.flatMap((gap) => [gap, ...meaningOf([value]).map((directive) => gap[0] + directive)]);
  });
  const isPartial = skipped.some(({ reason }) => !reason.includes("needs no rule"));
  const unlisted = [];
  let tagged = 0;
  for (const host of hosts) {
    for (const path of PATHS) {
      for (const [index, { status, tags }] of (
        await Promise.all(queries.map((query) => ask(host, path + query)))
      ).entries()) {
        if (status !== 200) continue;
        const url = `https://${host}${path}${queries[index]}`;
        const { lines } = evaluate(policy, locationOf(url)).marksOn({ status, headers: new Headers() });
        const [server, gate] = [meaningOf(tags), meaningOf(lines.map(({ text }) => text))];
        const isExplained = (gap) => listed.includes(gap) || (isPartial && gap.startsWith("-"));
        if (!gapBetween(server, gate).every(isExplained)) unlisted.push({ url, server, gate });
        if (gate.length > 0) tagged++;
      }
    }
  }
  expect(unlisted.slice(0, 5), context).toEqual([]);
  return { isPartial, hasTags: tagged > 0 };
}

const WHOLE = { isPartial: false, hasTags: true };
const tag = (value) => `add_header X-Robots-Tag "${value}";`;
const server = (body) => `server { listen PORT;\n${body}\n}`;

describe.skipIf(!hasNginx)("nginx and the imported rules agree", () => {
  test.each(
    Object.entries({
      "on an extension list in any case": `location ~* \\.(pdf|docx?)$ { ${tag("noindex, nofollow")} }`,
      "on prefixes and exact locations": `
        location /docs { ${tag("noindex")} }
        location /docs/old/ { ${tag("noarchive")} }
        location = /docs/a.pdf { ${tag("all")} }
        location =/robots.txt { add_header x-robots-tag noindex always; }
        location "/café x/" { ${tag("Googlebot: nosnippet")} ${tag("max-snippet: 20")} }`,
      "that any add_header cancels those around it": `${tag("noarchive")}
        location /docs/ { add_header Cache-Control public; }
        location /docs/old/ { expires 1d; }
        location ~ \\.png$ { add_header X-Frame-Options DENY; }`,
      "that the first regular expression beats a prefix, unless it has ^~": `
        location /docs/ { ${tag("noindex")} }
        location ^~ /private/ { ${tag("none")} }
        location ~ ^/docs/old/.*\\.pdf$ { ${tag("nosnippet")} }
        location ~ ^.+\\.(pdf|zip)$ { ${tag("nofollow")} }
        location = /docs/old/a.pdf { }`,
      "on nested locations": `
        location /docs/ { ${tag("noindex")}
          location ~ \\.pdf$ { ${tag("nofollow")} }
          location /docs/old/ { location ~ \\.doc$ { add_header A b; } }
        }
        location ~ \\.(pdf|docx?)$ { ${tag("noarchive")} location ~ ^/private/ { ${tag("none")} } }`,
      "that a folder gets its index file's headers": `
        location ~ \\.html$ { ${tag("noarchive")} }
        location ^~ /docs/ { ${tag("noindex")} }`,
      "on an expression that is not anchored": `location ~ /docs/ { ${tag("noindex")} }`,
      "beside a front controller and refused paths": `
        location / { try_files $uri $uri/ /robots.txt?$args; }
        location ~ /\\.(?!well-known) { deny all; }
        location ~ \\.pdf$ { ${tag("noindex")} try_files $uri =404; }`,
    }),
  )("%s", async (_, body) => {
    const start = (files) => startNginx(server(body), files);
    expect(await compare(start, { "nginx.conf": `http { ${server(body)} }` })).toEqual(WHOLE);
  });

  test("on server names and included files", async () => {
    const includes = { "snippets/robots.conf": `location /private/ { ${tag("none")} }` };
    const http = `${tag("noarchive")}
      server { listen PORT; server_name site.example www.site.example; include snippets/robots.conf; }
      server { listen PORT; server_name .staging.example; location /docs/ { ${tag("nofollow")} } }
      server { listen PORT; server_name open.staging.example; add_header A b; }`;
    const hosts = [
      "site.example",
      "www.site.example",
      "staging.example",
      "a.staging.example",
      "open.staging.example",
    ];
    const start = (files) => startNginx(http, files, includes);
    expect(await compare(start, { "nginx.conf": http, ...includes }, { hosts, queries: [""] })).toEqual(
      WHOLE,
    );
  });

  test.for(Array.from({ length: ROUNDS }, (_, seed) => seed))("on random configuration %i", async (seed) => {
    const { pick, some } = chooser(seed);
    const lines = () =>
      pick([
        "",
        "add_header A b;",
        tag(pick(VALUES)),
        tag(pick(VALUES)),
        tag(pick(VALUES)) + tag("noimageindex"),
      ]);
    const regexes = [
      "~ \\.pdf$",
      "~* \\.(pdf|doc)$",
      "~ ^/docs/.*\\.zip$",
      "~ /old/",
      "~ /a.pdf$",
      "~ \\.html$",
      "~ ^/[^/]+/a\\.pdf$",
      "~ ^/docs-\\d+/",
    ];
    const plain = [
      "/",
      "/docs",
      "^~ /docs/old/",
      "/private/",
      "^~ /a/",
      "= /docs/a.pdf",
      "= /docs/",
      "= /c.zip",
    ];
    const nested = (location) =>
      location.startsWith("=")
        ? ""
        : some(regexes, pick([0, 0, 1])).map((inner) => `location ${inner} { ${lines()} }`);
    const locations = some([...regexes, ...plain], 4).map(
      (each) => `location ${each} { ${lines()} ${nested(each)} }`,
    );
    const http = server(`${lines()}\n${locations.join("\n")}`);
    await compare((files) => startNginx(http, files), { "nginx.conf": http });
  });
});

describe.skipIf(!hasApache)("Apache and the imported rules agree", () => {
  test.each(
    Object.entries({
      "on FilesMatch, beside WordPress's rewrites": {
        "/.htaccess": `<IfModule mod_rewrite.c>
          RewriteEngine On
          RewriteRule ^index\\.php$ - [L]
          RewriteCond %{REQUEST_FILENAME} !-f
          RewriteCond %{REQUEST_FILENAME} !-d
          RewriteRule . /index.php [L]
          </IfModule>
          <FilesMatch "\\.pdf$">
            Header set X-Robots-Tag "noindex, nofollow"
          </FilesMatch>`,
      },
      "on Files by name, wildcard and expression": {
        "/.htaccess": `<IfModule mod_headers.c>
          <Files robots.txt>
            Header set X-Robots-Tag noindex
          </Files>
          <files "*.[dz][oi][cp]">
            header append x-robots-tag: \\
              nofollow
          </files>
          <Files ~ "(?i)\\.(png|pdf)$">
            Header add X-Robots-Tag "bingbot: noarchive"
          </Files>
          </IfModule>`,
      },
      "on set, add, append, merge and unset, in both lists": {
        "/.htaccess": "Header set X-Robots-Tag noarchive\nHeader always set X-Robots-Tag notranslate",
        "/docs/.htaccess": "Header append X-Robots-Tag nofollow\nHeader merge X-Robots-Tag noarchive",
        "/docs/old/.htaccess": "Header unset X-Robots-Tag\nHeader setifempty X-Robots-Tag nosnippet",
        "/private/.htaccess": "Header always unset X-Robots-Tag\nHeader add X-Robots-Tag noindex",
      },
      "on If and SetEnvIf": {
        "/.htaccess": `SetEnvIf Request_URI ^/docs/ OLD
          Header set X-Robots-Tag noarchive env=OLD
          <If "%{REQUEST_URI} =~ m#^/private/#">
            Header set X-Robots-Tag noindex
          </If>
          <FilesMatch "\\.(?i:pdf)$">
            Header set X-Robots-Tag nosnippet
          </FilesMatch>`,
      },
      "that Files sections come after every folder's own lines": {
        "/.htaccess":
          '<FilesMatch "\\.pdf$">\nHeader set X-Robots-Tag noindex\n</FilesMatch>\nHeader set X-Robots-Tag noarchive',
        "/docs/.htaccess": "Header unset X-Robots-Tag",
        "/docs/old/.htaccess": "<Files a.pdf>\nHeader set X-Robots-Tag all\n</Files>",
      },
    }),
  )("%s", async (_, files) => {
    expect(await compare((served) => startApache({ ...served, ...files }), files)).toEqual(WHOLE);
  });

  test.for(Array.from({ length: ROUNDS }, (_, seed) => seed))("on random files %i", async (seed) => {
    const { pick, some } = chooser(seed);
    const header = () => {
      const verb = pick(["set", "set", "add", "append", "merge", "setifempty", "unset"]);
      const value = verb === "unset" ? "" : `"${pick(VALUES.filter((each) => !each.includes("bot")))}"`;
      return `Header ${pick(["", "", "always"])} ${verb} X-Robots-Tag ${value}`;
    };
    const sections = [
      'Files "*.pdf"',
      "Files b.doc",
      'FilesMatch "\\.(docx?|zip)$"',
      'FilesMatch "^a"',
      'FilesMatch ".pdf$"',
      'FilesMatch "\\.html$"',
    ];
    const text = () =>
      [
        header(),
        ...some(sections, pick([0, 1, 2])).map((each) => `<${each}>\n${header()}\n</${each.split(" ")[0]}>`),
      ].join("\n");
    const files = Object.fromEntries(
      some(["/", "/docs/", "/docs/old/"], 2).map((folder) => [`${folder}.htaccess`, text()]),
    );
    await compare((served) => startApache({ ...served, ...files }), files);
  });
});

test("Cloudflare's asset server and the imported rules agree", async () => {
  const _headers = `# For everything
/*
  X-Robots-Tag: noarchive
/*.pdf
  X-Robots-Tag: nosnippet
/:folder/c.zip
  X-Robots-Tag: nofollow
/docs/*
  X-Frame-Options: DENY
  x-robots-tag: noindex
/docs/old/*
  ! X-Robots-Tag
/caf%C3%A9%20x/page.html
  ! X-Robots-Tag
  X-Robots-Tag: none
https://staging.example/private/*
  X-Robots-Tag: notranslate
`;
  const options = {
    hosts: ["site.example", "staging.example"],
    queries: process.env.CRAWLGATE_FULL ? ["", "?file=/a.pdf"] : [""],
  };
  expect(await compare((files) => startAssets({ ...files, _headers }), { _headers }, options)).toEqual(WHOLE);
});

const VALUES = ["noindex", "noindex", "nofollow", "noindex, nosnippet", "all", "googlebot: noindex"];

function chooser(seed) {
  const { pick, word } = seeded(seed + 1);
  const some = (items, count) =>
    items
      .map((item) => [word(), item])
      .sort(([a], [b]) => a - b)
      .slice(0, count)
      .map(([, item]) => item);
  return { pick, some };
}

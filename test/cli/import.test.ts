import { expect, test } from "vitest";
import { crawlgate, folderWith } from "../support/cli.ts";

const SET = "Header set X-Robots-Tag noindex";
const pathsIn = ({ json }) => json.policy.rules.flatMap(({ path = "/" }) => path);

test("the policy goes to standard output, and what was skipped to standard error", async () => {
  const folder = folderWith({
    "site.conf":
      "\uFEFFlocation /a/ { add_header X-Robots-Tag noindex; }\r\nlocation /b/ { add_header X-Robots-Tag $tag; }\r\n",
  });
  const policy = {
    version: 1,
    rules: [{ note: "Imported from site.conf, line 1.", path: "/a/", directives: ["noindex"] }],
  };
  const reason = 'Its value, "$tag", depends on a variable.';
  const { code, stdout, stderr } = await crawlgate(folder, ["import", "site.conf"]);
  expect([code, JSON.parse(stdout), stderr]).toEqual([
    0,
    policy,
    `site.conf:2: skipped: ${reason}\nMade 1 rule, and skipped 1 line.\n`,
  ]);
  expect(await crawlgate(folder, ["import", "site.conf", "./site.conf", "--json", "--strict"])).toMatchObject(
    {
      code: 1,
      json: { policy, skipped: [{ file: "site.conf", line: 2, reason }] },
    },
  );
});

test("an .htaccess is for its folder under the root, which is named where it is assumed", async () => {
  const folder = folderWith({ "public/.htaccess": "Options -Indexes", "public/docs/.htaccess": SET });
  const run = (...args) => crawlgate(folder, ["import", "--json", "public/docs/.htaccess", ...args]);
  expect(pathsIn(await run("public/.htaccess"))).toEqual(["/docs/"]);
  expect(pathsIn(await run("--root", "public/"))).toEqual(["/docs/"]);
  const alone = await run();
  expect([pathsIn(alone), alone.stderr]).toEqual([
    ["/"],
    expect.stringMatching(/whole site.*docs was taken to be the site's root/s),
  ]);
  expect(await run("--root", "elsewhere")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not inside"),
  });
});

test("files for different servers add up, and one that is broken gives no policy", async () => {
  const folder = folderWith({
    _headers: "/a/*\n  X-Robots-Tag: noindex",
    "nginx.conf": "location /b/ { add_header X-Robots-Tag noindex; }",
    "broken.conf": "\nlocation /c/ {",
  });
  expect(pathsIn(await crawlgate(folder, ["import", "_headers", "nginx.conf", "--json"]))).toEqual([
    "/a/",
    "/b/",
  ]);
  expect(await crawlgate(folder, ["import", "_headers", "broken.conf"])).toEqual({
    code: 1,
    stdout: "",
    stderr: 'crawlgate: broken.conf:2: This block has no closing "}".\n',
  });
});

test("a difference is listed, and fails nothing", async () => {
  const folder = folderWith({
    "site.conf": "add_header X-Robots-Tag noarchive; location /docs/ { add_header Cache-Control public; }",
  });
  const url = "https://example.com/docs/example";
  expect(await crawlgate(folder, ["import", "site.conf", "--json", "--strict"])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining(
      `site.conf:1: differs: For ${url} the server sends nothing, and crawlgate "noarchive".`,
    ),
    json: { differences: [{ url, server: [], crawlgate: ["noarchive"] }] },
  });
});

test("an exception comes with a note that it can lift the owner's rules too", async () => {
  const folder = folderWith({ _headers: "/*\n  X-Robots-Tag: noarchive\n/docs/*\n  ! X-Robots-Tag" });
  expect((await crawlgate(folder, ["import", "_headers"])).stderr).toContain(
    'note: A rule with the directive "all"',
  );
});

import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { describe, expect, onTestFinished, test } from "vitest";
import { ROOT } from "../../demo/local-worker.ts";
import { crawlgate, folderWith, runProgram } from "../support/cli.ts";
import { answer, sharedGate, siteOf, TOKEN } from "../support/gate.ts";

const READ_TOKEN = "a-read-token-of-sufficient-length";
const FORMAT_1_DIGEST = "f516940b26f8ccd767e8572f5ef68fc4c2c219a821973befa41c248c3e2eda42";
const gate = await sharedGate({
  variables: { READ_TOKEN },
  site: siteOf({
    "/robots.txt": answer(200, { "content-type": "text/plain" }, "User-agent: *\nDisallow: /hidden/"),
  }),
});
const ENV = { CRAWLGATE_URL: gate.url.origin, CRAWLGATE_TOKEN: TOKEN };

const policyOf = (...paths) => ({
  version: 1,
  rules: paths.map((path) => ({ path, directives: ["noindex"] })),
});
const run = (folder, ...args) => crawlgate(folder, args, { env: ENV });
/** A fresh clone that has the policy and no lock file. */
const cloneWith = (...paths) => folderWith({ "policy.json": policyOf(...paths) });
const edit = (folder, ...paths) =>
  writeFileSync(join(folder, "policy.json"), JSON.stringify(policyOf(...paths)));
const livePaths = async () => (await gate.api("/policy")).json.rules.map(({ path }) => path);
const latest = async () => (await gate.api("/history")).json.revisions[0];
/** Leaves the gate as an earlier push would have. */
const pushed = (...paths) =>
  gate.api("/policy?via=push", {
    method: "PUT",
    headers: { "if-match": "*" },
    body: JSON.stringify(policyOf(...paths)),
  });
const REFUSED = { code: 1, stdout: expect.stringContaining("Nothing was pushed") };

describe("with nothing committed back", () => {
  test("successive pushes work, and History has the message", async () => {
    await pushed();
    expect((await run(cloneWith("/a"), "push")).code).toBe(0);
    expect((await run(cloneWith("/b"), "push", "--message", "Hide /b & café")).code).toBe(0);
    expect([await livePaths(), await latest()]).toMatchObject([
      ["/b"],
      { via: "push", message: "Hide /b & café" },
    ]);
  });

  test("a colleague's push is not replaced by a file whose lock shows that it never saw it", async () => {
    const mine = cloneWith("/a");
    await run(mine, "push", "--force");
    await pushed("/a", "/theirs");
    edit(mine, "/b");
    expect([await run(mine, "push"), await livePaths()]).toMatchObject([REFUSED, ["/a", "/theirs"]]);
    await run(mine, "pull", "--force");
    edit(mine, "/b", "/theirs");
    expect([(await run(mine, "push")).code, await livePaths()]).toEqual([0, ["/b", "/theirs"]]);
  });

  test("another's edit stops them until a commit has it, and then they go on", async () => {
    await pushed("/a");
    await gate.put(policyOf("/a", "/theirs"));
    expect([await run(cloneWith("/b"), "push"), await livePaths()]).toMatchObject([
      REFUSED,
      ["/a", "/theirs"],
    ]);
    expect((await run(cloneWith("/a"), "pull")).code).toBe(0);
    expect((await run(cloneWith("/b"), "push")).code).toBe(1);
    expect((await run(cloneWith("/a", "/theirs"), "push", "--json")).json.pushed).toBe(false);
    expect([(await run(cloneWith("/c"), "push")).code, await livePaths()]).toEqual([0, ["/c"]]);
  });

  test("a restore is not overwritten on the word of an old lock file, but an edit that was undone is no obstacle", async () => {
    const locked = cloneWith("/a");
    await run(locked, "push", "--force");
    await pushed("/b");
    await gate.put(policyOf("/a"));
    edit(locked, "/c");
    expect(await run(locked, "push")).toMatchObject(REFUSED);
    await gate.put(policyOf("/b"));
    expect((await run(locked, "push")).code).toBe(0);
  });
});

describe.skipIf((await runProgram("git", ["--version"]).catch(() => ({}))).code !== 0)("in git", () => {
  function repository() {
    const folder = folderWith();
    let minute = 0;
    const git = async (...args) => {
      const env = { GIT_COMMITTER_DATE: new Date(Date.UTC(2026, 0, 1, 0, minute++)).toISOString() };
      const identity = ["-c", "user.name=test", "-c", "user.email=test@site.example"];
      expect(await runProgram("git", [...identity, ...args], { cwd: folder, env })).toMatchObject({
        code: 0,
      });
    };
    /** Commits a policy, and gives a clone as CI would make it. */
    const commit = async (path, ...options) => {
      edit(folder, path);
      await git("init");
      await git("add", "policy.json");
      await git("commit", "--allow-empty", "-m", path);
      const clone = folderWith();
      await git("clone", ...options, `file://${folder}`, clone);
      return clone;
    };
    return { folder, commit };
  }

  test.each([[[]], [["--depth=1"]]])(
    "an older commit's run that finishes last is refused (clone %j)",
    async (options) => {
      await pushed();
      const { commit } = repository();
      const [first, older, newer] = [
        await commit("/a", ...options),
        await commit("/b", ...options),
        await commit("/c", ...options),
      ];
      expect([(await run(first, "push")).code, (await run(newer, "push")).code]).toEqual([0, 0]);
      expect([await run(older, "push"), await livePaths()]).toMatchObject([
        { code: 1, stdout: expect.stringContaining("newer than this one") },
        ["/c"],
      ]);
      expect([(await run(older, "push", "--force")).code, await livePaths()]).toEqual([0, ["/b"]]);
    },
  );

  test("so is one whose change a newer commit has reverted, while an unrelated commit saves nothing", async () => {
    await pushed();
    const { commit } = repository();
    const [first, reverted, revert, unrelated] = [
      await commit("/a"),
      await commit("/b"),
      await commit("/a"),
      await commit("/a"),
    ];
    await run(first, "push");
    await run(revert, "push");
    const { revision } = await latest();
    expect([await run(reverted, "push"), await run(unrelated, "push", "--json")]).toMatchObject([
      REFUSED,
      { json: { revision } },
    ]);
  });

  test("an edit that was pulled and pushed on, but never committed, is not lost to CI", async () => {
    await pushed("/a");
    const { folder, commit } = repository();
    const inCi = await commit("/a");
    await gate.put(policyOf("/theirs"));
    await run(folder, "pull");
    edit(folder, "/theirs", "/mine");
    expect((await run(folder, "push")).code).toBe(0);
    expect([await run(inCi, "push"), await livePaths()]).toMatchObject([REFUSED, ["/theirs", "/mine"]]);
  });
});

describe("lint", () => {
  test("a dry run needs only READ_TOKEN, and knows the site's robots.txt", async () => {
    await pushed();
    const folder = cloneWith("/hidden/a");
    expect(await run(folder, "push", "--dry-run", "--token", READ_TOKEN)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("[noindex-hidden]"),
    });
    expect(existsSync(join(folder, "policy.json.lock"))).toBe(false);
    expect([await run(folder, "push", "--token", READ_TOKEN), await livePaths()]).toMatchObject([
      { code: 1, stderr: expect.stringContaining("403") },
      [],
    ]);
  });

  test("--strict stops on an error and not on a warning", async () => {
    await pushed();
    expect(await run(cloneWith("/"), "push", "--strict", "--force")).toMatchObject(REFUSED);
    expect([await run(cloneWith("/"), "push", "--strict", "--dry-run"), await livePaths()]).toMatchObject([
      REFUSED,
      [],
    ]);
    expect((await run(cloneWith("/hidden/a"), "push", "--strict")).code).toBe(0);
  });

  test("with nobody to ask, taking the site out of search needs --yes", async () => {
    await pushed();
    for (const flags of [[], ["--force"]])
      expect([await run(cloneWith("/"), "push", ...flags), await livePaths()]).toMatchObject([REFUSED, []]);
    expect([(await run(cloneWith("/"), "push", "--yes")).code, await livePaths()]).toEqual([0, ["/"]]);
  });

  test.skipIf(process.platform !== "linux" || !existsSync("/usr/bin/script")).each([
    ["\n", 1, []],
    ["Y\n", 0, ["/"]],
  ])("on a terminal, an error is shown and the answer %j decides", async (input, code, paths) => {
    await pushed();
    const command = `"${process.execPath}" "${join(ROOT, "dist/cli.js")}" push`;
    const result = await runProgram("script", ["-qec", command, "/dev/null"], {
      cwd: cloneWith("/"),
      input,
      env: { ...ENV, CI: "" },
    });
    expect([result, await livePaths()]).toMatchObject([
      { code, stdout: expect.stringMatching(/error: .*\[y\/N\]/s) },
      paths,
    ]);
  });
});

/** A server in front of the gate. `intercept` may answer by itself, or change the request's URL. */
async function inFront(intercept, rewrite = (text) => text) {
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    if (await intercept(request, response)) return;
    const { url, method, headers } = request;
    const {
      status,
      headers: { etag = "" },
      text,
    } = await gate.send(url, { method, headers, body });
    response.writeHead(status, { etag }).end(rewrite(text));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return `127.0.0.1:${server.address().port}`;
}

test("a service token gets past Cloudflare Access, and its absence is explained", async () => {
  await pushed();
  const url = await inFront(({ headers }, response) => {
    if (headers["cf-access-client-id"] === "id.access" && headers["cf-access-client-secret"] === "secret")
      return false;
    return response.writeHead(302, { location: "/cdn-cgi/access/login/site.example" }).end();
  });
  const push = (env, ...flags) =>
    crawlgate(cloneWith("/a"), ["push", "--url", url, ...flags], { env: { ...ENV, ...env } });
  const fails = (code, words) => ({ code, stderr: expect.stringContaining(words) });
  const id = { CF_ACCESS_CLIENT_ID: "CF-Access-Client-Id: id.access" };
  expect(await push({})).toMatchObject(fails(1, "is behind Cloudflare Access"));
  expect(await push(id)).toMatchObject(fails(2, "two halves"));
  expect(await push({ ...id, CF_ACCESS_CLIENT_SECRET: "wrong" })).toMatchObject(fails(1, "Service Auth"));
  expect([(await push(id, "--access-client-secret", "secret")).code, await livePaths()]).toEqual([0, ["/a"]]);
});

test.each([
  ["another push", () => pushed("/other"), 0, ["/a"]],
  ["an edit", () => gate.put(policyOf("/other")), 1, ["/other"]],
])("a push that %s overtakes at the last moment looks again", async (_, overtake, code, paths) => {
  await pushed();
  const pending = [overtake];
  const url = await inFront(async ({ method }) => void (method === "PUT" && (await pending.pop()?.())));
  expect([(await run(cloneWith("/a"), "push", "--url", url)).code, await livePaths()]).toEqual([code, paths]);
});

test("a lock file of format 1 still shows that a file was pulled from an edit", async () => {
  await gate.save({
    mode: "monitor",
    trustedIps: ["192.0.2.0/24"],
    rules: policyOf("/a", "/b").rules,
    customCrawlers: [{ token: "PartnerBot", ranges: ["192.0.2.1/32"] }],
    feedUrls: { applebot: "https://feeds.example/a.json" },
  });
  expect(await run(cloneWith("/d"), "push")).toMatchObject(REFUSED);
  const { revision } = await latest();
  const lock = { format: 1, gates: { [gate.url.origin]: { revision, digest: FORMAT_1_DIGEST } } };
  const folder = folderWith({ "policy.json": policyOf("/c"), "policy.json.lock": lock });
  expect((await run(folder, "push")).code).toBe(0);
  expect(JSON.parse(readFileSync(join(folder, "policy.json.lock"), "utf8")).format).toBe(1);
});

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { crawlgate, folderWith } from "../support/cli.ts";
import { freshGate, TOKEN } from "../support/gate.ts";

const policyOf = (...rules) => ({ version: 1, rules });
const noindex = (path) => ({ path, directives: ["noindex"] });

test.each([
  [["--help"], 0, "replay"],
  [["replay", "--help"], 0, "--no-dns"],
  [[], 2, "Name a command"],
  [["chek"], 2, 'Did you mean "check"'],
  [["check"], 2, "Usage: crawlgate check"],
  [["check", "a", "--robot", "b"], 2, "--robot"],
  [["check", "missing.json"], 1, "missing.json: no such file"],
  [["check", "."], 1, ".: this is a folder"],
  [["replay", "--host", "a b"], 2, "--host"],
  [["pull"], 2, "CRAWLGATE_URL"],
])("crawlgate %j exits with %i", async (args, code, words) => {
  const result = await crawlgate(folderWith(), args);
  expect([result.code, code ? result.stderr : result.stdout]).toEqual([code, expect.stringContaining(words)]);
});

describe("check", () => {
  test("names the file and line of each bad field", async () => {
    const folder = folderWith({
      "p.json": '\uFEFF{\r\n"version": 1,\r\n"rules": [{"directives": "noindx"}]\r\n}',
    });
    expect(await crawlgate(folder, ["check", "p.json"])).toMatchObject({
      code: 1,
      stdout:
        'p.json:3: error: rules[0].directives[0]: "noindx" is not a directive. Did you mean "noindex"?\n',
    });
    expect((await crawlgate(folder, ["check", "p.json", "--json"])).json).toMatchObject({
      valid: false,
      issues: [{ line: 3, suggestion: "noindex" }],
    });
  });

  test("lints with a robots.txt, and fails on an error, or with --strict on a warning", async () => {
    const folder = folderWith({
      "p.json": policyOf(noindex("/a")),
      "all.json": policyOf(noindex("/")),
      "robots.txt": "User-agent: *\nDisallow: /a\nCrawl-delay: 1",
    });
    const { code, stdout } = await crawlgate(folder, ["check", "p.json", "--robots", "robots.txt"]);
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/^p.json:4: warning: .*\[noindex-hidden\]\n.*\nrobots.txt:3: note: /),
    ]);
    expect((await crawlgate(folder, ["check", "p.json", "--robots", "robots.txt", "--strict"])).code).toBe(1);
    expect((await crawlgate(folder, ["check", "all.json"])).code).toBe(1);
  });
});

test("init never overwrites", async () => {
  const folder = folderWith({ "gate/policy.json": "mine" });
  expect(await crawlgate(folder, ["init", "gate"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("already has policy.json"),
  });
  expect(readFileSync(join(folder, "gate/policy.json"), "utf8")).toBe("mine");
});

describe("pull and push", () => {
  async function setUp(files) {
    const [gate, folder] = [await freshGate(), folderWith(files)];
    return {
      gate,
      run: (...args) =>
        crawlgate(folder, args, { env: { CRAWLGATE_URL: `${gate.url}_crawlgate/`, CRAWLGATE_TOKEN: TOKEN } }),
      read: () => JSON.parse(readFileSync(join(folder, "policy.json"), "utf8")),
      edit: (policy) => writeFileSync(join(folder, "policy.json"), JSON.stringify(policy)),
      rules: async () => (await gate.api("/policy")).json.rules,
    };
  }

  test("push shows the difference, and refuses to overwrite a change made since the last pull", async () => {
    const { gate, run, edit, rules } = await setUp({ "policy.json": policyOf(noindex("/a")) });
    expect(await run("push")).toMatchObject({
      code: 0,
      stdout:
        'URLs that match /a leave search.\n+ rules: {"path":"/a","directives":["noindex"]}\nPushed policy.json as revision 1.\n',
    });
    expect((await run("push", "--json")).json).toMatchObject({ pushed: false, revision: 1 });
    edit(policyOf(noindex("/b")));
    expect((await run("push", "--dry-run", "--json")).json).toMatchObject({
      pushed: false,
      changes: [{ kind: "removed" }, { kind: "added" }],
    });
    expect((await run("push")).code).toBe(0);
    edit(policyOf(noindex("/")));
    expect((await run("push", "--dry-run")).stdout).toContain(
      "error: Rule 1 takes the whole site out of search",
    );

    await gate.save([noindex("/theirs")]);
    edit(policyOf(noindex("/mine")));
    expect([await run("push"), await rules()]).toMatchObject([
      { code: 1, stdout: expect.stringContaining("Nothing was pushed") },
      [noindex("/theirs")],
    ]);
    expect([await run("push", "--force"), await rules()]).toMatchObject([{ code: 0 }, [noindex("/mine")]]);
  });

  test("pull keeps $schema, and does not overwrite edits that were never pushed", async () => {
    const { gate, run, read, edit } = await setUp({ "policy.json": { $schema: "./s.json", version: 1 } });
    expect((await run("pull")).code).toBe(0);
    await gate.save([noindex("/a")]);
    expect([(await run("pull")).code, read()]).toEqual([
      0,
      { $schema: "./s.json", ...policyOf(noindex("/a")) },
    ]);
    edit(policyOf(noindex("/mine")));
    expect([(await run("pull")).code, read()]).toEqual([1, policyOf(noindex("/mine"))]);
    expect([(await run("pull", "--force")).code, read()]).toEqual([0, policyOf(noindex("/a"))]);
  });

  test("a file that was never pulled, a wrong token and a URL that is no gate are each refused", async () => {
    const { gate, run } = await setUp({ "policy.json": policyOf() });
    await gate.save([noindex("/a")]);
    expect((await run("push")).code).toBe(1);
    expect(await run("push", "--token", "wrong")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("refused the admin token"),
    });
    expect(await run("pull", "--url", `127.0.0.1:${gate.outside.server.address().port}`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("not as crawlgate's API does"),
    });
  });

  test("a lock file of format 1 is honoured", async () => {
    const digest = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    const gate = await freshGate();
    await gate.save([]);
    const folder = folderWith({
      "policy.json": policyOf(noindex("/a")),
      "policy.json.lock": { format: 1, gates: { [gate.url.origin]: { revision: 1, digest } } },
    });
    expect((await crawlgate(folder, ["push", "--url", gate.url.origin, "--token", TOKEN])).code).toBe(0);
  });
});

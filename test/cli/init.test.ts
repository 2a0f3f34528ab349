import { appendFileSync, cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { ROOT } from "../../demo/local-worker.ts";
import { crawlgate, folderWith, runProgram } from "../support/cli.ts";
import { FAKE_APPLEBOT, PERSON } from "../support/gate.ts";
import { gateFrom } from "../support/project.ts";

const STAGING = readFileSync(join(ROOT, "examples/staging.toml"), "utf8");
const testWithWrangler = test.runIf(process.env.CRAWLGATE_FULL);
const configurationIn = (project) => parse(readFileSync(join(project, "wrangler.toml"), "utf8"));

/** Runs init beside a small site. A link to this checkout stands in for `npm install`. */
async function init(...args) {
  const folder = folderWith({ 'my "site"/index.html': "Home", "public/index.html": "Home" });
  const result = await crawlgate(folder, ["init", ...args]);
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(ROOT, join(folder, "node_modules/crawlgate"));
  return { ...result, project: join(folder, args[0].startsWith("--") ? "gate" : args[0]) };
}

test.each([
  [["gate", "--assets", "public/"], "../public", false],
  [["gate", "--assets", 'my "site"'], '../my "site"', false],
  [["--assets", "public"], "../public", false],
  [[".", "--assets", "./public"], "public", false],
  [["gate", "--assets", "dist"], "dist", true],
  [["gate", "--assets", "gate/site"], "site", true],
])("init %j serves %s, with the Worker first", async (args, directory, isMissing) => {
  const { project, stdout } = await init(...args);
  expect(configurationIn(project).assets).toEqual({ directory, binding: "ASSETS", run_worker_first: true });
  expect(stdout.includes("does not exist yet")).toBe(isMissing);
  expect(JSON.parse(readFileSync(join(project, "package.json"), "utf8")).scripts.build).not.toContain("dist");
});

test.each([
  [["--assets", "."], "would be published"],
  [["--assets", "gate"], "would be published"],
  [["--assets", ""], "would be published"],
  [["--assets", "public/index.html"], "is a file"],
  [["--service", "https://site.account.workers.dev"], "not a Worker's name"],
  [["--service", ""], "not a Worker's name"],
  [["--service", "site", "--assets", "public"], "not both"],
])("init gate %j writes nothing, and says %j", async (args, message) => {
  const { project, code, stderr } = await init("gate", ...args);
  expect([code, stderr, existsSync(project)]).toEqual([2, expect.stringContaining(message), false]);
});

testWithWrangler("init --service stands in front of that Worker, and never takes its name", async () => {
  const { project } = await init("shop", "--service", "shop");
  expect(configurationIn(project).name).toBe("shop-gate");
  const script = 'export default { fetch: () => new Response("The shop") }';
  const gate = await gateFrom(project, {
    others: [{ name: "shop", modules: true, script, durableObjects: {}, serviceBindings: {} }],
  });
  expect((await gate.send("/", PERSON)).text).toBe("The shop");
  expect((await gate.send("/", FAKE_APPLEBOT)).status).toBe(403);
});

/** The names of the bindings that a deploy to the environment would have. Wrangler must have nothing to warn of. */
async function bindingsDeployed(cwd, environment) {
  const wrangler = join(ROOT, "node_modules/wrangler/bin/wrangler.js");
  const { code, stdout, stderr } = await runProgram(
    process.execPath,
    [wrangler, "deploy", "--dry-run", "--env", environment],
    { cwd, env: { WRANGLER_SEND_METRICS: "false", WRANGLER_HIDE_BANNER: "true", NO_COLOR: "1" } },
  );
  expect([code, stderr]).toEqual([0, ""]);
  return [...stdout.matchAll(/^env\.(\w+)/gm)].map(([, name]) => name).sort();
}

testWithWrangler.each([
  [["--assets", "public"], STAGING, "ASSETS"],
  [["--service", "my-site"], STAGING.replace(/^# (?=\[\[|\w+ = )/gm, ""), "ORIGIN_SERVICE"],
])("with the staging recipe, a project of init %j has every binding in both", async (args, recipe, site) => {
  const { project } = await init("gate", ...args);
  appendFileSync(join(project, "wrangler.toml"), recipe);
  for (const environment of ["staging", ""])
    expect(await bindingsDeployed(project, environment)).toEqual(["KV", "LEDGER", site].sort());
});

testWithWrangler("the staging recipe builds with the repository's own wrangler.toml", async () => {
  const project = folderWith({
    "wrangler.toml": readFileSync(join(ROOT, "wrangler.toml"), "utf8") + STAGING,
  });
  for (const name of ["src", "scripts", "package.json", "tsconfig.json"])
    cpSync(join(ROOT, name), join(project, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(project, "node_modules"));
  expect(await bindingsDeployed(project, "staging")).toEqual(["KV", "LEDGER"]);
});

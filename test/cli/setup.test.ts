// The real wrangler, against a stand-in for Cloudflare's API that runs what is deployed.
import { globSync, mkdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, inject, test } from "vitest";
import { ROOT } from "../../demo/local-worker.ts";
import { crawlgate, folderWith, runProgram } from "../support/cli.ts";
import { edgeOf, serve } from "../support/edge.ts";
import { FAKE_APPLEBOT, freshGate } from "../support/gate.ts";

const WORKERS_DEV = "crawlgate.owner.workers.dev";
const ID = "0123456789abcdef0123456789abcdef";
const SLOW = { timeout: 120_000 };

async function cloudflare() {
  const edge = await edgeOf({ routed: [WORKERS_DEV] });
  const account = { edge, bindings: undefined, crons: [], secretsPut: 0, refuses: {} };
  const variables = () =>
    Object.fromEntries(account.bindings.flatMap(({ name, text }) => (text ? [[name, text]] : [])));
  const upload = async (body) => {
    const { bindings, keep_bindings = [] } = JSON.parse((await body.formData()).get("metadata"));
    const isKept = ({ type, name }) => keep_bindings.includes(type) && !bindings.some((b) => b.name === name);
    account.bindings = [...bindings, ...(account.bindings ?? []).filter(isKept)];
    return { id: ID, deployment_id: ID, resources: { script: { etag: "1" } } };
  };
  const routes = {
    "GET /workers/subdomain": () => ({ subdomain: "owner" }),
    "GET /workers/workers/crawlgate": () => ({ subdomain: { enabled: true, previews_enabled: true } }),
    "POST /workers/scripts/crawlgate/subdomain": () => ({ enabled: true, previews_enabled: true }),
    "GET /storage/kv/namespaces": () => [],
    "POST /storage/kv/namespaces": () => ({ id: ID }),
    "GET /workers/scripts": () => (account.bindings ? [{ id: "crawlgate", migration_tag: "v1" }] : []),
    "GET /workers/services/crawlgate": () => ({
      default_environment: { script: { tag: "tag", last_deployed_from: "wrangler", migration_tag: "v1" } },
    }),
    "GET /workers/scripts/crawlgate/settings": () => ({ bindings: account.bindings }),
    "GET /workers/scripts/crawlgate/deployments": () => ({ deployments: [] }),
    "PUT /workers/scripts/crawlgate": upload,
    "POST /workers/scripts/crawlgate/versions": upload,
    "PUT /workers/scripts/crawlgate/schedules": async (body) => (account.crons = await body.json()),
    "GET /workers/scripts/crawlgate/secrets": () =>
      account.bindings.filter(({ type }) => type === "secret_text").map(({ name, type }) => ({ name, type })),
    "PUT /workers/scripts/crawlgate/secrets": async (body) => {
      account.bindings.push(await body.json());
      account.secretsPut++;
      edge.gate = await freshGate({ variables: variables() });
      return {};
    },
  };
  const api = await serve(async (request, response) => {
    const route = `${request.method} ${request.url.replace(/^\/accounts\/\w+|\?.*/g, "")}`;
    const body = new Response(await buffer(request), { headers: request.headers });
    const isMissing = !account.bindings && /^GET .*\/crawlgate/.test(route);
    const code = account.refuses[route] ?? (isMissing ? 10007 : undefined);
    const result = code ? null : ((await routes[route]?.(body)) ?? {});
    const errors = code ? [{ code, message: "Refused." }] : [];
    response.writeHead(code ? 400 : 200, { "content-type": "application/json" });
    response.end(JSON.stringify({ success: !code, errors, messages: [], result }));
  });
  const home = folderWith();
  const env = {
    CLOUDFLARE_API_BASE_URL: `http://${api}`,
    CLOUDFLARE_API_TOKEN: "stand-in",
    CLOUDFLARE_ACCOUNT_ID: "account",
    WRANGLER_SEND_METRICS: "false",
    WRANGLER_HIDE_BANNER: "true",
    WRANGLER_LOG_SANITIZE: "false",
    NODE_OPTIONS: `--import ${join(ROOT, "test/support/divert-fetch.js")}`,
    OUTSIDE: edge.address,
    NO_PROXY: "*",
    no_proxy: "*",
    HOME: home,
    XDG_CONFIG_HOME: home,
    TMPDIR: home,
  };
  return Object.assign(account, { env, home, variables });
}

/** A built clone. The demo's test builds dist/worker again, so this has a copy of its own. */
function builtClone() {
  const modules = Object.entries(inject("worker")).map(([name, text]) => [`dist/worker/${name}`, text]);
  const copied = ["package.json", "dist/cli.js", "dist/copy-worker.js"];
  const clone = folderWith({
    ...Object.fromEntries([...modules, ...copied.map((name) => [name, readFileSync(join(ROOT, name))])]),
    "wrangler.toml": readFileSync(join(ROOT, "wrangler.toml"), "utf8").replace(
      /^(?:\[build\]\n|upload_source_maps).*/gm,
      "",
    ),
  });
  symlinkSync(join(ROOT, "node_modules"), join(clone, "node_modules"));
  return clone;
}

/** Links stand in for `npm install`. */
async function initProject() {
  const project = join(folderWith(), "crawlgate");
  await crawlgate(ROOT, ["init", project]);
  mkdirSync(join(project, "node_modules"));
  symlinkSync(builtClone(), join(project, "node_modules/crawlgate"));
  symlinkSync(join(ROOT, "node_modules/wrangler"), join(project, "node_modules/wrangler"));
  return project;
}

const filesHolding = (text, folder) =>
  globSync(["**", ".*/**", ".*"], { cwd: folder, exclude: ["node_modules"] })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile() && readFileSync(path, "utf8").includes(text));

test(
  "setup ends in monitor mode before any Route, and changes nothing when it is run again",
  SLOW,
  async () => {
    const [account, project] = [await cloudflare(), await initProject()];
    const { env, edge } = account;
    const first = await crawlgate(project, ["setup", "site.example"], { env });
    expect(first.code, first.stderr).toBe(0);
    const { ADMIN_TOKEN: token, SITE } = account.variables();
    expect([token, SITE]).toEqual([expect.stringMatching(/^[\da-f]{48}$/), "https://site.example"]);
    expect(account.crons).toEqual([{ cron: "*/5 * * * *" }]);
    expect(`${first.stdout}${first.stderr}`.split(token)).toHaveLength(2);
    expect(first.stdout).toContain("the Route site.example/*, set to fail open");
    expect(first.stdout).toMatch(/^ok +workers-dev/m);
    expect(filesHolding("Creating the secret", account.home)).toHaveLength(1);
    expect([...filesHolding(token, project), ...filesHolding(token, account.home)]).toEqual([]);
    expect(edge.tokensAtServer).toEqual([]);

    const policy = () => edge.gate.api("/policy", { headers: { authorization: `Bearer ${token}` } });
    expect((await policy()).json.mode).toBe("monitor");
    expect((await edge.gate.send("/", FAKE_APPLEBOT)).status).toBe(200);

    const enforcing = folderWith({ "policy.json": { version: 1, mode: "enforce", rules: [] } });
    const pushed = await crawlgate(enforcing, ["push", "--url", WORKERS_DEV, "--token", token], { env });
    expect(pushed.stdout).toContain("as revision 2");

    edge.routed.push("site.example");
    const second = await crawlgate(project, ["setup", "site.example", "--token", token], { env });
    expect([second.code, account.secretsPut, (await policy()).headers.etag], second.stderr).toEqual([
      0,
      1,
      '"2"',
    ]);
    expect(second.stdout).toMatch(/^ok +page/m);
    expect(second.stdout).not.toMatch(/step that is left|admin token is/);

    const wrangler = join(ROOT, "node_modules/wrangler/bin/wrangler.js");
    expect((await runProgram(process.execPath, [wrangler, "deploy"], { cwd: project, env })).code).toBe(0);
    expect(account.variables()).toEqual({ ADMIN_TOKEN: token, SITE });
  },
);

test("from a clone, at the limit of crons, setup finishes and says what to do", SLOW, async () => {
  const account = await cloudflare();
  account.refuses["PUT /workers/scripts/crawlgate/schedules"] = 10072;
  const args = ["run", "--silent", "setup", "--", "site.example", "www.site.example", "--json"];
  const env = { ...account.env, npm_config_update_notifier: "false" };
  const { code, stdout, stderr } = await runProgram("npm", args, { cwd: builtClone(), env });
  expect(code, stderr).toBe(1);
  const { ADMIN_TOKEN: token, SITE } = account.variables();
  expect(SITE).toBe("https://site.example,https://www.site.example");
  expect(JSON.parse(stdout), stderr).toMatchObject({
    token,
    workersDev: `https://${WORKERS_DEV}`,
    problems: [expect.stringContaining("Delete another Worker's cron trigger")],
  });
  expect((await account.edge.gate.send("/", FAKE_APPLEBOT)).status).toBe(200);
});

test.each([
  ["PUT /workers/scripts/crawlgate", "wrangler did not deploy"],
  ["PUT /workers/scripts/crawlgate/secrets", "could not store the admin token"],
])("setup makes no token when Cloudflare refuses %s", SLOW, async (route, message) => {
  const account = await cloudflare();
  account.refuses[route] = 10013;
  const { code, stderr } = await crawlgate(await initProject(), ["setup", "site.example"], account);
  expect([code, stderr, account.secretsPut]).toEqual([1, expect.stringContaining(message), 0]);
});

test.each([
  ["site.example", "Run setup in a clone"],
  ["ftp://site.example", "not an http or https URL"],
])("setup %s outside a project says %j", async (url, message) => {
  const { code, stderr } = await crawlgate(folderWith(), ["setup", url]);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});

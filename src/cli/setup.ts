import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { messageOf } from "../core/platform.ts";
import { SECOND, sleep } from "../core/time.ts";
import { series } from "../core/words.ts";
import { defineCommand, Failure, valued, WrongUsage } from "./command.ts";
import { GateClient, originOf } from "./gate-client.ts";
import { checkInstallation, formatChecks } from "./status.ts";
import { print } from "./terminal.ts";

/** wrangler keeps the terminal, so that it can sign in and ask questions. It reports here what it deployed. */
const DEPLOY_REPORT = ".wrangler/setup.jsonl";
/** A new secret, and a new workers.dev address, take a while to answer. */
const MAX_WAIT_MS = 120 * SECOND;
const CRON_LIMIT =
  "The Worker has no cron, since the account has all that its plan allows (error 10072). Delete another Worker's cron trigger or move to Workers Paid, and run setup again.";

export const setup = defineCommand({
  usage: "URL... [--env NAME] [--token TOKEN]",
  summary: "Deploy to Cloudflare with a new admin token, in monitor mode.",
  help: `Run it in a clone, or in a project that init wrote. The URLs are the site's addresses, the main one first,
and become SITE. Run again, it deploys and changes neither the token nor the policy.`,
  options: {
    env: valued("NAME", "an environment of wrangler.toml"),
    token: valued("TOKEN", "on a later run, the token for the checks, or CRAWLGATE_TOKEN"),
  },
  operands: { least: 1, most: Number.POSITIVE_INFINITY },

  async run(urls, flags) {
    const sites = urls.map(originOf);
    const wrangler = wranglerHere(flags.env);
    const { workersDev, lacksCron } = await deploy(wrangler, sites);
    const token = await makeTokenIfNone(wrangler);
    // At once, since the wait that follows may be interrupted.
    if (token && !flags.json)
      print(process.stdout, ["", `The admin token is ${token}`, "Keep it now. It is not shown again."]);

    // Until there is a Route, a token that was sent to the site's address would reach the site's own server.
    const url = workersDev ?? sites[0];
    const connection = { url, token: workersDev ? (token ?? flags.token) : "" };
    const whyEnforcing = token && (await startMonitoring(workersDev, token));
    const checks = await checkInstallation(connection, sites);
    const problems = [
      ...(lacksCron ? [CRON_LIMIT] : []),
      ...(whyEnforcing
        ? [
            `Monitor mode could not be set. ${whyEnforcing} Before you add a Route, press "Switch to monitor mode" in crawlgate's dashboard.`,
          ]
        : []),
    ];
    const isConnected = checks.every(({ name, result }) => name !== "page" || result === "ok");
    const routes = sites.map((site) => `${new URL(site).host}/*`);
    const lines = [
      "",
      token ? "Deployed." : "Deployed. The token and the policy are as they were.",
      ...(workersDev ? [`The dashboard is at ${workersDev}/_crawlgate/`] : []),
      ...problems,
      ...(isConnected
        ? []
        : [
            `The step that is left: in Cloudflare's dashboard, give the Worker the Route ${series(routes, routes.length)}, set to fail open.`,
            ...(token ? [] : ["Before that, see in crawlgate's dashboard that it is in monitor mode."]),
            `For static files or another Worker, add a Custom Domain instead. Then run: crawlgate status ${sites[0]}`,
          ]),
      "",
      ...formatChecks(checks),
    ];
    return { json: { token, sites, workersDev, problems, checks }, lines, hasFailed: problems.length > 0 };
  },
});

type Wrangler = (
  args: string[],
  options?: Readonly<{ input?: string; isQuiet?: boolean }>,
) => Promise<{ isDone: boolean; output: string }>;

/** The project's own wrangler. Unless it is quiet, it prints to standard error, and `output` has only its errors. */
function wranglerHere(environment: string | undefined): Wrangler {
  const program = createRequire(resolve("package.json"))
    .resolve.paths("wrangler")
    ?.map((folder) => resolve(folder, "wrangler/bin/wrangler.js"))
    .find(existsSync);
  if (!program || !["toml", "json", "jsonc"].some((ending) => existsSync(`wrangler.${ending}`)))
    throw new WrongUsage("Run setup in a clone or in a project that init wrote, after npm install.");
  const target = environment === undefined ? [] : [`--env=${environment}`];
  const env = {
    ...process.env,
    WRANGLER_OUTPUT_FILE_PATH: resolve(DEPLOY_REPORT),
    WRANGLER_LOG: "log",
    // Otherwise wrangler's log file would hold the token.
    WRANGLER_LOG_SANITIZE: "true",
  };
  return async (args, { input, isQuiet } = {}) => {
    const child = spawn(process.execPath, [program, ...args, ...target], {
      env,
      stdio: [input ? "pipe" : "inherit", isQuiet ? "pipe" : 2, "pipe"],
    });
    child.stdin?.on("error", () => {}).end(input);
    if (!isQuiet) child.stderr?.pipe(process.stderr);
    const chunks: Buffer[] = [];
    for (const stream of [child.stdout, child.stderr]) stream?.on("data", (chunk) => chunks.push(chunk));
    const [code] = await once(child, "close");
    return { isDone: code === 0, output: Buffer.concat(chunks).toString() };
  };
}

async function deploy(
  wrangler: Wrangler,
  sites: readonly string[],
): Promise<{ workersDev?: string; lacksCron: boolean }> {
  rmSync(DEPLOY_REPORT, { force: true });
  const { isDone, output } = await wrangler(["deploy", "--var", `SITE:${sites.join()}`]);
  // At this limit wrangler fails after it has uploaded the Worker, and before it has reported the address.
  const lacksCron = !isDone && output.includes("[code: 10072]");
  const report = existsSync(DEPLOY_REPORT) ? readFileSync(DEPLOY_REPORT, "utf8") : "";
  // wrangler also ends well when one of its questions is answered with no.
  if (!lacksCron && !(isDone && report.includes('"version_id":"')))
    throw new Failure("wrangler did not deploy. Mend what it says above, and run setup again.");
  const targets = lacksCron
    ? (await wrangler(["triggers", "deploy"], { isQuiet: true })).output
    : /"targets":.*/.exec(report)?.[0];
  return { workersDev: targets?.match(/https:\/\/[\w.-]+\.workers\.dev/)?.[0], lacksCron };
}

/** The token goes to wrangler's standard input, so it is in no file and in no list of processes. */
async function makeTokenIfNone(wrangler: Wrangler): Promise<string | undefined> {
  const { isDone, output } = await wrangler(["secret", "list"], { isQuiet: true });
  if (!isDone) throw new Failure('"wrangler secret list" failed, so no token was made. Run setup again.');
  if (output.includes('"ADMIN_TOKEN"')) return undefined;
  const token = randomBytes(24).toString("hex");
  if ((await wrangler(["secret", "put", "ADMIN_TOKEN"], { input: token })).isDone) return token;
  throw new Failure("wrangler could not store the admin token. Run setup again.");
}

/** Gives the reason if it could not. A policy that someone has saved is left alone. */
async function startMonitoring(url: string | undefined, token: string): Promise<string | undefined> {
  if (!url) return "The Worker has no workers.dev address.";
  const gate = new GateClient({ url, token });
  print(process.stderr, [`Waiting for ${url} to answer…`]);
  for (const deadline = Date.now() + MAX_WAIT_MS; ; await sleep(2 * SECOND)) {
    try {
      const { revision, policy } = await gate.get();
      // As a push, so that the first push of a policy file may replace it.
      const save = {
        policy: { ...policy, mode: "monitor" },
        basedOn: 0,
        via: "push",
        message: "Set up",
      } as const;
      if (revision === 0) await gate.put(save);
      return undefined;
    } catch (error) {
      if (Date.now() > deadline) return messageOf(error);
    }
  }
}

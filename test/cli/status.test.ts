import { expect, test } from "vitest";
import { ROOT } from "../../demo/local-worker.ts";
import { crawlgate, folderWith } from "../support/cli.ts";
import { edgeOf } from "../support/edge.ts";
import { answer, freshGate, HOST, PERSON, TOKEN } from "../support/gate.ts";

const READ_TOKEN = "a-read-only-token-of-sufficient-length";
const [WWW, WORKERS_DEV] = [`www.${HOST}`, "crawlgate.owner.workers.dev"];
const POLICY = { mode: "enforce", rules: [{ path: "/search", access: "disallow" }] };

async function deployment(variables = {}, policy = POLICY) {
  const gate = await freshGate({ variables: { READ_TOKEN, SITE: `${HOST} ${WWW}`, ...variables } });
  await gate.published(await gate.save(policy));
  return edgeOf({ gate, routed: [HOST, WWW, WORKERS_DEV] });
}

async function status({ address }, flags = ["--token", READ_TOKEN, "--workers-dev", WORKERS_DEV]) {
  const { code, json } = await crawlgate(ROOT, ["status", HOST, "--json", ...flags], { outside: address });
  const named = (name) => json.checks.filter((check) => check.name === name);
  const failures = json.checks.filter(({ result }) => result === "failed");
  return { code, failures, results: (name) => named(name).map(({ result }) => result) };
}

test("a sound deployment passes on each host, and fail-open stays unknown", async () => {
  const edge = await deployment();
  await edge.gate.cronHour();
  const { code, failures, results } = await status(edge);
  expect([code, failures]).toEqual([0, []]);
  for (const name of ["page", "robots", "header-lines"]) expect(results(name), name).toEqual(["ok", "ok"]);
  for (const name of ["mode", "cron", "feeds", "dns", "published", "workers-dev"])
    expect(results(name), name).toEqual(["ok"]);
  expect(results("fail-open")).toEqual(["unknown"]);
});

test("with no token, it makes the public checks and knows nothing of the rest", async () => {
  const { code, results } = await status(await deployment(), []);
  expect([code, results("page"), results("header-lines")]).toEqual([0, ["ok"], ["ok"]]);
  for (const name of ["robots", "mode", "cron", "feeds", "dns", "published", "proxy", "workers-dev"])
    expect(results(name), name).toEqual(["unknown"]);
});

const altering = (change) => (edge) => Object.assign(edge, { alter: change });
const inRobots = (change) =>
  altering((sent) => {
    if (sent.url === "/robots.txt") sent.text = change(sent.text);
  });
const withTags = (change) =>
  altering(({ headers }) => Object.assign(headers, { "x-robots-tag": change(headers["x-robots-tag"]) }));
const CHALLENGE = answer(403, { "cf-mitigated": "challenge" }, "Just a moment");

test.each([
  ["a host has no Route", (edge) => edge.routed.splice(1, 1), ["page", "robots"], `the Route ${WWW}/*`],
  [
    "the server is down",
    ({ gate }) => Object.assign(gate.outside, { site: answer(521) }),
    ["page", "robots"],
    "answers 521",
  ],
  [
    "Bot Preference Sync is on",
    inRobots((text) => `# BEGIN Cloudflare Bot Preference Sync\nUser-agent: GPTBot\nDisallow: /\n${text}`),
    ["robots"],
    "Turn off Bot Preference Sync",
  ],
  [
    "an old robots.txt is cached",
    inRobots(() => "User-agent: *\nDisallow: /drafts/\n"),
    ["robots"],
    'where the merged file has "Disallow: /search"',
  ],
  ["header lines are joined", withTags((tags) => tags.join(", ")), ["header-lines"], "joined into one"],
  ["header lines are replaced", withTags(() => "all"), ["header-lines"], "do not arrive"],
  [
    "a proxy stands in front",
    (edge) => {
      edge.intercept = ({ headers }) => void Object.assign(headers, { "x-forwarded-for": "203.0.113.5" });
    },
    ["proxy"],
    "Point the host's DNS straight at Cloudflare",
  ],
  [
    "Bot Fight Mode challenges it",
    (edge) => {
      edge.intercept = (request, response) => request.headers.host === HOST && !CHALLENGE(request, response);
    },
    ["api", "page"],
    "Turn off Bot Fight Mode",
  ],
])("it fails when %s", async (_, breakIt, names, words) => {
  const edge = await deployment();
  breakIt(edge);
  const { code, failures } = await status(edge);
  expect([code, [...new Set(failures.map(({ name }) => name))]]).toEqual([1, names]);
  expect(failures[0].detail).toContain(words);
});

test.each([
  [HOST, "ok"],
  [`${HOST} ${WORKERS_DEV}`, "failed"],
])("with ORIGIN and the SITE %j, the copy on workers.dev is %s", async (SITE, result) => {
  const { results } = await status(await deployment({ ORIGIN: "https://origin.example", SITE }));
  expect(results("workers-dev")).toEqual([result]);
});

test("it fails when the cron has stopped, and when a feed is failing", async () => {
  const edge = await deployment();
  edge.gate.outside.overrides.set("bingbot", answer(500));
  for (let hour = 0; hour < 4; hour++) await edge.gate.cronHour();
  await edge.gate.rig({ advance: 3_600_000 });
  const { code, failures } = await status(edge);
  expect([code, failures.map(({ name }) => name)]).toEqual([1, ["cron", "feeds"]]);
});

test("with no token, the cron's last run comes from the health route", async () => {
  const results = async (lastCronAt) => {
    const health = answer(200, {}, JSON.stringify({ lastCronAt }));
    const intercept = (request, response) =>
      request.url === "/_crawlgate/health" && !health(request, response);
    return (await status(await edgeOf({ intercept }), [])).results("cron");
  };
  expect([await results(Date.now()), await results(Date.now() - 3_600_000)]).toEqual([["ok"], ["failed"]]);
});

test("a wrong token fails, and the public checks are still made", async () => {
  const { failures, results } = await status(await deployment(), ["--token", "wrong"]);
  expect(failures).toEqual([
    { name: "api", result: "failed", detail: `https://${HOST} refused the admin token.` },
  ]);
  expect([results("page"), results("mode")]).toEqual([["ok"], ["unknown"]]);
});

test("push says what to do about a challenge", async () => {
  const { address } = await edgeOf({ intercept: (request, response) => !CHALLENGE(request, response) });
  const folder = folderWith({ "policy.json": { version: 1, rules: [] } });
  const { code, stderr } = await crawlgate(folder, ["push", "--url", address, "--token", TOKEN]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("Turn off Bot Fight Mode")]);
});

test("it works in monitor mode, and neither it nor the audit is counted as a bot", async () => {
  const edge = await deployment({}, { ...POLICY, mode: "monitor" });
  const { gate } = edge;
  expect((await status(edge)).results("page")).toEqual(["ok", "ok"]);
  await gate.send("/", { ...PERSON, ua: `${PERSON.ua} crawlgate-audit/1.0` });
  await gate.send("/", { ...PERSON, ua: "AcmeBot/1.0" });
  const { totals, unknown } = (await gate.api("/traffic")).json;
  expect(unknown).toMatchObject([{ token: "AcmeBot", requests: 1 }]);
  expect([totals.verified, totals.unverified, totals.spoofed]).toEqual([0, 0, 0]);
  expect((await gate.api("/activity")).json.activity).toEqual([]);
});

test("a cold isolate gives the proof, which is never stored and which people do not get", async () => {
  const gate = await freshGate();
  const { headers } = await gate.send("/", { ...PERSON, ua: `${PERSON.ua} crawlgate-status` });
  expect(headers).toMatchObject({ "crawlgate-verdict": "visitor", "cache-control": "no-store" });
  const person = await gate.send("/", PERSON);
  expect([person.headers["crawlgate-verdict"], person.tags]).toEqual([undefined, []]);
});

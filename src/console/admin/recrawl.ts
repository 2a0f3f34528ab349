import { marksNow } from "../../analysis/inspect/affected.ts";
import { readAtMost } from "../../core/body.ts";
import { grouped } from "../../core/collections.ts";
import { evaluate, type Outcome } from "../../core/engine.ts";
import type { Engine, KnownUrl } from "../../core/known-url.ts";
import { crawlerOf, ENGINES, hrefOf, marksText } from "../../core/known-url.ts";
import { locationOf } from "../../core/location.ts";
import type { Clause } from "../../core/policy/compile.ts";
import { CompiledPolicy } from "../../core/policy/compile.ts";
import { DEFAULT_POLICY, pathsOf } from "../../core/policy/policy.ts";
import { disallowingClause } from "../../core/policy/robots-rules.ts";
import { askRobots } from "../../core/robots/match.ts";
import { abortingAfter, DAY, MINUTE, SECOND } from "../../core/time.ts";
import { indexNowKey } from "../../gate/recrawl-files.ts";
import { SPREADS_IN_MS } from "../../gate/revalidation.ts";
import type { RevisionSummary } from "../ledger/history.ts";
import type { HostSubmissions } from "../ledger/stores.ts";
import type { Installation } from "./admin.ts";
import { lastGoodFetch, Tracker, trackerOf } from "./progress.ts";
import { currentPolicy } from "./revisions.ts";
import { observeRobots } from "./served-robots.ts";
import { sitesOf } from "./typed-url.ts";

// Asks the search engines to fetch changed URLs again, by a sitemap for each and by IndexNow.

type Records = Pick<Installation, "ledger" | "platform">;

/** So far back is a change looked for. Each revision costs a pass over the URLs that are still undated. */
const MAX_REVISIONS = 30;

/** The save that last changed each URL's marks for an engine, among those that are `isRecent`. */
function lastChanges(
  { ledger }: Records,
  tracker: Tracker,
  engine: Engine,
  urls: readonly KnownUrl[],
  isRecent: (save: RevisionSummary) => boolean,
): Map<KnownUrl, RevisionSummary> {
  const marksUnder = (policy: CompiledPolicy, url: KnownUrl): string =>
    marksText(marksNow(evaluate(policy, url), url));
  const undated = new Map(urls.map((url) => [url, marksUnder(tracker.policy, url)]));
  const changes = new Map<KnownUrl, RevisionSummary>();
  const saves = ledger.history.list(MAX_REVISIONS + 1);
  for (const [index, save] of saves.slice(0, MAX_REVISIONS).entries()) {
    if (undated.size === 0 || !isRecent(save)) break;
    const before = new CompiledPolicy(
      ledger.history.get(saves[index + 1]?.revision ?? 0)?.policy ?? DEFAULT_POLICY,
    );
    for (const [url, marks] of undated) {
      const reader = lastGoodFetch(url, engine)?.crawler ?? ENGINES[engine].id;
      if (tracker.saysTheSame(reader, marks, marksUnder(before, url))) continue;
      changes.set(url, save);
      undated.delete(url);
    }
  }
  return changes;
}

/** An engine may not fetch what the policy or the site's own robots.txt closes to it, so it need not learn of that. */
function isOpenTo(
  engine: Engine,
  { clauses, location: { host, target } }: Outcome,
  { ledger: { robots } }: Records,
): boolean {
  const crawler = crawlerOf(engine);
  const own = robots.ownFile(host);
  return !disallowingClause(clauses, crawler) && (!own || askRobots(own, crawler, target).isAllowed);
}

/** The URLs of one host that an engine has left, and the exact pages of rules that it has not been seen to fetch. */
export function recrawlSitemap(records: Records, engine: Engine, site: URL): string {
  const tracker = new Tracker(records, () => site);
  const { host } = locationOf(site.href);
  const isExactPage = ({ rule, id }: Clause): boolean =>
    id - (rule.clauses[0]?.id ?? 0) >= pathsOf(rule.source).length &&
    tracker.enginesOf(rule).includes(engine);
  const wanted = tracker.urls.filter((url) => {
    if (url.host !== host) return false;
    const outcome = evaluate(tracker.policy, url);
    const state = tracker.stateOf(lastGoodFetch(url, engine), url, outcome);
    return (
      (state === "left" || (state === "unseen" && outcome.clauses.some(isExactPage))) &&
      isOpenTo(engine, outcome, records)
    );
  });
  const changes = lastChanges(records, tracker, engine, wanted, () => true);
  const entries = wanted.map((url) => {
    // A false date would lose the engine's trust, so a change that cannot be dated gets none.
    const savedAt = changes.get(url)?.savedAt;
    const lastmod = savedAt ? `<lastmod>${new Date(savedAt).toISOString().slice(0, 19)}Z</lastmod>` : "";
    const loc = hrefOf(url).replace(/[&<>'"]/g, (sign) =>
      sign === "&" ? "&amp;" : `&#${sign.charCodeAt(0)};`,
    );
    return `<url><loc>${loc}</loc>${lastmod}</url>\n`;
  });
  return `<?xml version="1.0" encoding="UTF-8"?>\n<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n${entries.join("")}</urlset>\n`;
}

/** Each passes the URLs on to all the others. Workers share their addresses, so one may refuse what the next takes. */
const ENDPOINTS = ["api.indexnow.org", "www.bing.com", "yandex.com"];
const MAX_URLS_OF_A_POST = 10_000;
const MAX_POSTS_OF_A_RUN = 4;
const MAX_HOSTS = 100;
/** IndexNow does not want old changes. */
const WANTED_MS = 30 * DAY;
const RETRY_AFTER_MS = 10 * MINUTE;
const TIME_LIMIT_MS = 10 * SECOND;

/** For the cron: tells IndexNow of each URL whose marks a save has changed, once that save is served everywhere. */
export async function submitToIndexNow(installation: Installation): Promise<void> {
  const { ledger, platform } = installation;
  const now = platform.now();
  const { policy, revision } = currentPolicy(installation);
  const [secret, published] = [ledger.facts.current?.indexNowSecret, ledger.publisher.state];
  const isServed =
    published.revision === revision && now - (ledger.history.list(1)[0]?.savedAt ?? 0) > SPREADS_IN_MS;
  if (!policy.recrawl?.includes("indexnow") || !secret || !isServed) return;
  const state = ledger.indexNow.read();
  const isDue = ({ dueAt }: Partial<HostSubmissions>): boolean =>
    dueAt === undefined ? state.revision < revision : dueAt <= now;
  if (!isDue({}) && !state.hosts.some(isDue)) return;

  if (sitesOf(installation).some((site) => !ledger.robots.ownFile(new URL(site).hostname)))
    await observeRobots(installation);
  const hosts = new Map(state.hosts.map((each) => [each.host, each]));
  const submissionsOf = (host: string): HostSubmissions =>
    hosts.get(host) ?? { host, revision: state.revision, sent: 0 };
  const sentUpTo = ({ host, target }: KnownUrl): number => {
    const { revision, partly } = submissionsOf(host);
    return partly && target <= partly.lastTarget ? partly.revision : revision;
  };
  const tracker = trackerOf(installation);
  const oldest = Math.min(state.revision, ...state.hosts.map((each) => each.revision));
  const candidates = tracker.urls.filter((url) => {
    const outcome = evaluate(tracker.policy, url);
    return (
      tracker.stateOf(lastGoodFetch(url, "bing"), url, outcome) !== "done" &&
      isOpenTo("bing", outcome, installation)
    );
  });
  const changes = lastChanges(
    installation,
    tracker,
    "bing",
    candidates,
    (save) => save.revision > oldest && now - save.savedAt < WANTED_MS,
  );
  const owed = grouped(
    candidates.filter((url) => (changes.get(url)?.revision ?? 0) > sentUpTo(url)),
    ({ host }) => host,
  );

  let posts = 0;
  for (const host of new Set([...owed.keys(), ...hosts.keys()])) {
    const before = submissionsOf(host);
    const urls = owed.get(host);
    if (!urls) hosts.set(host, { host, revision, sent: before.sent, sentAt: before.sentAt });
    else if (!isDue(before)) continue;
    else if (posts++ >= MAX_POSTS_OF_A_RUN) hosts.set(host, { ...before, dueAt: now });
    else hosts.set(host, await submit(installation, before, urls, await indexNowKey(secret, host), revision));
  }
  ledger.indexNow.write({ revision, hosts: [...hosts.values()].slice(-MAX_HOSTS) });
}

async function submit(
  { platform }: Records,
  before: HostSubmissions,
  owed: readonly KnownUrl[],
  key: string,
  revision: number,
): Promise<HostSubmissions> {
  const { host } = before;
  const urls = owed.toSorted((a, b) => (a.target < b.target ? -1 : 1)).slice(0, MAX_URLS_OF_A_POST);
  const tries = before.failure?.tries ?? 0;
  const endpoint = ENDPOINTS[tries % ENDPOINTS.length];
  const answer = await abortingAfter(TIME_LIMIT_MS, async (signal) => {
    const response = await platform.fetch(`https://${endpoint}/indexnow`, {
      method: "POST",
      headers: { "content-type": "application/json; charset=utf-8", "user-agent": "crawlgate" },
      body: JSON.stringify({ host, key, urlList: urls.map(hrefOf) }),
      redirect: "manual",
      signal,
    });
    return { response, text: new TextDecoder().decode((await readAtMost(response, 2000)).bytes) };
  }).catch(() => undefined);

  const now = platform.now();
  if (answer?.response.ok) {
    const sent = { host, sent: before.sent + urls.length, sentAt: now };
    const partly = { revision, lastTarget: urls.at(-1)?.target ?? "" };
    return urls.length < owed.length
      ? { ...sent, revision: before.revision, partly, dueAt: now }
      : { ...sent, revision };
  }
  const status = answer?.response.status;
  // A new key is refused in this way for minutes or hours.
  const isKeyUnchecked = answer?.text.includes("SiteVerificationNotCompleted");
  const mayPass = !status || status === 429 || status >= 500 || isKeyUnchecked;
  const asked = Number(answer?.response.headers.get("retry-after")) * SECOND || 0;
  const why = isKeyUnchecked
    ? ", since it has not checked the key yet"
    : status === 403
      ? `, since it could not read https://${host}/${key}.txt`
      : "";
  return {
    ...before,
    failure: {
      reason: status ? `${endpoint} answered ${status}${why}` : `${endpoint} could not be reached`,
      tries: tries + 1,
    },
    dueAt: mayPass
      ? now + Math.min(DAY, Math.max(asked, RETRY_AFTER_MS * Math.ceil((tries + 1) / ENDPOINTS.length)))
      : undefined,
  };
}

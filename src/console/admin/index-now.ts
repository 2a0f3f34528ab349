import { readAtMost } from "../../core/body.ts";
import { grouped } from "../../core/collections.ts";
import { hrefOf, type KnownUrl } from "../../core/known-url.ts";
import { abortingAfter, DAY, MINUTE, SECOND } from "../../core/time.ts";
import { indexNowKey } from "../../gate/recrawl-files.ts";
import { SPREADS_IN_MS } from "../../gate/revalidation.ts";
import type { RevisionSummary } from "../ledger/history.ts";
import type { HostSubmissions } from "../ledger/stores.ts";
import type { Installation, Records } from "./admin.ts";
import { knownUrls } from "./copies.ts";
import { lastChanges, openUrlsWhere } from "./recrawl.ts";
import { currentPolicy } from "./revisions.ts";
import { observeRobots } from "./served-robots.ts";
import { sitesOf } from "./typed-url.ts";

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
  const isServed = published.revision === revision && now - ledger.history.lastSavedAt() > SPREADS_IN_MS;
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
  const oldest = Math.min(state.revision, ...state.hosts.map((each) => each.revision));
  const isNews = (save: RevisionSummary): boolean => save.revision > oldest && now - save.savedAt < WANTED_MS;
  const candidates = openUrlsWhere(installation, "bing", knownUrls(installation), (copy) => copy !== "done");
  const changes = lastChanges(installation, "bing", candidates, isNews);
  const unsent = candidates.filter((url) => (changes.get(url)?.revision ?? 0) > sentUpTo(url));
  const owed = grouped(unsent, ({ host }) => host);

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
  const pause = Math.max(asked, RETRY_AFTER_MS * Math.ceil((tries + 1) / ENDPOINTS.length));
  let reason = status ? `${endpoint} answered ${status}` : `${endpoint} could not be reached`;
  if (isKeyUnchecked) reason += ", since it has not checked the key yet";
  else if (status === 403) reason += `, since it could not read https://${host}/${key}.txt`;
  const dueAt = mayPass ? now + Math.min(DAY, pause) : undefined;
  return { ...before, failure: { reason, tries: tries + 1 }, dueAt };
}

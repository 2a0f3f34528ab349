import { discard, readAtMost } from "../../core/body.ts";
import { TDMREP } from "../../core/crawlers/signals.ts";
import { hostNameIn } from "../../core/location.ts";
import { messageOf } from "../../core/platform.ts";
import { ROBOTS_LIMIT } from "../../core/robots/pattern.ts";
import { abortingAfter, SECOND } from "../../core/time.ts";
import { type FetchedFile, fetchSiteFile } from "../../gate/site-file.ts";
import type { Upstream } from "../../gate/upstream.ts";
import type { SiteRobots } from "../site-robots.ts";
import { type Page, readPage } from "./page.ts";

/** Google indexes what a phone is sent. */
export const PHONE =
  "Mozilla/5.0 (iPhone; CPU iPhone OS 17_4_1 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.4.1 Mobile/15E148 Safari/604.1";
const TIME_LIMIT_MS = 10 * SECOND;
/** Lint and the preview run while someone waits for a form. */
const QUICK_TIME_LIMIT_MS = 4 * SECOND;

/** `isOwnLimit`: the file went unread because of crawlgate, and crawlers may well get it. */
export type FetchedRobots = SiteRobots & Readonly<{ isOwnLimit?: boolean }> & Pick<FetchedFile, "unmerged">;

/** The site's own files that bear on all of its URLs. */
export type SiteFiles = Readonly<{
  robots: FetchedRobots;
  /** tdmrep.json, which is empty when there is none. */
  tdmRep: Uint8Array;
}>;

class OwnLimit extends Error {}

/** Fetches one of the site's URLs. It rejects if not even the headers come. */
export async function fetchPage(
  url: URL,
  upstream: Upstream,
  read: (response: Response, signal: AbortSignal) => Promise<Page> = readPage,
): Promise<Page> {
  let reading: Promise<Page> | undefined;
  return withinOwnLimit(TIME_LIMIT_MS, async (signal) => {
    reading = read(await upstream.next(asPhone(url.href, signal)), signal);
    return reading;
  }).catch((error: unknown) => reading ?? Promise.reject(error));
}

export async function fetchSiteFiles(origin: string, upstream: Upstream): Promise<SiteFiles> {
  const [robots, tdmRep] = await Promise.all([
    fetchRobots(origin, upstream, TIME_LIMIT_MS),
    fetchTdmRep(origin, upstream),
  ]);
  return { robots, tdmRep };
}

/** A site's own robots.txt, without the policy's lines. It never rejects. */
export async function fetchRobots(
  origin: string,
  upstream: Upstream,
  timeLimit = QUICK_TIME_LIMIT_MS,
): Promise<FetchedRobots> {
  const host = hostNameIn(new URL(origin).host);
  try {
    const { response, bytes, unmerged } = await withinOwnLimit(timeLimit, (signal) =>
      fetchSiteFile(asPhone(`${origin}/robots.txt`, signal), upstream),
    );
    discard(response);
    if (bytes) return { host, bytes };
    if (response.ok && unmerged) return { host, error: unmerged, unmerged, isOwnLimit: true };
    return { host, error: `the site answered ${response.status}`, unmerged };
  } catch (error) {
    return { host, error: messageOf(error), isOwnLimit: error instanceof OwnLimit };
  }
}

/** Few sites have the file, and no crawler waits for one that fails, so a failure counts as none. */
function fetchTdmRep(origin: string, upstream: Upstream): Promise<Uint8Array> {
  return abortingAfter(TIME_LIMIT_MS, async (signal) => {
    const response = await upstream.next(asPhone(origin + TDMREP.file, signal));
    return (await readAtMost(response, response.ok ? ROBOTS_LIMIT : 0)).bytes;
  }).catch(() => new Uint8Array());
}

function asPhone(url: string, signal: AbortSignal): Request {
  return new Request(url, {
    headers: { "user-agent": PHONE, accept: "text/html,*/*" },
    redirect: "manual",
    signal,
  });
}

/** Says whose limit it is, since a site that is slower than this may still be fast enough for crawlers. */
async function withinOwnLimit<T>(ms: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  let isLate = true;
  try {
    return await abortingAfter(ms, (signal) =>
      work(signal).finally(() => {
        isLate = signal.aborted;
      }),
    );
  } catch (error) {
    if (!isLate) throw error;
    throw new OwnLimit(
      `crawlgate stopped waiting at its own limit of ${ms / SECOND} s, and crawlers may wait longer`,
    );
  }
}

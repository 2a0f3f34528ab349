import { type Inspection, judge } from "../../analysis/inspect/judge.ts";
import type { Page } from "../../analysis/inspect/page.ts";
import { situationOf } from "../../analysis/inspect/situation.ts";
import { mainCrawlers } from "../../analysis/main-crawlers.ts";
import { messageOf } from "../../core/platform.ts";
import { appliesTo, type Expectation, failureOf } from "./expectation.ts";
import { withoutMarks } from "./live-gate.ts";
import type { AuditedSite } from "./sites.ts";

export interface AuditedUrl {
  readonly url: string;
  /** Absent when the URL could not be fetched, and `error` says why. */
  readonly inspection?: Inspection;
  readonly error?: string;
  /** The response lacked the live policy's marks, so they could not be taken off. */
  readonly isStale?: boolean;
  /** For each expectation whose pattern matches, why the URL fails it, or `undefined` if it is met. */
  readonly failures: ReadonlyMap<Expectation, string | undefined>;
}

export async function auditUrl(
  url: URL,
  { site, live, basis, fetcher }: AuditedSite,
  expectations: readonly Expectation[],
): Promise<AuditedUrl> {
  const { href } = url;
  const failuresBy = (check: (expectation: Expectation) => string | undefined): AuditedUrl["failures"] =>
    new Map(
      expectations
        .filter((each) => appliesTo(each, href))
        .map((each) => [each, structuredClone(check(each))]),
    );
  let served: Page;
  try {
    served = await fetcher.fetch(url);
  } catch (cause) {
    const error = messageOf(cause);
    return { url: href, error, failures: failuresBy(() => `it could not be fetched: ${error}`) };
  }
  const own = live ? withoutMarks(url, served, site, live) : { page: served, site };
  const situation = situationOf(url, own?.page ?? served, own?.site ?? site);
  return {
    url: href,
    // Copied, since a string cut from a page keeps the whole page in memory.
    inspection: structuredClone(judge(situation, mainCrawlers(site.policy.catalogue))),
    isStale: !own,
    failures: failuresBy((each) => failureOf(each, situation, basis === "draft-on-live" || !own)),
  };
}

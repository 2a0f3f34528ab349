import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { readsHeaders } from "../../core/policy/tag-lines.ts";
import type { Upstream } from "../../gate/upstream.ts";
import { type Inspection, judge } from "./judge.ts";
import { fetchPage, fetchSiteFiles } from "./site.ts";
import { siteUnder, situationOf } from "./situation.ts";

export type { Inspection };

/** Fetches one of the site's URLs unmarked, and says what each crawler may do with it under a policy. */
export async function inspect(
  url: URL,
  policy: CompiledPolicy,
  upstream: Upstream,
  now: number,
): Promise<Inspection> {
  const [page, files] = await Promise.all([fetchPage(url, upstream), fetchSiteFiles(url.origin, upstream)]);
  // A training token is answered for under the crawler whose fetches it governs.
  const crawlers = [...policy.catalogue.crawlers.values()].filter(readsHeaders);
  return judge(situationOf(url, page, siteUnder(policy, files, now)), crawlers);
}

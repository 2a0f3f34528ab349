import { marksNow } from "../../analysis/inspect/affected.ts";
import { evaluate, type Outcome } from "../../core/engine.ts";
import { crawlerOf, ENGINES, type Engine, hrefOf, type KnownUrl, marksText } from "../../core/known-url.ts";
import { locationOf } from "../../core/location.ts";
import { type Clause, CompiledPolicy } from "../../core/policy/compile.ts";
import { pathsOf } from "../../core/policy/policy.ts";
import { disallowingClause } from "../../core/policy/robots-rules.ts";
import { askRobots } from "../../core/robots/match.ts";
import type { RevisionSummary } from "../ledger/history.ts";
import type { Records } from "./admin.ts";
import { CopyJudge, knownUrlsOn, lastGoodFetch, type State } from "./copies.ts";
import { audienceOf } from "./progress.ts";

// The URLs that a search engine should fetch again, and the sitemap that tells it of them.

/** So far back is a change looked for. Each revision costs a pass over the URLs that are still undated. */
const MAX_REVISIONS = 30;

/** The save that last changed each URL's marks for an engine, among those that are `isRecent`. */
export function lastChanges(
  { ledger: { history } }: Records,
  engine: Engine,
  urls: readonly KnownUrl[],
  isRecent: (save: RevisionSummary) => boolean,
): Map<KnownUrl, RevisionSummary> {
  const judge = new CopyJudge(history.compiled());
  const marksUnder = (policy: CompiledPolicy, url: KnownUrl): string =>
    marksText(marksNow(evaluate(policy, url), url));
  const undated = new Map(urls.map((url) => [url, marksUnder(judge.policy, url)]));
  const changes = new Map<KnownUrl, RevisionSummary>();
  const saves = history.list(MAX_REVISIONS + 1);
  for (const [index, save] of saves.slice(0, MAX_REVISIONS).entries()) {
    if (undated.size === 0 || !isRecent(save)) break;
    const before = new CompiledPolicy(history.policyAt(saves[index + 1]?.revision ?? 0));
    for (const [url, marks] of undated) {
      const reader = lastGoodFetch(url, engine)?.crawler ?? ENGINES[engine].id;
      if (judge.saysTheSame(reader, marks, marksUnder(before, url))) continue;
      changes.set(url, save);
      undated.delete(url);
    }
  }
  return changes;
}

/** Those of some URLs whose state for an engine `isWanted`, and that it may fetch. It need not learn of the others. */
export function openUrlsWhere(
  { ledger: { history, robots } }: Records,
  engine: Engine,
  urls: readonly KnownUrl[],
  isWanted: (state: State, outcome: Outcome) => boolean,
): KnownUrl[] {
  const [judge, crawler] = [new CopyJudge(history.compiled()), crawlerOf(engine)];
  return urls.filter((url) => {
    const outcome = evaluate(judge.policy, url);
    if (!isWanted(judge.stateOf(lastGoodFetch(url, engine), url, outcome), outcome)) return false;
    const own = robots.ownFile(url.host);
    return (
      !disallowingClause(outcome.clauses, crawler) && (!own || askRobots(own, crawler, url.target).isAllowed)
    );
  });
}

/** The URLs of one host that an engine has left, and the exact pages of rules that it has not been seen to fetch. */
export function recrawlSitemap(records: Records, engine: Engine, origin: string): string {
  const { host } = locationOf(`${origin}/`);
  const urls = knownUrlsOn(records, () => origin).filter((url) => url.host === host);
  const isExactPage = ({ rule, id }: Clause): boolean =>
    id - (rule.clauses[0]?.id ?? 0) >= pathsOf(rule.source).length && audienceOf(rule).includes(engine);
  const isWanted = (state: State, { clauses }: Outcome): boolean =>
    state === "left" || (state === "unseen" && clauses.some(isExactPage));
  const wanted = openUrlsWhere(records, engine, urls, isWanted);
  const changes = lastChanges(records, engine, wanted, () => true);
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

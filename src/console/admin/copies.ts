import { marksNow, onlyListed } from "../../analysis/inspect/affected.ts";
import { grouped, remember } from "../../core/collections.ts";
import type { Outcome } from "../../core/engine.ts";
import type { Engine, KnownUrl, LastFetch } from "../../core/known-url.ts";
import { digestOfMarks, engineOf, isSameFor, marksText, readersOf } from "../../core/known-url.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { canonicalsAsRule } from "../ledger/followed-rules.ts";
import type { Installation, Records } from "./admin.ts";

// The known URLs, and whether the copies that crawlers have of them carry today's marks.

/** The stored URLs and the policy's exact pages. Those are taken to be on `home`, unless they are known elsewhere. */
export function knownUrlsOn({ ledger }: Records, home: (stored: readonly KnownUrl[]) => string): KnownUrl[] {
  const stored = ledger.urls.all();
  const { source } = ledger.history.compiled();
  const rules = [...(source.rules ?? []), ...canonicalsAsRule(source)];
  const listed = onlyListed(rules, stored, () => new URL(home(stored)));
  return [...stored, ...listed.map((url): KnownUrl => ({ ...url, isTypeGuessed: true, fetches: [] }))];
}

/** For an owner or the cron. Without `SITE`, crawlers show best where the site is. */
export function knownUrls(installation: Installation): KnownUrl[] {
  return knownUrlsOn(installation, (stored) => {
    const byOrigin = [...grouped(stored, ({ origin }) => origin)];
    const [commonest] = byOrigin.sort(([, a], [, b]) => b.length - a.length);
    return installation.deployment.sites[0] ?? commonest?.[0] ?? installation.openedAt;
  });
}

export function lastGoodFetch({ fetches }: KnownUrl, engine: Engine): LastFetch | undefined {
  return fetches.findLast(({ crawler, marks }) => marks !== undefined && engineOf(crawler) === engine);
}

/** `done` if an engine's last good answer had today's marks, `left` if it had others, and `unseen` if it has had none. */
export type State = "done" | "left" | "unseen";

/** Thousands of copies share a few sets of marks, so it remembers each comparison. */
export class CopyJudge {
  readonly policy: CompiledPolicy;
  readonly #sameness = new Map<string, Map<string, Map<string, boolean>>>();

  constructor(policy: CompiledPolicy) {
    this.policy = policy;
  }

  stateOf(fetch: LastFetch | undefined, url: KnownUrl, outcome: Outcome): State {
    if (fetch?.marks === undefined) return "unseen";
    // A crawler that was told that the file has gone has no copy left to mend.
    if ((fetch.notTheFile?.status ?? 0) >= 400) return "done";
    const wanted = marksText(marksNow(outcome, url, fetch));
    const hasThem =
      this.saysTheSame(fetch.crawler, fetch.marks, wanted) ||
      (fetch.copyDigest && fetch.copyDigest === digestOfMarks(wanted));
    return hasThem ? "done" : "left";
  }

  saysTheSame(crawlerId: string, marks: string, others: string): boolean {
    if (marks === others) return true;
    const byMarks = remember(this.#sameness, crawlerId, () => new Map());
    const byOthers = remember(byMarks, marks, () => new Map());
    const { crawlers } = this.policy.catalogue;
    return remember(byOthers, others, () =>
      readersOf(crawlerId).every((id) => isSameFor(crawlers.get(id) ?? { id }, marks, others)),
    );
  }
}

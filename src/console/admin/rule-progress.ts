import { marksNow } from "../../analysis/inspect/affected.ts";
import { MAIN_SEARCH } from "../../analysis/main-crawlers.ts";
import { remember } from "../../core/collections.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import { evaluate } from "../../core/engine.ts";
import { isSameFor, marksIn, marksText, PAYWALL_MARKUP, responseOf } from "../../core/known-url.ts";
import type { CompiledPolicy, CompiledRule } from "../../core/policy/compile.ts";
import { kindOf } from "../../core/policy/file-type.ts";
import type { Marks } from "../../core/policy/marks.ts";
import { reaches } from "../../core/policy/precedence.ts";
import type { TagLine } from "../../core/policy/tag-lines.ts";
import type { Installation } from "./admin.ts";

/** How far a rule has got. */
export interface RuleProgress {
  /** How many known URLs it matches, and how many of those are pages. */
  matched: number;
  pages: number;
  /** For each main crawler that its marks speak to: on how many of them its last fetch got the rule's marks. */
  readonly seenBy: readonly { readonly crawler: Crawler; urls: number }[];
}

/** Gives each rule's progress, or `undefined` while no URL is known. */
export function ruleProgress(
  { ledger }: Installation,
  policy: CompiledPolicy,
): (rule: CompiledRule) => RuleProgress | undefined {
  const urls = ledger.urls.all();
  const byRule = new Map<CompiledRule, RuleProgress>();
  const progressOf = (rule: CompiledRule): RuleProgress =>
    remember(byRule, rule, () => ({
      matched: 0,
      pages: 0,
      seenBy: readersOf(rule, policy).map((crawler) => ({ crawler, urls: 0 })),
    }));
  for (const url of urls) {
    const outcome = evaluate(policy, url);
    const now = marksNow(outcome, url);
    for (const rule of outcome.rulesFor(responseOf(url))) {
      const progress = progressOf(rule);
      progress.matched++;
      if (kindOf(url.mediaType) === "html") progress.pages++;
      for (const seen of progress.seenBy) {
        const fetch = url.fetches[seen.crawler.id];
        if (fetch && !fetch.notTheFile && hasSeen(seen.crawler, fetch.marks, rule, now)) seen.urls++;
      }
    }
  }
  return (rule) => (urls.length > 0 ? progressOf(rule) : undefined);
}

/** Whether a fetch got what this rule puts on the URL. An exception puts nothing there, so then all marks must agree. */
function hasSeen(crawler: Crawler, got: string, rule: CompiledRule, now: Marks): boolean {
  const reads = (line: TagLine): boolean => [undefined, crawler.id, crawler.variantOf].includes(line.crawler);
  const own = now.lines
    .filter(reads)
    .flatMap(({ directives }) =>
      directives.flatMap(({ directive, clause }) => (clause.rule === rule ? [directive] : [])),
    );
  if (now.hasMarkup && now.paywallRule === rule) own.push(PAYWALL_MARKUP);
  if (own.length === 0) return isSameFor(crawler, got, marksText(now));
  const heard = marksIn(got, crawler);
  return own.every((mark) => heard.includes(mark));
}

/** A rule that acts only through robots.txt or the gate is not something that a crawler sees on a URL. */
function readersOf(rule: CompiledRule, { catalogue }: CompiledPolicy): Crawler[] {
  const { source } = rule;
  const isOnTheUrlFor = ({ dialect }: Crawler): boolean =>
    source.directives !== undefined ||
    source.paywalled !== undefined ||
    (source.aiAnswers !== undefined && Array.isArray(dialect.aiAnswers));
  return MAIN_SEARCH.flatMap((id) => catalogue.crawlers.get(id) ?? []).filter(
    (crawler) => reaches(rule, crawler.id) && isOnTheUrlFor(crawler),
  );
}

import { isDecoded } from "./body.ts";
import { fingerprint, remember } from "./collections.ts";
import { TDMREP } from "./crawlers/signals.ts";
import type { Allowance, Limiter } from "./limiter.ts";
import { isRobotsTxt, type Location, pathOf, secondSpelling } from "./location.ts";
import { absoluteOn, canonicalOf } from "./policy/canonicals.ts";
import type { Clause, CompiledPolicy, CompiledRule } from "./policy/compile.ts";
import type { ResponseHead } from "./policy/file-type.ts";
import { type Marks, marksFor, type Spelling, selectingClauses } from "./policy/marks.ts";
import { patternsOf, reservesRights } from "./policy/policy.ts";
import { blockingRule, blocksInForce, limitingClauses } from "./policy/precedence.ts";
import type { Verdict } from "./verify/verdict.ts";

/**
 * What a policy does at one URL: the action for a request, and the headers and markup for its response.
 * The gate, the middleware, the inspector, the preview, the audit and the replay all ask here, so they agree.
 *
 * @example
 * const outcome = evaluate(policy, locationOf("https://example.com/report.pdf"));
 * outcome.decide(verdict).action; // "pass"
 * outcome.marksOn(response).lines; // [{ text: "noindex", … }]
 */
export function evaluate(policy: CompiledPolicy, location: Location): Outcome {
  return new Outcome(policy, location);
}

class Outcome {
  readonly policy: CompiledPolicy;
  readonly location: Location;
  /** The clauses that match the URL as it is written, which is how crawlers read robots.txt. */
  readonly clauses: readonly Clause[];
  /** The URL as written and, if it differs, as a server may read it. The stricter result of the two holds. */
  readonly spellings: readonly Spelling[];

  constructor(policy: CompiledPolicy, location: Location) {
    const { host, target } = location;
    const written = { target, clauses: policy.match(host, target) };
    const second = secondSpelling(target);
    this.policy = policy;
    this.location = location;
    this.clauses = written.clauses;
    this.spellings = second ? [written, { target: second, clauses: policy.match(host, second) }] : [written];
  }

  /**
   * What becomes of a request that claims a crawler. A person's request always passes. With a `limiter`, the request
   * counts against its rate limits. Without one, this only asks, and no limit is ever reached.
   */
  decide(verdict: Verdict, limiter?: Limiter): Decision {
    if (isMergedFile(this.policy, this.location) || verdict.evidence.trustedPrefix)
      return { verdict, action: "pass", enforcedAction: "pass" };
    const blocking = this.ruleThatBlocks(verdict.crawler.id);
    const mayBeSlowed = !blocking && verdict.action === "pass" && this.policy.hasRateLimits;
    const over = mayBeSlowed ? limiter?.take(this.#allowances(verdict, limiter.now())) : undefined;
    const enforcedAction = blocking ? "block" : over ? "throttle" : verdict.action;
    const action = this.policy.isMonitoring ? "pass" : enforcedAction;
    const rule = blocking ?? over?.allowance.rule;
    const pendingRule =
      this.policy.hasBlocksByResponse && enforcedAction === "pass"
        ? this.spellings.flatMap(({ clauses }) => blocksInForce(clauses, verdict.crawler.id))[0]?.rule
        : undefined;
    return { verdict, action, enforcedAction, rule, waitMs: over?.waitMs, pendingRule };
  }

  /** The last word on a request, once the site has answered it. */
  decideOn(response: ResponseHead, decision: Decision): Decision {
    const { verdict, pendingRule } = decision;
    const rule = pendingRule && this.ruleThatBlocks(verdict.crawler.id, response);
    if (!rule) return decision;
    return { verdict, action: this.policy.isMonitoring ? "pass" : "block", enforcedAction: "block", rule };
  }

  /** The rule by which enforce mode refuses a crawler here, real or not. Without a response, only the URL counts. */
  ruleThatBlocks(crawlerId: string, response?: ResponseHead): CompiledRule | undefined {
    if (isMergedFile(this.policy, this.location)) return undefined;
    let rule: CompiledRule | undefined;
    for (const { clauses } of this.spellings) rule ??= blockingRule(clauses, crawlerId);
    if (rule || !response || !this.policy.hasBlocksByResponse) return rule;
    // An error page's type is not the file's, and a passing fault must not become a 403.
    return this.spellings
      .flatMap((spelling) => blocksInForce(selectingClauses(spelling, response), crawlerId))
      .find((clause) => response.status < 400 || clause.rule.source.header)?.rule;
  }

  /** The rules that slow a crawler here at this moment. */
  rulesThatSlow(crawlerId: string, now: number): CompiledRule[] {
    if (isMergedFile(this.policy, this.location)) return [];
    return this.spellings
      .flatMap(({ clauses }) => limitingClauses(clauses, crawlerId, now))
      .map(({ rule }) => rule);
  }

  /** Claims that are not proved share an allowance of their own, so they never use up the real crawler's. */
  #allowances({ crawler, kind }: Verdict, now: number): (Allowance & { readonly rule: CompiledRule })[] {
    const byKey = this.rulesThatSlow(crawler.id, now).map((rule) => {
      const perMinute = rule.source.rateLimit?.perMinute ?? 0;
      const key = `${crawler.id} ${kind} ${perMinute} ${placeOf(rule)}`;
      return [key, { key, perMinute, rule }] as const;
    });
    return [...new Map(byKey).values()];
  }

  /** The rules that match this URL and response, whether or not another rule lifts them. */
  rulesFor(response: ResponseHead): Set<CompiledRule> {
    return new Set(
      this.spellings.flatMap((spelling) => selectingClauses(spelling, response)).map(({ rule }) => rule),
    );
  }

  /** Pass `takesMarkup` once the body has been seen. Until then, the response's status and headers decide it. */
  marksOn(response: ResponseHead, takesMarkup?: boolean): Marks {
    const { ifMarkupFits, otherwise } = marksFor(this.policy, this.spellings, response);
    const marks = ifMarkupFits && (takesMarkup ?? mayTakeMarkup(response)) ? ifMarkupFits : otherwise;
    const canonical = canonicalOf(this.policy.source, this.spellings);
    if (!canonical || (response.status >= 300 && response.status !== 304)) return marks;
    return { ...marks, canonical: absoluteOn(this.location.host, canonical) };
  }
}

export type { Outcome };

const places = new WeakMap<CompiledRule, number>();

/** Tells rules apart by their host and paths. Their numbers would start the minute again on an unrelated save. */
function placeOf(rule: CompiledRule): number {
  return remember(places, rule, () =>
    fingerprint(JSON.stringify([rule.source.host, patternsOf(rule.source)])),
  );
}

/** Paywall markup goes only into a whole HTML page that the runtime can decode. */
export function mayTakeMarkup(response: ResponseHead): boolean {
  const contentType = response.headers.get("content-type") ?? "";
  return response.status === 200 && /^text\/html\b/i.test(contentType) && isDecoded(response);
}

/** Whether a URL is a file in which the policy is published: robots.txt, or tdmrep.json. Those are refused to nobody. */
export function isMergedFile(policy: CompiledPolicy, location: Location): boolean {
  return isRobotsTxt(location) || (reservesRights(policy) && pathOf(location) === TDMREP.file);
}

/** Whether a URL is a file in which some policy could be published, whatever this one says. */
export function isPolicyFile(location: Location): boolean {
  return isRobotsTxt(location) || pathOf(location) === TDMREP.file;
}

/** What becomes of a request that claims a crawler. */
export type Decision = Readonly<{
  verdict: Verdict;
  action: Action;
  /** What enforce mode does, which differs from `action` only in monitor mode. */
  enforcedAction: Action;
  /** The rule that blocks or slows it, if one does. */
  rule?: CompiledRule;
  /** Under a rate limit: how long until the crawler may fetch again. */
  waitMs?: number;
  /** A block that goes by the site's answer, and so may yet refuse the request. */
  pendingRule?: CompiledRule;
}>;

/** What the gate does with a request: what its verdict calls for, or a 429 from a rate limit. */
export type Action = Verdict["action"] | "throttle";

/** Whether it is a 403 or a 503. Requests that are only slowed are counted apart. */
export function isRefusal(action: Action): boolean {
  return action === "block" || action === "defer";
}

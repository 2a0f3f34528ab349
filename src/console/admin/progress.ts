import { marksNow, onlyListed } from "../../analysis/inspect/affected.ts";
import { grouped, remember } from "../../core/collections.ts";
import { evaluate } from "../../core/engine.ts";
import type { Engine, KnownUrl, LastFetch } from "../../core/known-url.ts";
import {
  crawlerOf,
  digestOfMarks,
  ENGINE_NAMES,
  engineOf,
  isSameFor,
  lastFetchedAt,
  marksText,
  readersOf,
  responseOf,
} from "../../core/known-url.ts";
import type { CompiledRule } from "../../core/policy/compile.ts";
import { CompiledPolicy } from "../../core/policy/compile.ts";
import { ruleName, summarise } from "../../core/policy/describe.ts";
import { DEFAULT_POLICY } from "../../core/policy/policy.ts";
import { DAY, HOUR } from "../../core/time.ts";
import { SPREADS_IN_MS } from "../../gate/revalidation.ts";
import type { FollowedRule } from "../ledger/followed-rules.ts";
import { canonicalsAsRule, followableIn, idOfRule } from "../ledger/followed-rules.ts";
import type { Installation } from "./admin.ts";
import { currentPolicy } from "./revisions.ts";

// A rule is finished when the search engines have fetched its URLs again, and not when it is saved.

/** `done` if an engine's last good answer had today's marks, `left` if it had others, and `unseen` if it has had none. */
export type State = "done" | "left" | "unseen";

/** A rule of the policy or its canonicals, or either after a save has lately removed it. */
export type Tracked = Readonly<{
  rule: CompiledRule;
  isRemoved: boolean;
  /** What the URL list's `rule` takes: the rule's index, `canonicals`, or a removed rule's id. */
  key: number | string;
  followed: FollowedRule | undefined;
}>;

type Records = Pick<Installation, "ledger">;

/** The known URLs, with what today's policy does to each and what each crawler has seen of that. */
export class Tracker {
  readonly policy: CompiledPolicy;
  readonly urls: readonly KnownUrl[];
  readonly rules: readonly Tracked[];
  /** The canonicals and the removed rules. */
  readonly #others: CompiledPolicy | undefined;
  readonly #sameness = new Map<string, Map<string, Map<string, boolean>>>();

  /** A rule's exact pages are taken to be on `home`, unless they are known elsewhere. */
  constructor({ ledger }: Records, home: (known: readonly KnownUrl[]) => URL) {
    const stored = ledger.urls.all();
    const followed = new Map(ledger.followedRules.all().map((rule) => [rule.id, rule]));
    this.policy = currentPolicy({ ledger }).compiled;
    const { source } = this.policy;
    const canonicals = canonicalsAsRule(source);
    const listed = onlyListed([...(source.rules ?? []), ...canonicals], stored, () => home(stored));
    this.urls = [...stored, ...listed.map((url): KnownUrl => ({ ...url, isTypeGuessed: true, fetches: [] }))];

    const revisions = new Set([...followed.values()].flatMap(({ removedFrom }) => removedFrom ?? []));
    const removed = [...revisions].flatMap((revision) =>
      [...followableIn(ledger.history.get(revision)?.policy ?? DEFAULT_POLICY)].flatMap(([id, rule]) =>
        followed.get(id)?.removedFrom === revision ? rule : [],
      ),
    );
    const others = [...canonicals, ...removed];
    this.#others = others.length > 0 ? new CompiledPolicy({ ...source, rules: others }) : undefined;
    this.rules = [
      ...this.policy.rules.map((rule): Tracked => {
        const id = followed.size > 0 ? idOfRule(rule.source) : "";
        return { rule, isRemoved: false, key: rule.index, followed: followed.get(id) };
      }),
      ...(this.#others?.rules ?? []).map((rule): Tracked => {
        const [id, isRemoved] = [idOfRule(rule.source), rule.index >= canonicals.length];
        return { rule, isRemoved, key: isRemoved ? id : "canonicals", followed: followed.get(id) };
      }),
    ];
  }

  /** A removed rule keeps only the URLs that no rule has taken over since, as its edited self does. */
  rulesAt(url: KnownUrl, outcome = evaluate(this.policy, url)): Tracked[] {
    const response = responseOf(url);
    const all = Array.from(outcome.rulesFor(response), ({ index }) => this.rules[index] as Tracked);
    if (!this.#others) return all;
    for (const { index } of evaluate(this.#others, url).rulesFor(response))
      all.push(this.rules[this.policy.rules.length + index] as Tracked);
    const takesOver = (rule: Tracked, removed: Tracked): boolean =>
      !rule.isRemoved &&
      (rule.followed?.savedAt ?? 0) >= (removed.followed?.savedAt ?? 0) &&
      this.enginesOf(removed.rule).every((engine) => this.enginesOf(rule.rule).includes(engine));
    return all.filter((each) => !each.isRemoved || !all.some((other) => takesOver(other, each)));
  }

  stateOf(fetch: LastFetch | undefined, url: KnownUrl, outcome = evaluate(this.policy, url)): State {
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
    const known = remember(
      remember(this.#sameness, crawlerId, () => new Map()),
      marks,
      () => new Map(),
    );
    const { crawlers } = this.policy.catalogue;
    return remember(known, others, () =>
      readersOf(crawlerId).every((id) => isSameFor(crawlers.get(id) ?? { id }, marks, others)),
    );
  }

  /** A rule that acts only through robots.txt or the gate is not something that an engine sees on a URL. */
  enginesOf(rule: CompiledRule): Engine[] {
    if ("canonicals" in rule.source) return ENGINE_NAMES;
    const { directives, paywalled, aiAnswers } = rule.source;
    return ENGINE_NAMES.filter((engine) => {
      const { dialect } = crawlerOf(engine);
      const isOnTheUrl =
        (directives ?? paywalled) !== undefined ||
        (aiAnswers !== undefined && Array.isArray(dialect.aiAnswers));
      return isOnTheUrl && (!rule.reach || [...rule.reach].some((id) => engineOf(id) === engine));
    });
  }
}

/** For an owner or the cron. Without `SITE`, crawlers show best where the site is. */
export function trackerOf(installation: Installation): Tracker {
  return new Tracker(installation, (known) => {
    const [commonest] = [...grouped(known, ({ origin }) => origin)].sort(
      ([, a], [, b]) => b.length - a.length,
    );
    return new URL(installation.deployment.sites[0] ?? commonest?.[0] ?? installation.openedAt);
  });
}

export function lastGoodFetch({ fetches }: KnownUrl, engine: Engine): LastFetch | undefined {
  return fetches.findLast(({ crawler, marks }) => marks !== undefined && engineOf(crawler) === engine);
}

export type EngineProgress = Record<State, number> & {
  /** For a rule that goes by a response header: the URLs on its paths that were last fetched before anything looked for it. */
  undecided: number;
  /** When nothing would be left at the present pace, if that can be told. */
  finishesAt?: number;
};

export type Progress = Tracked &
  Readonly<{
    /** How many known URLs it matches. */
    matched: number;
    engines: Readonly<Record<Engine, EngineProgress>>;
    /** The engines that its marks speak to. */
    audience: readonly Engine[];
    left: number;
    /** How many of its URLs none of those has been seen to fetch. */
    unseen: number;
    isFinished: boolean;
    /** An engine has fetched one of its URLs since the save. */
    hasNews: boolean;
  }>;

/** The pace is that of the last two weeks. It takes a few fetches and some time to have one. */
const PACE = { overMs: 14 * DAY, leastMs: HOUR, leastFetches: 5 };

export function progressOf(tracker: Tracker, now: number): Progress[] {
  const tallies = new Map(
    tracker.rules.map((each) => [each, new Tally(each, tracker.enginesOf(each.rule), now)]),
  );
  for (const url of tracker.urls) {
    const outcome = evaluate(tracker.policy, url);
    const rules = tracker.rulesAt(url, outcome);
    const undecided = new Set(
      outcome.clauses.flatMap(({ rule }) => {
        const tracked = rule.source.header && tracker.rules[rule.index];
        return tracked && lastFetchedAt(url) < (tracked.followed?.savedAt ?? 0) && !rules.includes(tracked)
          ? tracked
          : [];
      }),
    );
    if (rules.length + undecided.size === 0) continue;
    const fetches = ENGINE_NAMES.map((engine) => lastGoodFetch(url, engine));
    const states = fetches.map((fetch) => tracker.stateOf(fetch, url, outcome));
    for (const rule of rules) tallies.get(rule)?.add(states, fetches);
    for (const rule of undecided) tallies.get(rule)?.addUndecided(states);
  }
  return Array.from(tallies.values(), (tally) => tally.progress()).filter(
    ({ isRemoved, matched }) => !isRemoved || matched > 0,
  );
}

class Tally {
  readonly #tracked: Tracked;
  readonly #audience: readonly Engine[];
  readonly #now: number;
  readonly #paceFrom: number;
  /** In the order of `ENGINE_NAMES`. */
  readonly #counts = ENGINE_NAMES.map(() => ({ done: 0, left: 0, unseen: 0, undecided: 0, lately: 0 }));
  #matched = 0;
  #unseen = 0;
  #hasCaughtUp = false;
  #hasNews = false;

  constructor(tracked: Tracked, audience: readonly Engine[], now: number) {
    this.#tracked = tracked;
    this.#audience = audience;
    this.#now = now;
    this.#paceFrom = Math.max(tracked.followed?.savedAt ?? 0, now - PACE.overMs);
  }

  add(states: readonly State[], fetches: readonly (LastFetch | undefined)[]): void {
    let isSeen = false;
    this.#matched++;
    this.#counts.forEach((counts, index) => {
      const state = states[index] as State;
      counts[state]++;
      if (state === "unseen" || !this.#audience.includes(ENGINE_NAMES[index] as Engine)) return;
      isSeen = true;
      if ((fetches[index]?.at ?? 0) >= (this.#tracked.followed?.savedAt ?? 0)) this.#hasNews = true;
      const changedAt = state === "done" ? (fetches[index]?.changedAt ?? 0) : 0;
      if (changedAt >= this.#paceFrom) counts.lately++;
      if (changedAt >= (this.#tracked.followed?.savedAt ?? 1)) this.#hasCaughtUp = true;
    });
    if (!isSeen) this.#unseen++;
  }

  addUndecided(states: readonly State[]): void {
    this.#counts.forEach((counts, index) => {
      if (states[index] !== "unseen") counts.undecided++;
    });
  }

  progress(): Progress {
    const elapsed = this.#now - this.#paceFrom;
    const entries = this.#counts.map(({ lately, ...counts }, index) => {
      const hasPace = counts.left > 0 && lately >= PACE.leastFetches && elapsed >= PACE.leastMs;
      const finishesAt = hasPace ? Math.round(this.#now + (counts.left * elapsed) / lately) : undefined;
      return [ENGINE_NAMES[index], { ...counts, finishesAt }];
    });
    const engines: Progress["engines"] = Object.fromEntries(entries);
    const left = this.#audience.reduce(
      (sum, engine) => sum + engines[engine].left + engines[engine].undecided,
      0,
    );
    const { followed, isRemoved } = this.#tracked;
    // Just after a save, that nothing is left proves little if no engine has come back and some URLs were never seen.
    const isFresh = followed && !followed.isFinished && !isRemoved && elapsed < PACE.overMs;
    const isProved = !isFresh || this.#hasCaughtUp || this.#unseen === 0;
    return {
      ...this.#tracked,
      matched: this.#matched,
      engines,
      audience: this.#audience,
      left,
      unseen: this.#unseen,
      isFinished: left === 0 && this.#matched > this.#unseen && isProved,
      hasNews: this.#hasNews,
    };
  }
}

/** "Rule 2 (noindex on /reports/)", or the same for one that has gone. */
export function nameOfTracked({ rule, isRemoved }: Tracked): string {
  if ("canonicals" in rule.source) return isRemoved ? "The removal of canonicals" : "The list of canonicals";
  return `${isRemoved ? "The removal of a rule" : ruleName(rule)} (${summarise(rule.source)})`;
}

/** Notes the followed rules that have finished since last time, and gives those that are worth a post. */
export function newlyFinished(installation: Installation): Progress[] {
  const { ledger, platform } = installation;
  const now = platform.now();
  const open = ledger.followedRules.all().filter(({ isFinished }) => !isFinished);
  if (open.length === 0) return [];
  const all = progressOf(trackerOf(installation), now);
  const finished = all.filter(({ followed, isFinished }) => followed && !followed.isFinished && isFinished);
  const underWay = new Set(
    all.flatMap(({ followed, audience, left, isRemoved }) =>
      followed && audience.length > 0 && (!isRemoved || left > 0) ? followed.id : [],
    ),
  );
  // Some have nothing to wait for. A removed one may still be served for some minutes, though.
  const idle = open.filter(({ id, savedAt }) => !underWay.has(id) && now - savedAt > SPREADS_IN_MS);
  ledger.followedRules.finish(
    new Set([...idle, ...finished.flatMap(({ followed }) => followed ?? [])].map(({ id }) => id)),
  );
  return finished.filter(({ hasNews }) => hasNews);
}

import { evaluate, type Outcome } from "../../core/engine.ts";
import type { Engine, KnownUrl, LastFetch } from "../../core/known-url.ts";
import {
  crawlerOf,
  ENGINE_NAMES,
  ENGINES,
  engineOf,
  lastFetchedAt,
  responseOf,
} from "../../core/known-url.ts";
import { CompiledPolicy, type CompiledRule } from "../../core/policy/compile.ts";
import { ruleName, summarise } from "../../core/policy/describe.ts";
import { DAY, HOUR } from "../../core/time.ts";
import { count, series } from "../../core/words.ts";
import { SPREADS_IN_MS } from "../../gate/revalidation.ts";
import { canonicalsAsRule, type FollowedRule, followableIn, idOfRule } from "../ledger/followed-rules.ts";
import type { Announcement } from "../ledger/outbox.ts";
import type { Installation } from "./admin.ts";
import { CopyJudge, knownUrls, lastGoodFetch, type State } from "./copies.ts";

// A rule is finished when the search engines have fetched its URLs again, and not when it is saved.

/** A rule of the policy or its canonicals, or either after a save has lately removed it. */
type Tracked = Readonly<{
  rule: CompiledRule;
  isCanonicals: boolean;
  isRemoved: boolean;
  /** What the URL list's `rule` takes: the rule's index, `canonicals`, or a removed rule's id. */
  key: number | string;
  followed: FollowedRule | undefined;
  /** The engines that its marks speak to. */
  audience: readonly Engine[];
}>;

type Tracker = Readonly<{
  policy: CompiledPolicy;
  urls: readonly KnownUrl[];
  /** The policy's own come first, in their order. */
  rules: readonly Tracked[];
  rulesAt: (url: KnownUrl, outcome?: Outcome) => Tracked[];
}>;

/** The known URLs, and the rules whose way to the search engines can be told from them. */
export function trackerOf(installation: Installation): Tracker {
  const { history, followedRules } = installation.ledger;
  const policy = history.compiled();
  const followed = new Map(followedRules.all().map((rule) => [rule.id, rule]));
  const revisions = new Set([...followed.values()].flatMap(({ removedFrom }) => removedFrom ?? []));
  const removed = [...revisions].flatMap((revision) =>
    [...followableIn(history.policyAt(revision))].flatMap(([id, rule]) =>
      followed.get(id)?.removedFrom === revision ? rule : [],
    ),
  );
  const canonicals = canonicalsAsRule(policy.source);
  const others = new CompiledPolicy({ ...policy.source, rules: [...canonicals, ...removed] });
  const track = (rule: CompiledRule, isRemoved: boolean): Tracked => {
    const isCanonicals = "canonicals" in rule.source;
    const id = followed.size > 0 ? idOfRule(rule.source) : "";
    const place = isCanonicals ? "canonicals" : rule.index;
    const key = isRemoved ? id : place;
    const audience = isCanonicals ? ENGINE_NAMES : audienceOf(rule);
    return { rule, isCanonicals, isRemoved, key, followed: followed.get(id), audience };
  };
  const ofPolicy = policy.rules.map((rule) => track(rule, false));
  const ofOthers = others.rules.map((rule) => track(rule, rule.index >= canonicals.length));

  const rulesAt = (url: KnownUrl, outcome = evaluate(policy, url)): Tracked[] => {
    const response = responseOf(url);
    const all = Array.from(outcome.rulesFor(response), ({ index }) => ofPolicy[index] as Tracked);
    if (ofOthers.length === 0) return all;
    for (const { index } of evaluate(others, url).rulesFor(response)) all.push(ofOthers[index] as Tracked);
    return all.filter((each) => !each.isRemoved || !all.some((other) => takesOver(other, each)));
  };
  return { policy, urls: knownUrls(installation), rules: [...ofPolicy, ...ofOthers], rulesAt };
}

/** A removed rule keeps only the URLs that no rule has taken over since, as its edited self does. */
function takesOver(rule: Tracked, removed: Tracked): boolean {
  const isLater = savedAtOf(rule) >= savedAtOf(removed);
  return !rule.isRemoved && isLater && removed.audience.every((engine) => rule.audience.includes(engine));
}

function savedAtOf({ followed }: Tracked): number {
  return followed?.savedAt ?? 0;
}

/** A rule that acts only through robots.txt or the gate is not something that an engine sees on a URL. */
export function audienceOf({ source, reach }: CompiledRule): Engine[] {
  const { directives, paywalled, aiAnswers } = source;
  return ENGINE_NAMES.filter((engine) => {
    const isOnTheUrl =
      (directives ?? paywalled) !== undefined ||
      (aiAnswers !== undefined && Array.isArray(crawlerOf(engine).dialect.aiAnswers));
    return isOnTheUrl && (!reach || [...reach].some((id) => engineOf(id) === engine));
  });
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
    left: number;
    /** How many of its URLs no engine of its audience has been seen to fetch. */
    unseen: number;
    isFinished: boolean;
    /** An engine has fetched one of its URLs since the save. */
    hasNews: boolean;
  }>;

/** The pace is that of the last two weeks. It takes a few fetches and some time to have one. */
const PACE = { overMs: 14 * DAY, leastMs: HOUR, leastFetches: 5 };

/** What one engine has of a URL. */
type Copy = Readonly<{ engine: Engine; fetch: LastFetch | undefined; state: State }>;

export function progressOf({ policy, urls, rules, rulesAt }: Tracker, now: number): Progress[] {
  const judge = new CopyJudge(policy);
  const tallies = new Map(rules.map((rule) => [rule, new Tally(rule, now)]));
  for (const url of urls) {
    const outcome = evaluate(policy, url);
    const matching = rulesAt(url, outcome);
    const byHeader = outcome.clauses.flatMap(({ rule }) => (rule.source.header && rules[rule.index]) ?? []);
    const undecided = byHeader.filter(
      (rule) => lastFetchedAt(url) < savedAtOf(rule) && !matching.includes(rule),
    );
    if (matching.length + undecided.length === 0) continue;
    const copies = ENGINE_NAMES.map((engine): Copy => {
      const fetch = lastGoodFetch(url, engine);
      return { engine, fetch, state: judge.stateOf(fetch, url, outcome) };
    });
    for (const rule of matching) tallies.get(rule)?.add(copies);
    for (const rule of new Set(undecided)) tallies.get(rule)?.addUndecided(copies);
  }
  const all = Array.from(tallies.values(), (tally) => tally.progress());
  return all.filter(({ isRemoved, matched }) => !isRemoved || matched > 0);
}

function byEngine<T>(valueFor: (engine: Engine) => T): Record<Engine, T> {
  return { google: valueFor("google"), apple: valueFor("apple"), bing: valueFor("bing") };
}

class Tally {
  readonly #tracked: Tracked;
  readonly #now: number;
  readonly #paceFrom: number;
  readonly #counts = byEngine(() => ({ done: 0, left: 0, unseen: 0, undecided: 0, lately: 0 }));
  #matched = 0;
  #unseen = 0;
  #hasCaughtUp = false;
  #hasNews = false;

  constructor(tracked: Tracked, now: number) {
    this.#tracked = tracked;
    this.#now = now;
    this.#paceFrom = Math.max(savedAtOf(tracked), now - PACE.overMs);
  }

  add(copies: readonly Copy[]): void {
    const savedAt = savedAtOf(this.#tracked);
    let isSeen = false;
    for (const { engine, fetch, state } of copies) {
      this.#counts[engine][state]++;
      if (!fetch || !this.#tracked.audience.includes(engine)) continue;
      isSeen = true;
      if (fetch.at >= savedAt) this.#hasNews = true;
      if (state !== "done" || !fetch.changedAt) continue;
      if (fetch.changedAt >= this.#paceFrom) this.#counts[engine].lately++;
      if (fetch.changedAt >= savedAt) this.#hasCaughtUp = true;
    }
    this.#matched++;
    if (!isSeen) this.#unseen++;
  }

  addUndecided(copies: readonly Copy[]): void {
    for (const { engine, fetch } of copies) if (fetch) this.#counts[engine].undecided++;
  }

  progress(): Progress {
    const { followed, isRemoved, audience } = this.#tracked;
    const [matched, unseen, elapsed] = [this.#matched, this.#unseen, this.#now - this.#paceFrom];
    const engines = byEngine((engine): EngineProgress => {
      const { lately, ...counts } = this.#counts[engine];
      const hasPace = counts.left > 0 && lately >= PACE.leastFetches && elapsed >= PACE.leastMs;
      const finishesAt = hasPace ? Math.round(this.#now + (counts.left * elapsed) / lately) : undefined;
      return { ...counts, finishesAt };
    });
    const left = audience.reduce((sum, engine) => sum + engines[engine].left + engines[engine].undecided, 0);
    // Just after a save, that nothing is left proves little if no engine has come back and some URLs were never seen.
    const isFresh = followed && !followed.isFinished && !isRemoved && elapsed < PACE.overMs;
    const isProved = !isFresh || this.#hasCaughtUp || unseen === 0;
    const isFinished = left === 0 && matched > unseen && isProved;
    return { ...this.#tracked, matched, engines, left, unseen, isFinished, hasNews: this.#hasNews };
  }
}

/** An import of hundreds of rules must not push the alerts out of the outbox. */
const MAX_ANNOUNCED = 20;

/** Notes the followed rules that have finished since last time, and gives a post for those that are worth one. */
export function newlyFinished(installation: Installation): Announcement[] {
  const { followedRules } = installation.ledger;
  const now = installation.platform.now();
  const open = followedRules.all().filter(({ isFinished }) => !isFinished);
  if (open.length === 0) return [];
  const all = progressOf(trackerOf(installation), now);
  const byId = new Map(all.map((progress) => [progress.followed?.id, progress]));
  const ended = open.filter(({ id, savedAt }) => {
    const progress = byId.get(id);
    // Some have nothing to wait for. A removed one may still be served for some minutes, though.
    const isIdle = !progress?.audience.length || (progress.isRemoved && progress.left === 0);
    return progress?.isFinished || (isIdle && now - savedAt > SPREADS_IN_MS);
  });
  followedRules.finish(new Set(ended.map(({ id }) => id)));
  const isNews = ({ followed, isFinished, hasNews }: Progress): boolean =>
    followed !== undefined && !followed.isFinished && isFinished && hasNews;
  const news = all.filter(isNews).slice(0, MAX_ANNOUNCED);
  return news.map((each) => ({ event: "rule-finished", rule: each.key, text: finishedWords(each) }));
}

function finishedWords(progress: Progress): string {
  const { audience, engines, unseen } = progress;
  const counts = audience
    .filter((engine) => engines[engine].done > 0)
    .map((engine) => `${ENGINES[engine].name} has seen it on ${count(engines[engine].done, "URL")}`);
  const doubt = unseen > 0 ? ` No engine has been seen to fetch its other ${count(unseen, "URL")}.` : "";
  return `${nameOf(progress)} is finished: ${series(counts)}.${doubt}`;
}

/** "Rule 2 (noindex on /reports/)", or the same for one that has gone. */
function nameOf({ rule, isCanonicals, isRemoved }: Tracked): string {
  if (isCanonicals) return isRemoved ? "The removal of canonicals" : "The list of canonicals";
  return `${isRemoved ? "The removal of a rule" : ruleName(rule)} (${summarise(rule.source)})`;
}

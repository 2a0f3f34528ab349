import { grouped, remember } from "../../core/collections.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import { CompiledPolicy, type CompiledRule } from "../../core/policy/compile.ts";
import { placesOf, tokensOf } from "../../core/policy/describe.ts";
import {
  isForAllPaths,
  isForResponses,
  type Policy,
  type Rule,
  restricts,
  saysNoindex,
  selectsPages,
} from "../../core/policy/policy.ts";
import { endOf, reaches, shutsOut } from "../../core/policy/precedence.ts";
import { count, series } from "../../core/words.ts";
import { type Change, valuesIn } from "./difference.ts";

/** A grave one can cost the site its visitors or its protection, so a page keeps it in view. */
export type Consequence = Readonly<{ text: string; isGrave: boolean }>;

const grave = (text: string): Consequence => ({ text, isGrave: true });
const mild = (text: string): Consequence => ({ text, isGrave: false });

/**
 * What a change does beyond what it says, in sentences for the owner to read before saving.
 * A rule's sentence starts with its number and place: `Rule 3 (/private/): …`.
 */
export function* consequencesOf(changes: readonly Change[], draft: Policy): Generator<Consequence> {
  yield* consequencesOfRules(valuesIn(changes, "rules", "added"), draft);
  if (valuesIn(changes, "mode", "added").includes("monitor"))
    yield grave(
      "In monitor mode impostors and blocked crawlers get through. Headers, markup and robots.txt are still sent.",
    );
  const trusted = series(valuesIn(changes, "trustedIps", "added").map(String));
  if (trusted)
    yield grave(`Whoever uses ${trusted} can claim to be any crawler, and no rule will block them.`);
  if (valuesIn(changes, "signals", "added").includes("tdmrep"))
    yield mild("Wherever a rule refuses AI training, TDMRep reserves all text and data mining.");
}

/** Rules with the same side effect share one sentence, so that a large import stays readable. */
function consequencesOfRules(added: readonly unknown[], draft: Policy): Consequence[] {
  if (added.length === 0) return [];
  const policy = new CompiledPolicy(draft);
  const copies = grouped(policy.rules, ({ source }) => JSON.stringify(source));
  const rulesByEffect = new Map<string, Consequence & { causes: CompiledRule[] }>();
  for (const text of new Set(added.map((rule) => JSON.stringify(rule)))) {
    const same = copies.get(text) ?? [];
    const rule = same.at(-1);
    if (!rule) continue;
    const effects = [...sideEffectsOf(rule, policy)];
    if (same.length > 1) effects.push(mild("The policy already has the very same rule."));
    for (const effect of effects)
      remember(rulesByEffect, effect.text, () => ({ ...effect, causes: [] })).causes.push(rule);
  }
  return [...rulesByEffect.values()].map(({ text, isGrave, causes }) => {
    const places = series([...new Set(causes.flatMap(({ source }) => placesOf(source)))]);
    return { text: `${ruleNumbers(causes.map(({ index }) => index))} (${places}): ${text}`, isGrave };
  });
}

/** "Rule 2" or "Rules 2 and 5", from their indexes. */
export function ruleNumbers(indexes: readonly number[]): string {
  return `${indexes.length === 1 ? "Rule" : "Rules"} ${series(indexes.map((index) => String(index + 1)))}`;
}

/** What one rule does beyond what it says. The caller puts the rule's name and place before each sentence. */
function* sideEffectsOf(rule: CompiledRule, policy: CompiledPolicy): Generator<Consequence> {
  const { source } = rule;
  const crawlers = [...policy.catalogue.crawlers.values()];
  const reached = crawlers.filter(({ id }) => reaches(rule, id));
  for (const effectsOf of [ofAiAnswers, ofSharedTokens, ofSecondJobs])
    yield* Array.from(effectsOf(rule, crawlers), mild);

  const named = tokensOf(reached.filter(({ id }) => source.crawlers?.includes(id)));
  const what = isForAllPaths(source) && !isForResponses(source) ? "the site" : "these URLs";
  if (named && source.aiTraining) yield mild(`${named} may use ${what} for AI training.`);
  if (named && source.aiAnswers) yield mild(`${named} may use ${what} in AI answers.`);
  if (restricts(source, "access")) {
    const unspared = reached.filter(
      ({ id, purpose, cost }) => !cost || purpose === "search" || shutsOut(rule, id, policy),
    );
    yield* Array.from(ofShuttingOut(source, unspared), grave);
  }
  if (source.host && saysNoindex(source)) {
    const isWholeHost = isForAllPaths(source) && !source.header && selectsPages(source);
    yield isWholeHost
      ? grave(
          `This keeps ${source.host} out of search results. Anyone can still open it: only a password hides it.`,
        )
      : mild("Anyone can still open these URLs: only a password hides them.");
  }
  if (source.paywalled)
    yield mild("This tells crawlers that the content is paid for. It does not stop anyone from reading it.");
  const reachesSearch = reached.some(({ purpose }) => purpose === "search");
  if (source.rateLimit && Date.now() < endOf(source.rateLimit) && reachesSearch) {
    const { perMinute, until } = source.rateLimit;
    yield grave(
      `Past ${count(perMinute, "request")} a minute, a search engine gets 429 and slows down on the whole host. ${until ? `The limit ends by itself at ${until}.` : "The limit has no end."}`,
    );
  }
}

function* ofAiAnswers(rule: CompiledRule, crawlers: readonly Crawler[]): Generator<string> {
  if (rule.source.aiAnswers !== false) return;
  const operators = crawlers
    .filter(({ id, dialect }) => dialect.aiAnswers?.includes("nosnippet") && reaches(rule, id, "aiAnswers"))
    .map(({ operator }) => operator.name);
  if (operators.length)
    yield `${series(operators)} ${operators.length === 1 ? "takes" : "take"} this as nosnippet, so these pages also lose their text snippet in search results.`;
  if (operators.includes("Google") && isForAllPaths(rule.source) && !isForResponses(rule.source))
    yield "Search Console has a control of its own that takes a whole site out of Google's AI Overviews and AI Mode, and keeps the snippet.";
}

/** Google-Extended is the one token for both Gemini's training and its answers, so either opt-out is both. */
function* ofSharedTokens(rule: CompiledRule, crawlers: readonly Crawler[]): Generator<string> {
  const { aiTraining, aiAnswers } = rule.source;
  if ((aiTraining === false) === (aiAnswers === false) || isForResponses(rule.source)) return;
  const setting = aiTraining === false ? "aiTraining" : "aiAnswers";
  for (const { id, token, operator, dialect } of crawlers) {
    if (dialect.aiTraining !== "disallow" || dialect.aiAnswers !== "disallow" || !reaches(rule, id, setting))
      continue;
    const effect =
      setting === "aiTraining"
        ? "keeps these pages out of its AI assistant's answers. Its search is untouched"
        : "opts out of its AI training, even where a rule allows training";
    yield `${operator.name} has one token, ${token}, for both training and answers, so this also ${effect}.`;
  }
}

function* ofSecondJobs(rule: CompiledRule, crawlers: readonly Crawler[]): Generator<string> {
  if (rule.source.aiTraining !== false || isForResponses(rule.source)) return;
  const costs = crawlers.flatMap(({ id, token, dialect, cost }) =>
    cost && dialect.aiTraining === "disallow" && reaches(rule, id, "aiTraining") ? `${token}: ${cost}` : [],
  );
  const where = isForAllPaths(rule.source) ? "" : " for these URLs";
  if (costs.length) yield `A training crawler's second job ends too${where}. ${costs.join(" ")}`;
}

function* ofShuttingOut(rule: Rule, reached: readonly Crawler[]): Generator<string> {
  const affected = reached.filter(
    ({ ignoresRobots, readAs }) => rule.access === "block" || !(ignoresRobots || (readAs && rule.crawlers)),
  );
  // A variant's cost is part of its parent's.
  const ids = new Set(affected.map(({ id }) => id));
  const main = affected.filter(({ variantOf }) => !ids.has(variantOf ?? ""));
  const engines = main.filter(({ purpose }) => purpose === "search");
  if (isForAllPaths(rule) && !rule.host && !isForResponses(rule)) {
    const costs = main.flatMap(({ token, cost }) => (cost ? `${token}: ${cost}` : []));
    if (costs.length) yield costs.join(" ");
    else if (engines.length) yield `The site leaves the search results of ${tokensOf(engines)}.`;
  } else if (rule.crawlers || isForAllPaths(rule)) {
    if (engines.length)
      yield `${tokensOf(engines)} can no longer read these URLs for search. Other URLs are not affected.`;
    const costs = main.flatMap(({ cost, purpose }) => (cost && purpose !== "search" ? cost : []));
    if (costs.length) yield `As far as these URLs go: ${costs.join(" ")}`;
  }
  if (rule.access === "disallow" && engines.length)
    yield "A disallowed URL can still be listed in search, without its content. To remove one, use noindex instead.";
}

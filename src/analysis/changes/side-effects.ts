import type { Catalogue } from "../../core/crawlers/catalogue.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import type { CompiledRule } from "../../core/policy/compile.ts";
import { tokensOf } from "../../core/policy/describe.ts";
import {
  isForAllPaths,
  isForResponses,
  type Rule,
  restricts,
  saysNoindex,
  selectsPages,
} from "../../core/policy/policy.ts";
import { reaches } from "../../core/policy/precedence.ts";
import { count, series } from "../../core/words.ts";

/** What one rule does beyond what it says. The caller puts the rule's name and place before each sentence. */
export function* sideEffectsOf(rule: CompiledRule, catalogue: Catalogue): Generator<string> {
  const { source } = rule;
  const crawlers = [...catalogue.crawlers.values()];
  const reached = crawlers.filter(({ id }) => reaches(rule, id));
  yield* ofAiAnswers(rule, crawlers);
  yield* ofSharedTokens(rule, crawlers);

  const named = tokensOf(reached.filter(({ id }) => source.crawlers?.includes(id)));
  const what = isForAllPaths(source) && !isForResponses(source) ? "the site" : "these URLs";
  if (named && source.aiTraining) yield `${named} may use ${what} for AI training.`;
  if (named && source.aiAnswers) yield `${named} may use ${what} in AI answers.`;
  if (restricts(source, "access")) yield* ofShuttingOut(source, reached);
  if (source.host && saysNoindex(source)) {
    const isWholeHost = isForAllPaths(source) && !source.header && selectsPages(source);
    yield isWholeHost
      ? `This keeps ${source.host} out of search results. Anyone can still open it: only a password hides it.`
      : "Anyone can still open these URLs: only a password hides them.";
  }
  if (source.paywalled)
    yield "This tells crawlers that the content is paid for. It does not stop anyone from reading it.";
  if (source.rateLimit && reached.some(({ purpose }) => purpose === "search")) {
    const { perMinute, until } = source.rateLimit;
    yield `Past ${count(perMinute, "request")} a minute, a search engine gets 429 and slows down on the whole host. ${until ? `The limit ends by itself at ${until}.` : "The limit has no end."}`;
  }
}

function* ofAiAnswers(rule: CompiledRule, crawlers: readonly Crawler[]): Generator<string> {
  if (rule.source.aiAnswers !== false) return;
  const operators = crawlers
    .filter(({ id, dialect }) => dialect.aiAnswers?.includes("nosnippet") && reaches(rule, id, "aiAnswers"))
    .map(({ operator }) => operator.name);
  if (operators.length)
    yield `${series(operators)} ${operators.length === 1 ? "takes" : "take"} this as nosnippet, so these pages also lose their text snippet in search results.`;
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
        ? "keeps these pages out of its AI assistant's answers. Search is untouched"
        : "opts out of its AI training, even where a rule allows training";
    yield `${operator.name} has one token, ${token}, for both training and answers, so this also ${effect}.`;
  }
}

function* ofShuttingOut(rule: Rule, reached: readonly Crawler[]): Generator<string> {
  const affected = reached.filter(
    ({ ignoresRobots, readAs }) => rule.access === "block" || !(ignoresRobots || (readAs && rule.crawlers)),
  );
  // A variant's cost is part of its parent's.
  const ids = new Set(affected.map(({ id }) => id));
  const main = affected.filter(({ variantOf }) => !ids.has(variantOf ?? ""));
  const engines = main.filter(({ purpose }) => purpose === "search");
  if (isForAllPaths(rule) && !rule.host) {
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

import { except, grouped, remember } from "../../core/collections.ts";
import type { Catalogue } from "../../core/crawlers/catalogue.ts";
import { AI_SETTINGS } from "../../core/crawlers/signals.ts";
import { evaluate } from "../../core/engine.ts";
import { type Clause, CompiledPolicy, pathClauses } from "../../core/policy/compile.ts";
import { readablePath, tokensOf, typeWords } from "../../core/policy/describe.ts";
import { type Kind, kindOf } from "../../core/policy/file-type.ts";
import { isForAllPaths, isForResponses, type Policy, pathsOf, type Rule } from "../../core/policy/policy.ts";
import {
  audienceReader,
  blocksInForce,
  limitingClauses,
  restrictionsInForce,
} from "../../core/policy/precedence.ts";
import { directivesInForce, type Selections } from "../../core/policy/tag-lines.ts";
import { clip, count, series } from "../../core/words.ts";
import { type Change, changedCanonicals, NOUNS, valuesIn } from "../changes/difference.ts";
import { MAIN_CRAWLERS } from "../main-crawlers.ts";
import { onlyListed, samplesOf, selectionsKey, selectionsOf, type UrlFacts } from "./affected.ts";
import type { PreviewSite } from "./preview.ts";

/** A verb as it follows one URL, and as it follows several. */
type Verb = readonly [one: string, many: string];

/** One way in which a policy holds a URL back, with the words for its start and its end. */
type Restriction = Readonly<{ starts: Verb; ends: Verb; object: string }>;

// The site's own headers and robots.txt may still keep a URL out, so its return is not promised.
const outOf = (object: string): Restriction => ({
  starts: ["leaves", "leave"],
  ends: ["may return to", "may return to"],
  object,
});
const marked = (object: string): Restriction => ({
  starts: ["gets", "get"],
  ends: ["loses", "lose"],
  object,
});
const being = (state: string): Restriction => ({
  starts: [`is ${state}`, `are ${state}`],
  ends: [`is no longer ${state}`, `are no longer ${state}`],
  object: "",
});

/** By name. Any other name is a directive or a rate limit, which a URL gets or loses. */
const RESTRICTIONS: Readonly<Record<string, Restriction>> = {
  noindex: outOf("search"),
  aiTraining: outOf("AI training"),
  aiAnswers: outOf("AI answers"),
  closed: being("closed"),
  refused: being("refused"),
  paywalled: marked("a paywall mark"),
};

const KIND_NOUNS: Readonly<Record<Kind, string>> = {
  html: "page",
  pdf: "PDF",
  image: "image",
  video: "video",
  audio: "audio file",
  document: "document",
};

/** For each restriction on a URL, the ids of the crawlers that it holds for. `*` stands for any that is not catalogued. */
type Restricted = ReadonlyMap<string, readonly string[]>;

/** A restriction that starts or ends, as in "leave", "search", "for Applebot". */
type Effect = Readonly<{ verb: Verb; object: string; audience: string }>;

/** What an effect befalls: URLs that can be counted, and paths of rules under which no URL is known to change. */
type Subject = Readonly<{ effect: Effect; urls: Set<UrlFacts>; paths: Set<Clause> }>;

const MAX_STATEMENTS = 3;

/**
 * A change in one sentence, in the owner's words.
 *
 * @example
 * "20 pages leave AI training and AI answers."
 * "PDFs under /reports/ leave search." // while no URL is known there
 */
export function summaryOf(
  changes: readonly Change[],
  saved: CompiledPolicy,
  draft: CompiledPolicy,
  site: PreviewSite,
): string {
  const rules = valuesIn(changes, "rules") as Rule[];
  const ofRules = rules.length > 0 ? ruleStatements(subjectsOf(rules, saved, draft, site)) : [];
  const statements = [
    ...settingStatements(changes),
    ...canonicalStatements(saved.source, draft.source),
    ...ofRules.slice(0, MAX_STATEMENTS),
  ];
  if (ofRules.length > MAX_STATEMENTS) statements.push("more changes besides");
  if (rules.length > 0 && ofRules.length === 0) {
    const tried = site.knownUrls.length > 0 ? "the known URLs" : "samples of their URLs";
    statements.push(`the rules change, with no effect on ${tried}`);
  }
  const last = statements.pop() ?? "nothing changes";
  const sentence = statements.length > 0 ? `${statements.join(", ")}, and ${last}.` : `${last}.`;
  return sentence.replace(/^./, (letter) => letter.toUpperCase());
}

function* settingStatements(changes: readonly Change[]): Generator<string> {
  const [mode] = valuesIn(changes, "mode", "added");
  if (mode) yield `monitor mode ${mode === "monitor" ? "starts" : "ends"}`;
  const nouns = changes.flatMap(({ field }) =>
    field === "mode" || field === "rules" || field === "canonicals" ? [] : NOUNS[field][1],
  );
  if (nouns.length > 0) yield `your ${series([...new Set(nouns)])} change`;
}

function* canonicalStatements(saved: Policy, draft: Policy): Generator<string> {
  const byEffect = grouped(changedCanonicals(saved, draft), (file) => {
    if (!draft.canonicals?.[file]) return "lose a";
    return saved.canonicals?.[file] ? "get another" : "get a";
  });
  for (const [effect, { length }] of byEffect)
    yield `${count(length, "file")} ${length === 1 ? effect.replace(" ", "s ") : effect} canonical URL`;
}

/** Effects that befall the same URLs and paths share a statement. It stops one past those that are shown. */
function ruleStatements(subjects: readonly Subject[]): string[] {
  const statements: string[] = [];
  let left = subjects;
  while (left[0] && statements.length <= MAX_STATEMENTS) {
    const first = left[0];
    const alike = left.filter(
      (each) => isSameSet(each.urls, first.urls) && isSameSet(each.paths, first.paths),
    );
    const isOne = first.urls.size === 1 && first.paths.size === 0;
    statements.push(`${subjectWords(first)} ${effectWords(alike, isOne)}`);
    left = except(left, alike);
  }
  return statements;
}

function subjectsOf(
  rules: Rule[],
  saved: CompiledPolicy,
  draft: CompiledPolicy,
  { knownUrls, home, now }: PreviewSite,
): Subject[] {
  // A change of mode has its own statement, so both sides are judged in the draft's.
  const restrictedBy = restrictionsUnder(draft, now);
  const byEffect = new Map<string, Subject>();
  const byClauses = new Map<string, Subject[]>();
  const subjectOf = (effect: Effect): Subject =>
    remember(byEffect, JSON.stringify(effect), () => ({ effect, urls: new Set(), paths: new Set() }));
  const subjectsAt = (url: UrlFacts): Subject[] => {
    const before = selectionsOf(evaluate(saved, url), url);
    const after = selectionsOf(evaluate(draft, url), url);
    return remember(byClauses, `${selectionsKey(before)} ${selectionsKey(after)}`, () =>
      effectsOf(restrictedBy(before), restrictedBy(after), draft).map(subjectOf),
    );
  };

  const changed = new CompiledPolicy({ version: 1, rules });
  const counted = new Set<Clause>();
  for (const url of [...knownUrls, ...onlyListed(rules, knownUrls, () => home)]) {
    const clauses = selectionsOf(evaluate(changed, url), url).flat();
    const subjects = clauses.length > 0 ? subjectsAt(url) : [];
    for (const { urls } of subjects) urls.add(url);
    if (subjects.length > 0) for (const clause of clauses) counted.add(clause);
  }
  for (const rule of changed.rules) {
    for (const clause of pathClauses(rule).filter((each) => !counted.has(each))) {
      const samples = [...samplesOf({ ...rule.source, urls: undefined, path: clause.pattern.text }, home)];
      for (const { paths } of samples.flatMap(subjectsAt)) paths.add(clause);
    }
  }
  return [...byEffect.values()];
}

function isSameSet<T>(a: ReadonlySet<T>, b: ReadonlySet<T>): boolean {
  return a.size === b.size && [...a].every((each) => b.has(each));
}

function subjectWords({ urls, paths }: Subject): string {
  const [kind, ...otherKinds] = new Set(Array.from(urls, ({ mediaType }) => kindOf(mediaType)));
  const noun = kind && otherKinds.length === 0 ? KIND_NOUNS[kind] : "URL";
  const places = [...grouped(paths, ({ rule }) => rule)].map(([{ source }, clauses]) =>
    placeWords({ ...source, path: clauses.map(({ pattern }) => pattern.text) }),
  );
  return series([...(urls.size > 0 ? [count(urls.size, noun)] : []), ...new Set(places)], 2);
}

function placeWords(rule: Rule): string {
  const { types, host, header } = rule;
  const nounOf = (type: string): string =>
    Object.hasOwn(KIND_NOUNS, type) ? `${KIND_NOUNS[type as Kind]}s` : typeWords(type);
  const kinds = types ? series(types.map(nounOf)) : "URLs";
  const paths = pathsOf(rule);
  const where = paths.every((path) => path.endsWith("/") && !path.includes("*")) ? "under" : "that match";
  const shown = paths.map((path) => clip(readablePath(path), 60));
  return [
    isForAllPaths(rule) ? `all ${kinds}` : `${kinds} ${where} ${series(shown, 2)}`,
    ...(host ? [`on ${host}`] : []),
    ...(header ? [`sent with ${series(Object.keys(header))}`] : []),
  ].join(" ");
}

/** Effects with one verb and audience share them: "leave AI training and AI answers". */
function effectWords(subjects: readonly Subject[], isOne: boolean): string {
  const effects = subjects.map(({ effect }) => effect);
  const phrases = [...grouped(effects, ({ verb, audience }) => verb[0] + audience).values()].map((alike) => {
    const { verb, audience } = alike[0] as Effect;
    const objects = series(alike.map(({ object }) => object));
    return [verb[isOne ? 0 : 1], objects, audience].filter(Boolean).join(" ");
  });
  return series(phrases);
}

function effectsOf(before: Restricted, after: Restricted, { catalogue }: CompiledPolicy): Effect[] {
  const everyone = ["*", ...catalogue.crawlers.keys()];
  const effects = (way: "starts" | "ends", from: Restricted, to: Restricted): Effect[] => {
    const onlyInTo = (name: string): string[] => except(to.get(name), from.get(name));
    return [...to.keys()].flatMap((name) => {
      // A refusal closes a URL too, which goes without saying.
      const ids = except(onlyInTo(name), name === "closed" ? onlyInTo("refused") : []);
      if (ids.length === 0) return [];
      const { [way]: verb, object } = RESTRICTIONS[name] ?? marked(name);
      const preposition = object ? "for" : "to";
      const spared = way === "starts" ? except(everyone, after.get(name)) : (after.get(name) ?? []);
      if (!ids.includes("*")) return { verb, object, audience: `${preposition} ${namesOf(ids, catalogue)}` };
      if (spared.length > 0)
        return { verb, object, audience: `${preposition} all but ${namesOf(spared, catalogue)}` };
      return { verb, object, audience: object ? "" : "to crawlers" };
    });
  };
  return [...effects("starts", before, after), ...effects("ends", after, before)];
}

/** The best-known come first, and a variant goes without saying beside its parent. */
function namesOf(ids: readonly string[], { crawlers }: Catalogue): string {
  const named = ids
    .flatMap((id) => crawlers.get(id) ?? [])
    .filter(({ variantOf = "" }) => !ids.includes(variantOf))
    .sort((a, b) => Number(MAIN_CRAWLERS.includes(b.id)) - Number(MAIN_CRAWLERS.includes(a.id)));
  return tokensOf(named, 2);
}

/** A crawler, with what its restrictions depend on besides the clauses. */
type Reader = Readonly<{
  id: string;
  /** The AI settings that it can be told in a header, as a rule that goes by the response must. */
  byHeader: readonly string[];
  isNeverRefused: boolean;
}>;

/** Crawlers that are alike, and that the same rules reach, are judged once. */
function restrictionsUnder(policy: CompiledPolicy, now: number): (selections: Selections) => Restricted {
  const { crawlers } = policy.catalogue;
  const readers = ["*", ...crawlers.keys()].map((id) => {
    const byHeader = AI_SETTINGS.filter((setting) => Array.isArray(crawlers.get(id)?.dialect[setting]));
    const isNeverRefused = policy.isMonitoring || crawlers.get(id)?.robotsOnly === true;
    return { id, byHeader, isNeverRefused, kind: `${byHeader} ${isNeverRefused}` };
  });
  return (selections) => {
    const reaches = selections.flat().flatMap(({ rule }) => [rule.reach, rule.trainingReach]);
    const audienceOf = audienceReader(reaches);
    const known = new Map<string, Set<string>>();
    const restricted = new Map<string, string[]>();
    for (const reader of readers) {
      const judge = (): string[] =>
        selections.flatMap((clauses) => [...restrictionsOn(clauses, reader, now)]);
      for (const name of remember(known, reader.kind + audienceOf(reader.id), () => new Set(judge())))
        remember(restricted, name, () => []).push(reader.id);
    }
    return restricted;
  };
}

function* restrictionsOn(clauses: readonly Clause[], reader: Reader, now: number): Generator<string> {
  const { id, byHeader, isNeverRefused } = reader;
  // A header's line for all crawlers holds whatever the line for one of them says.
  for (const { directive } of [...directivesInForce(clauses, "*"), ...directivesInForce(clauses, id)])
    yield* directive === "none" ? ["noindex", "nofollow"] : [directive];
  for (const setting of AI_SETTINGS) {
    const inForce = restrictionsInForce(clauses, setting, id);
    if (inForce.some(({ rule }) => byHeader.includes(setting) || !isForResponses(rule.source))) yield setting;
  }
  if (restrictionsInForce(clauses, "paywalled", id).length > 0) yield "paywalled";
  if (restrictionsInForce(clauses, "access", id).some(({ rule }) => !isForResponses(rule.source)))
    yield "closed";
  if (isNeverRefused) return;
  if (blocksInForce(clauses, id).length > 0) yield "refused";
  for (const { rule } of limitingClauses(clauses, id, now))
    yield `a limit of ${count(rule.source.rateLimit?.perMinute ?? 0, "request")} a minute`;
}

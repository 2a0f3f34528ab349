import { grouped, remember } from "../../core/collections.ts";
import type { Catalogue } from "../../core/crawlers/catalogue.ts";
import { AI_SETTINGS } from "../../core/crawlers/signals.ts";
import { evaluate } from "../../core/engine.ts";
import { responseOf } from "../../core/known-url.ts";
import { type Clause, CompiledPolicy } from "../../core/policy/compile.ts";
import { readablePath, typeWords } from "../../core/policy/describe.ts";
import { type Kind, kindOf } from "../../core/policy/file-type.ts";
import { selectingClauses } from "../../core/policy/marks.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { isForAllPaths, isForResponses, pathsOf, type Rule } from "../../core/policy/policy.ts";
import {
  audienceReader,
  blocksInForce,
  limitingClauses,
  restrictionsInForce,
} from "../../core/policy/precedence.ts";
import { directivesInForce } from "../../core/policy/tag-lines.ts";
import { clip, count, series } from "../../core/words.ts";
import { type Change, changedCanonicals, NOUNS } from "../changes/difference.ts";
import { MAIN_CRAWLERS } from "../main-crawlers.ts";
import { clausesKey, onlyListed, samplesOf, type UrlFacts } from "./affected.ts";
import type { PreviewSite } from "./preview.ts";

/** A verb as it follows one URL, and as it follows several. */
type Verb = readonly [one: string, many: string];

/** One way in which a policy holds a URL back, with the words for its start and its end. */
type Restriction = Readonly<{ starts: Verb; ends: Verb; object: string; preposition: "for" | "to" }>;

const restriction = (starts: Verb, ends: Verb, object: string): Restriction => ({
  starts,
  ends,
  object,
  preposition: object ? "for" : "to",
});
// The site's own headers and robots.txt may still keep a URL out, so its return is not promised.
const outOf = (use: string): Restriction =>
  restriction(["leaves", "leave"], ["may return to", "may return to"], use);
const marked = (mark: string): Restriction => restriction(["gets", "get"], ["loses", "lose"], mark);
const being = (state: string): Restriction =>
  restriction([`is ${state}`, `are ${state}`], [`is no longer ${state}`, `are no longer ${state}`], "");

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
type Subject = Readonly<{ urls: Set<UrlFacts>; paths: Set<Clause> }>;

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
  const rules = changes.filter(({ field }) => field === "rules").map(({ value }) => value as Rule);
  const ofRules = rules.length > 0 ? statementsOf(rules, saved, draft, site) : [];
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

function settingStatements(changes: readonly Change[]): string[] {
  const mode = changes.find(({ field, kind }) => field === "mode" && kind === "added");
  const nouns = new Set(
    changes.flatMap(({ field }) =>
      field === "mode" || field === "rules" || field === "canonicals" ? [] : NOUNS[field][1],
    ),
  );
  return [
    ...(mode ? [`monitor mode ${mode.value === "monitor" ? "starts" : "ends"}`] : []),
    ...(nouns.size > 0 ? [`your ${series([...nouns])} change`] : []),
  ];
}

function canonicalStatements(saved: Policy, draft: Policy): string[] {
  const byEffect = grouped(changedCanonicals(saved, draft), (file) => {
    if (!draft.canonicals?.[file]) return "lose a";
    return saved.canonicals?.[file] ? "get another" : "get a";
  });
  return Array.from(
    byEffect,
    ([effect, { length }]) =>
      `${count(length, "file")} ${length === 1 ? effect.replace(" ", "s ") : effect} canonical URL`,
  );
}

function statementsOf(
  rules: Rule[],
  saved: CompiledPolicy,
  draft: CompiledPolicy,
  { knownUrls, home, now }: PreviewSite,
): string[] {
  const effectsAt = effectsBetween(saved, draft, now);
  const subjects = new Map<Effect, Subject>();
  const subjectOf = (effect: Effect): Subject =>
    remember(subjects, effect, () => ({ urls: new Set(), paths: new Set() }));

  const urls = [...knownUrls, ...onlyListed(rules, knownUrls, () => home)];
  const changed = new CompiledPolicy({ version: 1, rules });
  const counted = new Set<Clause>();
  for (const url of urls) {
    const clauses = selectionsAt(changed, url).flat();
    const effects = clauses.length > 0 ? effectsAt(url) : [];
    for (const effect of effects) subjectOf(effect).urls.add(url);
    if (effects.length > 0) for (const clause of clauses) counted.add(clause);
  }
  for (const { source, clauses } of changed.rules) {
    for (const clause of clauses.slice(0, pathsOf(source).length).filter((each) => !counted.has(each))) {
      const samples = [...samplesOf({ ...source, urls: undefined, path: clause.pattern.text }, home)];
      for (const effect of samples.flatMap(effectsAt)) subjectOf(effect).paths.add(clause);
    }
  }

  const statements: { subject: Subject; effects: Effect[] }[] = [];
  for (const [effect, subject] of subjects) {
    const same = statements.find(
      ({ subject: other }) => isSameSet(other.urls, subject.urls) && isSameSet(other.paths, subject.paths),
    );
    if (same) same.effects.push(effect);
    else if (statements.length <= MAX_STATEMENTS) statements.push({ subject, effects: [effect] });
  }
  return statements.map(({ subject, effects }) => {
    const isOne = subject.urls.size === 1 && subject.paths.size === 0;
    return `${subjectWords(subject)} ${effectWords(effects, isOne)}`;
  });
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
  const preposition = paths.every((path) => path.endsWith("/") && !path.includes("*"))
    ? "under"
    : "that match";
  const listed = series(
    paths.map((path) => clip(readablePath(path), 60)),
    2,
  );
  return [
    isForAllPaths(rule) ? `all ${kinds}` : `${kinds} ${preposition} ${listed}`,
    ...(host ? [`on ${host}`] : []),
    ...(header ? [`sent with ${series(Object.keys(header))}`] : []),
  ].join(" ");
}

/** Effects with one verb and audience share them: "leave AI training and AI answers". */
function effectWords(effects: readonly Effect[], isOne: boolean): string {
  const phrases = [...grouped(effects, ({ verb, audience }) => verb[0] + audience).values()].map((alike) => {
    const { verb, audience } = alike[0] as Effect;
    const objects = series(alike.map(({ object }) => object));
    return [verb[isOne ? 0 : 1], objects, audience].filter(Boolean).join(" ");
  });
  return series(phrases);
}

/** Effects that read the same are one object, so that a caller can group by them. */
function effectsBetween(
  saved: CompiledPolicy,
  draft: CompiledPolicy,
  now: number,
): (url: UrlFacts) => Effect[] {
  // A change of mode has its own statement, so both sides are judged in the draft's.
  const before = restrictionsUnder(saved, draft, now);
  const after = restrictionsUnder(draft, draft, now);
  const byWords = new Map<string, Effect>();
  const known = new Map<Restricted, Map<Restricted, Effect[]>>();
  return (url) => {
    const old = before(url);
    const current = after(url);
    return remember(
      remember(known, old, () => new Map()),
      current,
      () =>
        effectsOf(old, current, draft.catalogue).map((effect) =>
          remember(byWords, JSON.stringify(effect), () => effect),
        ),
    );
  };
}

function effectsOf(before: Restricted, after: Restricted, catalogue: Catalogue): Effect[] {
  const everyone = ["*", ...catalogue.crawlers.keys()];
  const effects = (way: "starts" | "ends", from: Restricted, to: Restricted): Effect[] => {
    const onlyInTo = (name: string): string[] => except(to.get(name), from.get(name));
    return [...to.keys()].flatMap((name) => {
      // A refusal closes a URL too, which goes without saying.
      const ids = except(onlyInTo(name), name === "closed" ? onlyInTo("refused") : []);
      if (ids.length === 0) return [];
      const { [way]: verb, object, preposition } = RESTRICTIONS[name] ?? marked(name);
      const spared = way === "starts" ? except(everyone, after.get(name)) : (after.get(name) ?? []);
      if (!ids.includes("*")) return { verb, object, audience: `${preposition} ${namesOf(ids, catalogue)}` };
      if (spared.length > 0)
        return { verb, object, audience: `${preposition} all but ${namesOf(spared, catalogue)}` };
      return { verb, object, audience: object ? "" : "to crawlers" };
    });
  };
  return [...effects("starts", before, after), ...effects("ends", after, before)];
}

function except(ids: readonly string[] = [], others: readonly string[] = []): string[] {
  const unwanted = new Set(others);
  return ids.filter((id) => !unwanted.has(id));
}

/** The best-known come first, and a variant goes without saying beside its parent. */
function namesOf(ids: readonly string[], { crawlers }: Catalogue): string {
  const named = ids
    .flatMap((id) => crawlers.get(id) ?? [])
    .filter(({ variantOf = "" }) => !ids.includes(variantOf))
    .sort((a, b) => Number(MAIN_CRAWLERS.includes(b.id)) - Number(MAIN_CRAWLERS.includes(a.id)));
  return series(
    named.map(({ token }) => token),
    2,
  );
}

function selectionsAt(policy: CompiledPolicy, url: UrlFacts): Clause[][] {
  return evaluate(policy, url).spellings.map((spelling) => selectingClauses(spelling, responseOf(url)));
}

function restrictionsUnder(
  policy: CompiledPolicy,
  { catalogue: { crawlers }, isMonitoring }: CompiledPolicy,
  now: number,
): (url: UrlFacts) => Restricted {
  const known = new Map<string, Restricted>();
  return (url) => {
    const selections = selectionsAt(policy, url);
    return remember(known, selections.map(clausesKey).join("|"), () => {
      const audienceOf = audienceReader(
        selections.flat().flatMap(({ rule }) => [rule.reach, rule.trainingReach]),
      );
      const byAudience = new Map<string, Set<string>>();
      const restricted = new Map<string, string[]>();
      for (const id of ["*", ...crawlers.keys()]) {
        const byHeader = AI_SETTINGS.filter((setting) => Array.isArray(crawlers.get(id)?.dialect[setting]));
        const isNeverRefused = isMonitoring || crawlers.get(id)?.robotsOnly === true;
        const names = remember(
          byAudience,
          `${audienceOf(id)} ${byHeader} ${isNeverRefused}`,
          () =>
            new Set(
              selections.flatMap((clauses) => [
                ...restrictionsOn(clauses, id, { byHeader, isNeverRefused, now }),
              ]),
            ),
        );
        for (const name of names) remember(restricted, name, () => []).push(id);
      }
      return restricted;
    });
  };
}

/** `byHeader` has the AI settings that the crawler can be told in a header, as a rule that goes by the response must. */
function* restrictionsOn(
  clauses: readonly Clause[],
  id: string,
  {
    byHeader,
    isNeverRefused,
    now,
  }: Readonly<{ byHeader: readonly string[]; isNeverRefused: boolean; now: number }>,
): Generator<string> {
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

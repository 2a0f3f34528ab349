import type { Crawler, Use } from "../../../core/crawlers/crawler.ts";
import { type AiSetting, type SignalName, TDMREP } from "../../../core/crawlers/signals.ts";
import type { Outcome } from "../../../core/engine.ts";
import type { CompiledRule } from "../../../core/policy/compile.ts";
import { kindOf, mediaTypeOf } from "../../../core/policy/file-type.ts";
import { selectingClauses } from "../../../core/policy/marks.ts";
import { restrictionsInForce } from "../../../core/policy/precedence.ts";
import type { Extra } from "../../../core/robots/parse.ts";
import { readStatement } from "../../../core/robots/preferences.ts";
import { clip } from "../../../core/words.ts";
import { byRule, type Cause } from "../cause.ts";
import { addsLine, robotsClauses } from "../crawling.ts";
import type { PageDirective } from "../directives.ts";
import type { Situation } from "../situation.ts";
import { allowedBy, FIELDS, fieldLines } from "./fields.ts";
import { isTdmValue, type TdmStatement, tdmStatements } from "./tdmrep.ts";

/** What one of the general signals says about one use. */
export interface Preference {
  readonly use: Use;
  readonly isAllowed: boolean;
  readonly cause: Cause;
}

const SETTINGS: Partial<Record<Use, AiSetting>> = { train: "aiTraining", aiAnswers: "aiAnswers" };

/** The general signals that reach a crawler: the site's own, and those that the policy adds. */
export function preferencesFor(
  crawler: Crawler,
  heard: readonly PageDirective[],
  situation: Situation,
): Preference[] {
  return [
    ...inRobots(crawler, situation),
    ...inHeaders(situation),
    ...byTdmRep(situation),
    ...byNoai(heard, situation),
  ];
}

function* inRobots(crawler: Crawler, { robots, outcome }: Situation): Generator<Preference> {
  const { target } = outcome.location;
  for (const { signal, field } of FIELDS) {
    const own = fieldLines(robots.own, crawler, field, target);
    for (const { allows, text } of fieldLines(robots.served, crawler, field, target)) {
      for (const [use, isAllowed] of allows) {
        const causes = own.filter((line) => line.allows.get(use) === isAllowed).map(bySiteLine);
        if (!isAllowed)
          causes.push(
            ...rulesAgainst(use, signal, crawler, outcome).map((rule) => byRule(rule, addsLine(text))),
          );
        if (causes.length === 0) causes.push({ source: "rule", text: `The policy ${addsLine(text)}` });
        for (const cause of causes) yield { use, isAllowed, cause: { ...cause, signal } };
      }
    }
  }
}

function bySiteLine({ line, text }: Extra): Cause {
  return { source: "robots.txt", text: `robots.txt line ${line}: ${clip(text, 120)}`, line };
}

/** The rules for which a signal's line denies a crawler this use. */
function rulesAgainst(
  use: Use,
  signal: SignalName,
  { id, readAs }: Crawler,
  outcome: Outcome,
): CompiledRule[] {
  const setting = SETTINGS[use];
  if (!setting || !outcome.policy.source.signals?.includes(signal)) return [];
  return restrictionsInForce(robotsClauses(outcome), setting, readAs ? "*" : id).map(({ rule }) => rule);
}

function* inHeaders({ page }: Situation): Generator<Preference> {
  for (const { signal, field } of FIELDS) {
    const value = page.headers.get(field.name) ?? "";
    const cause: Cause = {
      source: "header",
      text: `The site sends ${field.name}: ${clip(value, 120)}.`,
      signal,
    };
    for (const [use, isAllowed] of allowedBy(readStatement(field, value), field))
      yield { use, isAllowed, cause };
  }
}

/** The strongest statement holds, and those below it are causes too for as long as they agree. */
function* byTdmRep(situation: Situation): Generator<Preference> {
  const { page, tdmFile, outcome } = situation;
  const own = tdmStatements(page, tdmFile, outcome.location.target).filter(isTdmValue);
  const isMeta = ({ cause }: TdmStatement): boolean => cause.source === "meta";
  const statements = [
    ...own.filter(isMeta),
    ...addedReservations(situation),
    ...own.filter((each) => !isMeta(each)),
  ];
  for (const { value, cause } of statements) {
    if (value !== statements[0]?.value) return;
    yield { use: "train", isAllowed: value === "0", cause };
  }
}

/** The policy's header replaces the site's and outranks the file, so the policy's entries in the file add nothing. */
function addedReservations({ page, outcome, marks }: Situation): TdmStatement[] {
  const value = new Map(marks.headers).get(TDMREP.key);
  if (!value) return [];
  return outcome.spellings
    .flatMap((spelling) => restrictionsInForce(selectingClauses(spelling, page), TDMREP.setting, "*"))
    .map(({ rule }) => ({
      value,
      cause: { ...byRule(rule, `adds ${TDMREP.key}: ${value}.`), signal: "tdmrep" },
    }));
}

function byNoai(heard: readonly PageDirective[], { page, outcome }: Situation): Preference[] {
  const isImage = kindOf(mediaTypeOf(page, outcome.location.target)) === "image";
  return heard
    .filter(({ directive }) => directive === "noai" || (isImage && directive === "noimageai"))
    .map(({ cause }) => ({ use: "train", isAllowed: false, cause: { ...cause, signal: "noai" } }));
}

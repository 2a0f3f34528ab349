import type { Crawler, Use } from "../../core/crawlers/crawler.ts";
import {
  type AiSetting,
  type PreferenceField,
  SIGNAL_NAMES,
  SIGNALS,
  type SignalName,
  TDMREP,
} from "../../core/crawlers/signals.ts";
import type { Outcome } from "../../core/engine.ts";
import type { CompiledRule } from "../../core/policy/compile.ts";
import { kindOf, mediaTypeOf } from "../../core/policy/file-type.ts";
import { selectingClauses } from "../../core/policy/marks.ts";
import { isInRobotsTxt } from "../../core/policy/policy.ts";
import { restrictionsInForce } from "../../core/policy/precedence.ts";
import { groupsFor } from "../../core/robots/match.ts";
import type { Extra, RobotsFile } from "../../core/robots/parse.ts";
import { readStatement, type Statement, statementsAt, statementsIn } from "../../core/robots/preferences.ts";
import { readTdmRep, type TdmEntry, tdmEntryAt } from "../../core/robots/tdmrep.ts";
import { clip, quote } from "../../core/words.ts";
import { directivesFor } from "./directives.ts";
import type { Cause, InspectedUrl } from "./inspected-url.ts";
import { addsLine, byRule } from "./inspected-url.ts";
import { namedTags } from "./page.ts";
import type { Warning } from "./warnings.ts";

/** What one of the general signals says about one use. */
type Preference = Readonly<{ use: Use; isAllowed: boolean; cause: Cause }>;

/** The signals that are a field of robots.txt or a header: Content-Signal and Content-Usage. */
const FIELDS = SIGNAL_NAMES.flatMap((signal) => {
  const { field } = SIGNALS[signal];
  return field ? [{ signal, field }] : [];
});

const SETTINGS: Partial<Record<Use, AiSetting>> = { train: "aiTraining", aiAnswers: "aiAnswers" };

/** The general signals that reach a crawler: the site's own, and those that the policy adds. */
export function* preferencesFor(crawler: Crawler, inspected: InspectedUrl): Generator<Preference> {
  yield* inRobots(crawler, inspected);
  yield* inHeaders(inspected);
  yield* byTdmRep(inspected);
  yield* byNoai(crawler, inspected);
}

function* inRobots(crawler: Crawler, { robots, outcome }: InspectedUrl): Generator<Preference> {
  for (const { signal, field } of FIELDS) {
    const statementsOf = (file: RobotsFile): (Statement & { line: Extra })[] => {
      const inGroups = groupsFor(file, crawler).groups.flatMap(({ extras }) => statementsIn(field, extras));
      return statementsAt(inGroups, outcome.location.target);
    };
    const own = statementsOf(robots.own);
    for (const served of statementsOf(robots.served)) {
      const adds = addsLine(served.line.text);
      for (const [use, isAllowed] of allowedBy(served, field)) {
        const lines = own.filter((each) => allowedBy(each, field).get(use) === isAllowed);
        const rules = isAllowed ? [] : rulesAgainst(use, signal, crawler, outcome);
        const causes = [
          ...lines.map(({ line }) => bySiteLine(line)),
          ...rules.map((rule) => byRule(rule, adds)),
        ];
        if (causes.length === 0) causes.push({ source: "rule", text: `The policy ${adds}` });
        for (const cause of causes) yield { use, isAllowed, cause: { ...cause, signal } };
      }
    }
  }
}

function bySiteLine({ line, text }: Extra): Cause {
  return { source: "robots.txt", text: `robots.txt line ${line}: ${clip(text, 120)}`, line };
}

/** The rules for which a signal's line denies a crawler this use. */
function rulesAgainst(use: Use, signal: SignalName, crawler: Crawler, outcome: Outcome): CompiledRule[] {
  const setting = SETTINGS[use];
  if (!setting || !outcome.policy.source.signals?.includes(signal)) return [];
  const clauses = outcome.clauses.filter(({ rule }) => isInRobotsTxt(rule.source));
  return restrictionsInForce(clauses, setting, crawler.readAs ? "*" : crawler.id).map(({ rule }) => rule);
}

function* inHeaders({ page }: InspectedUrl): Generator<Preference> {
  for (const { signal, field } of FIELDS) {
    const value = page.headers.get(field.name) ?? "";
    const text = `The site sends ${field.name}: ${clip(value, 120)}.`;
    for (const [use, isAllowed] of allowedBy(readStatement(field, value), field))
      yield { use, isAllowed, cause: { source: "header", text, signal } };
  }
}

/** The strongest statement holds, and those below it are causes too for as long as they agree. */
function* byTdmRep(inspected: InspectedUrl): Generator<Preference> {
  const statements = [...tdmStatements(inspected)].filter(isTdmValue);
  for (const { value, cause } of statements) {
    if (value !== statements[0]?.value) return;
    yield { use: "train", isAllowed: value === "0", cause: { ...cause, signal: "tdmrep" } };
  }
}

function* byNoai(
  crawler: Crawler,
  { page, outcome, directives, policy }: InspectedUrl,
): Generator<Preference> {
  const isImage = kindOf(mediaTypeOf(page, outcome.location.target)) === "image";
  for (const { directive, cause } of directivesFor(crawler, directives, policy.catalogue))
    if (directive === "noai" || (isImage && directive === "noimageai"))
      yield { use: "train", isAllowed: false, cause: { ...cause, signal: "noai" } };
}

function usesByKey({ keys }: PreferenceField): [key: string, uses: Use[]][] {
  return [
    [keys.aiTraining, ["train"]],
    [keys.aiAnswers, ["aiAnswers"]],
    ["search", ["index", "snippet"]],
  ];
}

/** Whether each use that a statement speaks of is allowed. */
function allowedBy(statement: Statement | undefined, field: PreferenceField): Map<Use, boolean> {
  return new Map(
    usesByKey(field).flatMap(([key, uses]) => {
      const value = statement?.values.get(key);
      return value === field.yes || value === field.no ? uses.map((use) => [use, value === field.yes]) : [];
    }),
  );
}

export type TdmFile = Readonly<{
  entries: readonly TdmEntry[];
  /** It mentions more reservations than could be read from it. */
  hasSlips: boolean;
}>;

/** A `tdm-reservation` as written. Only 1 and 0 mean anything. */
type TdmStatement = Readonly<{ value: string; cause: Cause }>;

export const NO_TDM_FILE: TdmFile = { entries: [], hasSlips: false };

export function readTdmFile(bytes: Uint8Array): TdmFile {
  const entries = readTdmRep(bytes);
  const text = new TextDecoder().decode(bytes);
  // Many sites answer every unknown URL with a page, which may have the meta tag.
  const mentions = /^\s*</.test(text) ? 0 : text.split(TDMREP.key).length - 1;
  return { entries, hasSlips: mentions > entries.length };
}

/** What is said of a URL, strongest first: a meta tag, the policy's header, the site's, then the file's first match. */
function* tdmStatements({ page, tdmFile, outcome, marks }: InspectedUrl): Generator<TdmStatement> {
  const { key, file, setting } = TDMREP;
  for (const { content } of namedTags(page).filter(({ name }) => name === key)) {
    const text = `The page has <meta name="${key}" content="${clip(content, 40)}">.`;
    yield { value: content.trim(), cause: { source: "meta", text } };
  }
  // The policy's header outranks the file, so the policy's entries in the file add nothing.
  const added = new Map(marks.headers).get(key);
  if (added) {
    for (const spelling of outcome.spellings)
      for (const { rule } of restrictionsInForce(selectingClauses(spelling, page), setting, "*"))
        yield { value: added, cause: byRule(rule, `adds ${key}: ${added}.`) };
  }
  for (const written of page.headers.get(key)?.split(",") ?? []) {
    const value = written.trim();
    yield { value, cause: { source: "header", text: `The site sends ${key}: ${clip(value, 40)}.` } };
  }
  const entry = tdmEntryAt(tdmFile.entries, outcome.location.target);
  if (!entry) return;
  const value = entry.isReserved ? "1" : "0";
  const text = `${file} has ${key}: ${value} for ${clip(entry.pattern.text, 120)}`;
  yield { value, cause: { source: "tdmrep.json", text } };
}

function isTdmValue({ value }: TdmStatement): boolean {
  return value === "0" || value === "1";
}

/** The site's own signals about AI use that say nothing as they are written. */
export function* signalWarnings(inspected: InspectedUrl): Generator<Warning> {
  const { page, robots, tdmFile } = inspected;
  const warning = (message: string): Warning => ({ code: "signal-unreadable", message });
  for (const { field } of FIELDS) {
    const { name, keys, yes, no, isCaseSensitive } = field;
    const header = page.headers.get(name);
    const written = [
      ...(header ? [{ place: `The site's ${name} header`, value: header }] : []),
      ...robots.own.groups
        .flatMap(({ extras }) => extras.filter(({ key }) => key === name.toLowerCase()))
        .map(({ line, value }) => ({ place: `${name} on line ${line} of robots.txt`, value })),
    ];
    for (const { place, value } of written.filter(({ value }) => hasSlip(value, field)))
      yield warning(
        `${place} says ${quote(value)}, which is not read as it was meant. It takes a comma list with ${yes} or ${no}${isCaseSensitive ? ", all in lower case" : ""}, as in ${keys.aiTraining}=${no}.`,
      );
  }
  if (tdmFile.hasSlips)
    yield warning(
      `${TDMREP.file} has entries that cannot be read. It must be a JSON list in which each has a location, and a ${TDMREP.key} of 1 or 0.`,
    );
  for (const { cause } of [...tdmStatements(inspected)].filter((each) => !isTdmValue(each)))
    yield warning(`TDMRep takes only 1 or 0, so this reserves nothing: ${cause.text}`);
}

/** It cannot be read at all, or it mentions a use and comes to neither yes nor no about it. */
function hasSlip(value: string, field: PreferenceField): boolean {
  const statement = readStatement(field, value);
  const allowed = allowedBy(statement, field);
  const words: string[] = value.toLowerCase().match(/[^\s=,;:]+/g) ?? [];
  return (
    !statement ||
    usesByKey(field).some(([key, uses]) => words.includes(key) && !uses.some((use) => allowed.has(use)))
  );
}

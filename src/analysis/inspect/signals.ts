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
import { restrictionsInForce } from "../../core/policy/precedence.ts";
import { groupsFor, type Reader } from "../../core/robots/match.ts";
import type { Extra, RobotsFile } from "../../core/robots/parse.ts";
import { readStatement, type Statement, statementsAt, statementsIn } from "../../core/robots/preferences.ts";
import { readTdmRep, type TdmEntry, tdmEntryAt } from "../../core/robots/tdmrep.ts";
import { clip } from "../../core/words.ts";
import { addsLine, byRule, type Cause, robotsClauses } from "./causes.ts";
import type { PageDirective } from "./directives.ts";
import type { InspectedUrl } from "./inspected-url.ts";
import { namedTags, type Page } from "./page.ts";

/** What one of the general signals says about one use. */
export type Preference = Readonly<{
  use: Use;
  isAllowed: boolean;
  cause: Cause;
}>;

const SETTINGS: Partial<Record<Use, AiSetting>> = { train: "aiTraining", aiAnswers: "aiAnswers" };

/** The general signals that reach a crawler: the site's own, and those that the policy adds. */
export function preferencesFor(
  crawler: Crawler,
  heard: readonly PageDirective[],
  inspected: InspectedUrl,
): Preference[] {
  return [
    ...inRobots(crawler, inspected),
    ...inHeaders(inspected),
    ...byTdmRep(inspected),
    ...byNoai(heard, inspected),
  ];
}

function* inRobots(crawler: Crawler, { robots, outcome }: InspectedUrl): Generator<Preference> {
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

function* inHeaders({ page }: InspectedUrl): Generator<Preference> {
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
function* byTdmRep(inspected: InspectedUrl): Generator<Preference> {
  const { page, tdmFile, outcome } = inspected;
  const own = tdmStatements(page, tdmFile, outcome.location.target).filter(isTdmValue);
  const isMeta = ({ cause }: TdmStatement): boolean => cause.source === "meta";
  const statements = [
    ...own.filter(isMeta),
    ...addedReservations(inspected),
    ...own.filter((each) => !isMeta(each)),
  ];
  for (const { value, cause } of statements) {
    if (value !== statements[0]?.value) return;
    yield { use: "train", isAllowed: value === "0", cause };
  }
}

/** The policy's header replaces the site's and outranks the file, so the policy's entries in the file add nothing. */
function addedReservations({ page, outcome, marks }: InspectedUrl): TdmStatement[] {
  const value = new Map(marks.headers).get(TDMREP.key);
  if (!value) return [];
  return outcome.spellings
    .flatMap((spelling) => restrictionsInForce(selectingClauses(spelling, page), TDMREP.setting, "*"))
    .map(({ rule }) => ({
      value,
      cause: { ...byRule(rule, `adds ${TDMREP.key}: ${value}.`), signal: "tdmrep" },
    }));
}

function byNoai(heard: readonly PageDirective[], { page, outcome }: InspectedUrl): Preference[] {
  const isImage = kindOf(mediaTypeOf(page, outcome.location.target)) === "image";
  return heard
    .filter(({ directive }) => directive === "noai" || (isImage && directive === "noimageai"))
    .map(({ cause }) => ({ use: "train", isAllowed: false, cause: { ...cause, signal: "noai" } }));
}

/** The signals that are a field of robots.txt or a header: Content-Signal and Content-Usage. */
export const FIELDS: readonly { signal: SignalName; field: PreferenceField }[] = SIGNAL_NAMES.flatMap(
  (signal) => {
    const { field } = SIGNALS[signal];
    return field ? [{ signal, field }] : [];
  },
);

export function usesByKey({ keys }: PreferenceField): [key: string, uses: Use[]][] {
  return [
    [keys.aiTraining, ["train"]],
    [keys.aiAnswers, ["aiAnswers"]],
    ["search", ["index", "snippet"]],
  ];
}

/** Whether each use that a statement speaks of is allowed. */
export function allowedBy(statement: Statement | undefined, field: PreferenceField): Map<Use, boolean> {
  return new Map(
    usesByKey(field).flatMap(([key, uses]) => {
      const value = statement?.values.get(key);
      return value === field.yes || value === field.no ? uses.map((use) => [use, value === field.yes]) : [];
    }),
  );
}

/** The lines of a reader's group that apply to a URL. */
function fieldLines(
  file: RobotsFile,
  reader: Reader,
  field: PreferenceField,
  target: string,
): (Extra & { readonly allows: ReadonlyMap<Use, boolean> })[] {
  const statements = groupsFor(file, reader).groups.flatMap(({ extras }) => statementsIn(field, extras));
  return statementsAt(statements, target).map((each) => ({ ...each.line, allows: allowedBy(each, field) }));
}

export type TdmFile = Readonly<{
  entries: readonly TdmEntry[];
  /** It mentions more reservations than could be read from it. */
  hasSlips: boolean;
}>;

/** A `tdm-reservation` as written. Only 1 and 0 mean anything. */
export type TdmStatement = Readonly<{
  value: string;
  cause: Cause;
}>;

export const NO_TDM_FILE: TdmFile = { entries: [], hasSlips: false };

export function readTdmFile(bytes: Uint8Array): TdmFile {
  const entries = readTdmRep(bytes);
  const text = new TextDecoder().decode(bytes);
  // Many sites answer every unknown URL with a page, which may have the meta tag.
  const mentions = /^\s*</.test(text) ? 0 : text.split(TDMREP.key).length - 1;
  return { entries, hasSlips: mentions > entries.length };
}

/** What the site says of a URL, strongest first: a meta tag, then the header, then the file's first match. */
export function tdmStatements(page: Page, { entries }: TdmFile, target: string): TdmStatement[] {
  const { key, file } = TDMREP;
  const statement = (source: Cause["source"], value: string, text: string): TdmStatement => ({
    value: value.trim(),
    cause: { source, text, signal: "tdmrep" },
  });
  const inTags = namedTags(page)
    .filter(({ name }) => name === key)
    .map(({ content }) =>
      statement("meta", content, `The page has <meta name="${key}" content="${clip(content, 40)}">.`),
    );
  const inHeader = (page.headers.get(key)?.split(",") ?? []).map((value) =>
    statement("header", value, `The site sends ${key}: ${clip(value.trim(), 40)}.`),
  );
  const entry = tdmEntryAt(entries, target);
  if (!entry) return [...inTags, ...inHeader];
  const value = entry.isReserved ? "1" : "0";
  const text = `${file} has ${key}: ${value} for ${clip(entry.pattern.text, 120)}`;
  return [...inTags, ...inHeader, statement("tdmrep.json", value, text)];
}

export function isTdmValue({ value }: TdmStatement): boolean {
  return value === "0" || value === "1";
}

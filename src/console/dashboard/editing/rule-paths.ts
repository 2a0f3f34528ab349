import { readablePath } from "../../../core/policy/describe.ts";
import { adviceFor, looksLikeRegex, patternsMeantBy, readPath } from "../../../core/policy/input/path.ts";
import type { Fault, Reading } from "../../../core/policy/input/reading.ts";
import { LIMITS, type Rule } from "../../../core/policy/policy.ts";
import { count, figure, quote } from "../../../core/words.ts";
import { linesIn } from "../parts/fields.tsx";
import { doubtfulDelimiter, listIn } from "./pasted-list.ts";
import {
  columnsQuestion,
  MAX_REGEXES,
  otherPathsQuestion,
  placeholdersQuestion,
  type Question,
  regexQuestion,
  remarksQuestion,
} from "./rule-path-questions.ts";
import { pathsIn, placeholderIn, spellingsOf, withEnd, withoutRemark } from "./typed-path.ts";

/** The choices of the field `match`, which says how much a line of Paths covers. */
export const MATCH_WORDS = {
  "": "A whole URL or a link to an #anchor is one exact page, and any other line covers all that starts with it",
  exact: "These exact pages",
  prefix: "Everything that starts with them",
} as const;

export type PathsReading = Readonly<{
  paths: readonly string[];
  faults: readonly Fault[];
  questions: readonly Question[];
}>;

/** A comment, or the fence around a list that was copied from a chat. */
const NO_ENTRY = /^(?:#(?:\s|$)|```)/;

/** Each of a rule's paths by its line in the form. Two that read alike are told apart by their escapes. */
export function pathLines({ path = [] }: Rule): Map<string, string> {
  const lines = new Map<string, string>();
  for (const each of [path].flat())
    lines.set(lines.has(readablePath(each)) ? each : readablePath(each), each);
  return lines;
}

/** The patterns that the field Paths stands for. A line that the `opened` rule already had is not read again. */
export function readPaths(
  values: URLSearchParams,
  sites: readonly string[],
  opened: Rule = {},
): PathsReading {
  const stored = pathLines(opened);
  const lines = linesIn(values.get("path"));
  if (lines.length > 2 * LIMITS.patterns)
    return refused(
      `There are ${count(lines.length, "line")}, and the limit is ${figure(LIMITS.patterns)} paths.`,
    );
  const typed = lines.filter((line) => !stored.has(line) && !NO_ENTRY.test(line));
  const dropsColumns = values.get("columns") === "drop";
  const { entries, otherPaths } = listIn(typed, dropsColumns);
  const wanted = values.get("otherPaths") === "keep" ? [...entries, ...otherPaths] : entries;
  const located = pathsIn(wanted, sites, values.get("host") ?? "");
  const paths = located.flatMap((each) => ("path" in each ? [each.path] : []));
  const regexes = paths.filter(looksLikeRegex);
  if (regexes.length > MAX_REGEXES && values.get("regex") !== "keep")
    return {
      ...refused(`At most ${MAX_REGEXES} regular expressions can be translated at once.`),
      questions: [regexQuestion(regexes)],
    };

  const delimiter = doubtfulDelimiter(typed);
  const plain = paths.filter((path) => !looksLikeRegex(path) && !path.includes("#"));
  const placeholders = plain.filter(placeholderIn);
  // While a comma may be part of every path, the question about columns covers what follows it.
  const remarked = new Set(
    delimiter && !dropsColumns ? [] : plain.filter((path) => withoutRemark(path) !== path),
  );
  const match = values.get("match");
  const readings: Reading[] = [
    ...lines
      .flatMap((line) => stored.get(line) ?? [])
      .map((path) => (match ? withEnd(path, match === "exact") : path)),
    ...located.flatMap((each): readonly Reading[] => {
      if (!("path" in each)) return [each];
      if (looksLikeRegex(each.path) && values.get("regex") !== "keep")
        return values.has("regex") ? translated(each.path) : [];
      const path =
        values.get("remarks") === "drop" && remarked.has(each.path) ? withoutRemark(each.path) : each.path;
      const isExact = match ? match === "exact" : each.isOnePage;
      return patternsFor(path, isExact || match ? withEnd(path, isExact) : path);
    }),
  ];
  const questions = [
    ...(delimiter ? [columnsQuestion(delimiter, listIn(typed, true).entries)] : []),
    ...(otherPaths.length ? [otherPathsQuestion(otherPaths)] : []),
    ...(remarked.size ? [remarksQuestion([...remarked])] : []),
    ...(placeholders.length ? [placeholdersQuestion(placeholders)] : []),
    ...(regexes.length ? [regexQuestion(regexes)] : []),
  ];
  if (lines.length > 0 && readings.length === 0 && questions.length === 0)
    return refused("There is no path in this. Empty the field if the rule is for the whole site.");
  return {
    paths: [...new Set(readings.filter((each) => typeof each === "string"))],
    faults: readings.filter((each) => typeof each !== "string"),
    questions,
  };
}

function refused(message: string): PathsReading {
  return { paths: [], faults: [{ message }], questions: [] };
}

/** A pattern's spellings. If validation would refuse them, the fault quotes the path as it was typed. */
function patternsFor(typed: string, pattern: string): readonly Reading[] {
  const spellings = spellingsOf(pattern);
  const reading = readPath(typed);
  const isRefused =
    typeof reading !== "string" && spellings.some((each) => typeof readPath(each) !== "string");
  return isRefused ? [reading] : spellings;
}

function translated(regex: string): readonly Reading[] {
  return (
    patternsMeantBy(regex) ?? [{ message: `${quote(regex)} cannot be translated. ${adviceFor(undefined)}` }]
  );
}

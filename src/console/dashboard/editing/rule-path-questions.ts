import { adviceFor, patternsMeantBy } from "../../../core/policy/input/path.ts";
import { count, quote, series } from "../../../core/words.ts";
import { placeholderIn, withoutRemark } from "./typed-path.ts";

/** Something in Paths that can be read in two ways. The form asks, and nothing is saved until the owner has chosen. */
export type Question = Readonly<{
  /** The field that holds the answer. */
  name: "columns" | "otherPaths" | "remarks" | "placeholders" | "regex";
  text: string;
  answers: Readonly<Record<string, string>>;
}>;

export const MAX_REGEXES = 100;
const MAX_SHOWN = 3;
const KEEP_CHARACTERS = "Keep as typed: the URLs really have these characters";

export function columnsQuestion(delimiter: string, [firstCell = ""]: readonly string[]): Question {
  const name = delimiter === "," ? "comma" : "semicolon";
  return {
    name: "columns",
    text: `Every line has a ${name} in it, which may start another column.`,
    answers: {
      drop: `Leave out the other columns, so that the first line is ${quote(firstCell)}`,
      keep: `Keep as typed: the ${name}s are part of the paths`,
    },
  };
}

export function otherPathsQuestion(paths: readonly string[]): Question {
  return {
    name: "otherPaths",
    text: `Another column has ${paths.length === 1 ? "a path" : "paths"} too: ${listed(paths)}.`,
    answers: { keep: "Use the paths of every column", drop: "Leave out the other columns" },
  };
}

export function remarksQuestion(paths: readonly string[]): Question {
  return {
    name: "remarks",
    text: `In ${listed(paths)}, other words seem to follow the path. A URL would need them too in order to match.`,
    answers: {
      drop: `Leave out the words, and save ${listed(paths.map(withoutRemark))}`,
      keep: KEEP_CHARACTERS,
    },
  };
}

export function placeholdersQuestion(paths: readonly string[]): Question {
  const explain = (path: string): string =>
    `In ${quote(path)}, ${placeholderIn(path)} matches only those very characters.`;
  return {
    name: "placeholders",
    text: `${aboutEach(paths, explain)} Write * for any text, or one line for each alternative.`,
    answers: { keep: KEEP_CHARACTERS },
  };
}

export function regexQuestion(regexes: readonly string[]): Question {
  const canTranslate = regexes.slice(0, MAX_REGEXES).some((regex) => patternsMeantBy(regex));
  return {
    name: "regex",
    text: aboutEach(
      regexes,
      (regex) => `${quote(regex)} looks like a regular expression. ${adviceFor(patternsMeantBy(regex))}`,
    ),
    answers: { ...(canTranslate && { translate: "Translate to path patterns" }), keep: KEEP_CHARACTERS },
  };
}

function listed(paths: readonly string[]): string {
  return series(paths.map(quote), MAX_SHOWN);
}

function aboutEach(paths: readonly string[], explain: (path: string) => string): string {
  const sentences = paths.slice(0, MAX_SHOWN).map(explain);
  if (paths.length > MAX_SHOWN)
    sentences.push(`The same goes for ${count(paths.length - MAX_SHOWN, "more line")}.`);
  return sentences.join(" ");
}

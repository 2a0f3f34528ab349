import { Budget, TooIntricate } from "./budget.ts";
import { countSpellings, type Glob, globsAround, isSpellable, spell } from "./glob.ts";
import { readRegex } from "./regex.ts";
import type { Sequence } from "./sequence.ts";

export type RegexTranslation =
  | {
      readonly patterns: readonly string[];
      /** Otherwise a `*` stands in for something narrower, such as `[^/]+`, and the patterns match more. */
      readonly isExact: boolean;
      readonly reason?: undefined;
    }
  | { readonly patterns?: undefined; readonly reason: string };

const MOST_PATTERNS = 50;
const MOST_WORK = 500_000;

/**
 * The robots.txt patterns for a regular expression that someone typed as a path, read as they would mean it:
 * a leading `/` is the start of the path, and a lone `.` is a dot.
 *
 * @example
 * patternsForRegex("/(draft|tmp)/.*\\.pdf$"); // { patterns: ["/draft/*.pdf$", "/tmp/*.pdf$"], isExact: true }
 */
export function patternsForRegex(typed: string): RegexTranslation {
  const isAnchored = /^(?:\((?:\?:)?)*\\?\//.test(typed);
  const { sequences, unsupported } = readRegex(typed, { isAnchored, hasLiteralDots: true });
  if (unsupported) return { reason: `It has ${unsupported}, which a path pattern cannot express.` };
  const globs = globsIfFew(sequences);
  if (globs?.length === 0) return { reason: 'It matches no path, since every path starts with "/".' };
  if (!globs) return { reason: `It would take more than ${MOST_PATTERNS} path patterns.` };
  // What is typed as a path has its escapes already.
  const patterns = globs.flatMap(spell).map((pattern) => pattern.replace(/%25(?=[\da-f]{2})/gi, "%"));
  return { patterns, isExact: sequences.flat().every(isSpellable) };
}

function globsIfFew(sequences: readonly Sequence[]): Glob[] | undefined {
  try {
    const globs = globsAround(sequences, new Budget(MOST_WORK));
    return countSpellings(globs) > MOST_PATTERNS ? undefined : globs;
  } catch (error) {
    if (error instanceof TooIntricate) return undefined;
    throw error;
  }
}

import { compilePattern, matches, type Pattern } from "./pattern.ts";

/** Past these, an overlap is given up as too intricate to write down. */
const MAX_PIECES = 12;
const MAX_STEPS = 400;

/** Whether every URL that `narrow` matches is matched by `wide`. */
export function covers(wide: Pattern, narrow: Pattern): boolean {
  // A `*` of the narrow pattern stands for any text, so only a `*` of the wide one can match it.
  return matches(wide, globOf(narrow));
}

export function coversWholeSite(pattern: Pattern): boolean {
  return pattern.head.length <= 1 && matches(pattern, "/*");
}

/** Whether some URL matches both. */
export function intersects(a: Pattern, b: Pattern): boolean {
  if (!a.head.startsWith(b.head) && !b.head.startsWith(a.head)) return false;
  if (a.isAnchored && a.tails.length === 0) return matches(b, a.head);
  if (b.isAnchored && b.tails.length === 0) return matches(a, b.head);
  // Each has a wildcard that can take in the other's middle, so only their ends can still disagree.
  if (!a.isAnchored || !b.isAnchored) return true;
  const [left, right] = [a.tails.at(-1) ?? "", b.tails.at(-1) ?? ""];
  return left.endsWith(right) || right.endsWith(left);
}

/**
 * Patterns that together match exactly the URLs which both match, or `undefined` if it takes too many.
 *
 * @example
 * overlap(compilePattern("/docs/"), compilePattern("/*.pdf$")); // [/docs/*.pdf$]
 */
export function overlap(a: Pattern, b: Pattern): Pattern[] | undefined {
  if (covers(a, b)) return [b];
  if (covers(b, a)) return [a];
  const [left, right] = [globOf(a), globOf(b)];
  const known = new Map<number, string[] | undefined>();

  /** The globs that match what both match from these positions on. */
  function from(startLeft: number, startRight: number): string[] | undefined {
    let [i, j] = [startLeft, startRight];
    while (i < left.length && left[i] === right[j] && left[i] !== "*") [i, j] = [i + 1, j + 1];
    const key = i * (right.length + 1) + j;
    if (!known.has(key)) {
      if (known.size >= MAX_STEPS) return undefined;
      known.set(key, undefined);
      known.set(key, branch(i, j));
    }
    return prefixed(left.slice(startLeft, i), known.get(key));
  }

  /** At a wildcard, which either ends here or takes in what the other side has next. */
  function branch(i: number, j: number): string[] | undefined {
    const [x, y] = [left[i], right[j]];
    if (x === "*" && i === left.length - 1) return [right.slice(j)];
    if (y === "*" && j === right.length - 1) return [left.slice(i)];
    if (x === "*" && y === "*") return prefixed("*", union(from(i + 1, j), from(i, j + 1)));
    if (x === "*") return union(from(i + 1, j), y === undefined ? [] : prefixed(y, from(i, j + 1)));
    if (y === "*") return union(from(i, j + 1), x === undefined ? [] : prefixed(x, from(i + 1, j)));
    return x === y ? [""] : [];
  }

  return from(0, 0)?.map(fromGlob);
}

/** The same pattern at a rank of at least `length`, padded with wildcards that change nothing. */
export function lengthen(pattern: Pattern, length: number): Pattern | undefined {
  const { text, isAnchored } = pattern;
  if (text.length >= length) return pattern;
  const at = isAnchored ? text.indexOf("*") : text.length;
  if (at < 0) return undefined; // `/exact$` has no place for one.
  return compilePattern(text.slice(0, at) + "*".repeat(length - text.length) + text.slice(at));
}

/** A pattern as text that must match a whole target: an open end is a final `*`. */
export function globOf({ head, tails, isAnchored }: Pattern): string {
  if (tails.length === 0) return isAnchored ? head : `${head}*`;
  return `${head}*${tails.join("*")}${isAnchored ? "" : "*"}`.replace(/\*{2,}/g, "*");
}

function fromGlob(glob: string): Pattern {
  return compilePattern(glob.endsWith("*") ? glob.slice(0, -1) || "*" : `${glob}$`);
}

function prefixed(start: string, globs: string[] | undefined): string[] | undefined {
  return globs?.map((glob) =>
    start.endsWith("*") && glob.startsWith("*") ? start + glob.slice(1) : start + glob,
  );
}

/** Both lists, without the globs that another one covers. */
function union(a: string[] | undefined, b: string[] | undefined): string[] | undefined {
  if (!a || !b) return undefined;
  if (a.length === 0 || b.length === 0) return a.length ? a : b;
  const notCoveredBy = (globs: string[]): ((glob: string) => boolean) => {
    const patterns = globs.map(fromGlob);
    return (glob) => !patterns.some((pattern) => matches(pattern, glob));
  };
  const kept = b.filter(notCoveredBy(a));
  const all = [...a.filter(notCoveredBy(kept)), ...kept];
  return all.length > MAX_PIECES ? undefined : all;
}

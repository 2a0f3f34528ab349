import { grouped, remember } from "../collections.ts";
import { PREFERENCE_FIELDS, type PreferenceField } from "../crawlers/signals.ts";
import type { Budget } from "./merge/merge.ts";
import { type ExtraLine, extraLine } from "./merge/plan.ts";
import { highestRankOf, rankOf } from "./merge/rule-set.ts";
import { covers, intersects, lengthen } from "./overlap.ts";
import { compilePattern, matches, type Pattern } from "./pattern.ts";
import { PatternIndex } from "./pattern-index.ts";

/** One line of a preference field, such as `Content-Signal: /essays/ ai-train=no`. */
export type Statement = Readonly<{
  /** With no path written, it is `/`. */
  pattern: Pattern;
  values: ReadonlyMap<string, string>;
}>;

const WHOLE_SITE = compilePattern("/");

/** A field's value as a line or a header has it. A key that is given twice has its last value. */
export function readStatement(field: PreferenceField, text: string): Statement | undefined {
  const [, path, list = ""] =
    /^([/*]\S*)?(.*)$/s.exec(field.isCaseSensitive ? text.trim() : lowerCaseList(text)) ?? [];
  const values = new Map<string, string>();
  for (const item of list.split(",")) {
    const [key = "", value] = (item.split(";", 1)[0] ?? "").split("=", 2).map((part) => part.trim());
    if (/[A-Z]/.test(key)) return undefined;
    if (key && value) values.set(key, value);
  }
  return values.size ? { pattern: path ? compilePattern(path) : WHOLE_SITE, values } : undefined;
}

function lowerCaseList(text: string): string {
  return text.trim().replace(/^([/*]\S*)?(.*)$/s, (_, path = "", list: string) => path + list.toLowerCase());
}

/** Those of a group's other lines that are statements of the field. */
export function statementsIn<Line extends ExtraLine>(
  field: PreferenceField,
  extras: readonly Line[],
): (Statement & { readonly line: Line })[] {
  const key = field.name.toLowerCase();
  return extras.flatMap((line) => {
    const statement = line.key === key && readStatement(field, line.value);
    return statement ? [{ ...statement, line }] : [];
  });
}

/** Whether a line says yes to some AI use and no to none, as `Content-Signal: ai-train=yes` does. */
export function grantsAiUse(line: ExtraLine): boolean {
  return PREFERENCE_FIELDS.some((field) => {
    const [statement] = statementsIn(field, [line]);
    const answers = Object.values(field.keys).map((key) => statement?.values.get(key));
    return answers.includes(field.yes) && !answers.includes(field.no);
  });
}

function lineOf(field: PreferenceField, { pattern, values }: Statement): ExtraLine {
  const list = [...values].map(([key, value]) => `${key}=${value}`).join(", ");
  return extraLine(field.name, pattern.text === "/" ? list : `${pattern.text} ${list}`);
}

/** The statements that hold at a canonical target: those with the longest path that matches. They inherit nothing. */
export function statementsAt<T extends Statement>(statements: readonly T[], target: string): T[] {
  const matching = statements.filter(({ pattern }) => matches(pattern, target));
  const longest = matching.reduce((length, { pattern }) => Math.max(length, pattern.text.length), 0);
  return matching.filter(({ pattern }) => pattern.text.length === longest);
}

export type Joined = Readonly<{
  /** From the weakest to the strongest. */
  statements: readonly Statement[];
  /** Pairs of patterns whose overlap could not be given its own statement. */
  unsaid: readonly (readonly [string, string])[];
}>;

interface Ordered extends Statement {
  readonly order: number;
}

/**
 * One list of statements that says at every URL what the two lists say there, with "no" winning over "yes".
 * Only the longest match counts, so each overlap gets a statement with the keys of both. Lists go from the weakest up.
 *
 * @example
 * // "/ ai-train=no" and "/essays/ ai-input=no" give "/ ai-train=no" and "/essays/ ai-train=no, ai-input=no"
 */
export function joinStatements(
  field: PreferenceField,
  first: readonly Statement[],
  second: readonly Statement[],
  budget: Budget,
): Joined {
  const alone = first.length === 0 ? second : second.length === 0 ? first : undefined;
  if (alone && !mayTie(alone)) return { statements: alone, unsaid: [] };
  const [lefts, rights] = [ordered(first), ordered(second)];
  const [leftIndex, rightIndex] = [new PatternIndex(lefts), new PatternIndex(rights)];
  const meeting = (index: PatternIndex<Ordered>, pattern: Pattern): Ordered[] => {
    const near = index.near(pattern);
    budget.spend(near.length);
    return near.filter((each) => intersects(each.pattern, pattern));
  };
  const statements = new Set<Statement>();
  const unsaid: [string, string][] = [];
  const byPair = new Map<Ordered, Map<Ordered, Statement[]>>();

  /** The statements written for pairs that are weaker in both lists, and that share a URL with a piece. */
  const weakerThan = (left: Ordered, right: Ordered, piece: Pattern): Statement[] => {
    const weakerLefts = meeting(leftIndex, piece).filter(({ order }) => order <= left.order);
    const weakerRights = meeting(rightIndex, piece).filter(({ order }) => order <= right.order);
    budget.spend(weakerLefts.length * weakerRights.length);
    return weakerRights
      .flatMap((each) => weakerLefts.flatMap((other) => byPair.get(each)?.get(other) ?? []))
      .filter((each) => statements.has(each) && intersects(each.pattern, piece));
  };

  for (const right of rights) {
    const inside = meeting(leftIndex, right.pattern).sort((a, b) => a.order - b.order);
    for (const left of inside.slice(inside.findLastIndex(({ pattern }) => covers(pattern, right.pattern)))) {
      const values = joinValues(field, left, right);
      if (values.size === 0) continue;
      const written = remember(
        remember(byPair, right, () => new Map()),
        left,
        () => [],
      );
      for (const piece of budget.overlap(left.pattern, right.pattern) ?? [undefined]) {
        const weaker = piece ? weakerThan(left, right, piece) : [];
        for (const each of weaker) if (piece && covers(piece, each.pattern)) statements.delete(each);
        const rivals = weaker.filter((each) => statements.has(each) && !isSame(each.values, values));
        const longer = piece && lengthen(piece, highestRankOf(rivals) + 1);
        if (!longer) unsaid.push([left.pattern.text, right.pattern.text]);
        if (!piece) continue;
        const statement = { pattern: longer ?? piece, values };
        budget.spendOnText(statement.pattern.text);
        written.push(statement);
        statements.add(statement);
      }
    }
  }
  return { statements: [...statements].sort((a, b) => rankOf(a) - rankOf(b)), unsaid };
}

/** Whether two statements that differ could be the longest match of one URL. Two prefixes of one length never are. */
function mayTie(statements: readonly Statement[]): boolean {
  return [...grouped(statements, rankOf).values()].some(
    (peers) =>
      peers.some(({ pattern }) => pattern.tails.length > 0) &&
      peers.some(({ values }) => !isSame(values, (peers[0] as Statement).values)),
  );
}

/** The list, after a statement for the whole site that says nothing. */
function ordered(statements: readonly Statement[]): Ordered[] {
  return [{ pattern: WHOLE_SITE, values: new Map() }, ...statements].map(({ pattern, values }, order) => ({
    pattern,
    values,
    order,
  }));
}

function joinValues({ no }: PreferenceField, a: Statement, b: Statement): Map<string, string> {
  const values = new Map(a.values);
  for (const [key, value] of b.values) if (values.get(key) !== no) values.set(key, value);
  return values;
}

function isSame(a: Statement["values"], b: Statement["values"]): boolean {
  return a.size === b.size && [...a].every(([key, value]) => b.get(key) === value);
}

/** A group's other lines, with a policy's statements joined to its own. Its own lines stay where they still hold. */
export function withStatements(
  field: PreferenceField,
  extras: readonly ExtraLine[],
  added: readonly Statement[],
  budget: Budget,
): ExtraLine[] {
  const own = statementsIn(field, extras);
  // Lines with the same path are read as one.
  const byPath = new Map<string, Statement>();
  for (const each of own) {
    const earlier = byPath.get(each.pattern.text);
    byPath.set(each.pattern.text, earlier ? { ...each, values: joinValues(field, earlier, each) } : each);
  }
  const sites = [...byPath.values()].sort((a, b) => rankOf(a) - rankOf(b));
  const { statements } = joinStatements(field, sites, added, budget);

  const isUnchanged = ({ pattern, values }: Statement): boolean =>
    isSame(byPath.get(pattern.text)?.values ?? new Map(), values);
  const unchanged = new Set(statements.filter(isUnchanged).map(({ pattern }) => pattern.text));
  const replaced = new Set(own.filter(({ pattern }) => !unchanged.has(pattern.text)).map(({ line }) => line));
  return [
    ...extras.filter((line) => !replaced.has(line)),
    ...statements.filter((each) => !isUnchanged(each)).map((each) => lineOf(field, each)),
  ];
}

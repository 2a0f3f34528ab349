import { remember } from "../../core/collections.ts";
import { automatonOf, type State } from "./automaton.ts";
import { Budget } from "./budget.ts";
import type { Sequence } from "./sequence.ts";

/** A text, and the groups that match it. */
export type Probe<T> = Readonly<{
  text: string;
  matched: ReadonlySet<T>;
}>;

/** A text, and the state of each group that can still match, by the group's index. */
type Walk = Readonly<{
  text: string;
  live: readonly (readonly [index: number, state: State])[];
}>;

/** Roughly in bytes. */
const MOST_MEMORY = 35_000_000;

/** In the order of preference for examples. */
const PRINTABLE = `xabcdefghijklmnopqrstuvwyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ-_.=/~!"#$%&'()*+,:;<>@[\\]^\`{|} \u4e2d`;

/**
 * One path for each combination of the groups that any path can match, so that what holds for these few holds for
 * all. It walks the sequences side by side, a character at a time, until no new state turns up.
 * Paths have no `//`, which servers merge. With `hasQuery` they may have a query, with no second `?` in it.
 * Only with `hasDotFiles` may a name start with a dot.
 */
export function probesOf<T extends { readonly sequences: readonly Sequence[] }>(
  groups: readonly T[],
  budget: Budget,
  { hasQuery = false, hasDotFiles = false },
): Probe<T>[] {
  const alphabet = [...alphabetOf(groups.flatMap(({ sequences }) => sequences)), ...(hasQuery ? ["?"] : [])];
  const memory = new Budget(MOST_MEMORY);
  const seen = new Set<string>();
  const walks = new Set<Walk>();
  const extend = ({ text, live }: Walk, character: string, isInQuery: boolean): void => {
    budget.spend(10 + 5 * live.length);
    const next: [number, State][] = [];
    let key = isInQuery ? "?" : character === "/" ? "/" : "";
    for (const [index, before] of live) {
      const state = before.after(character);
      if (!state) continue;
      next.push([index, state]);
      key += String.fromCharCode(index, state.id >>> 16, state.id);
    }
    if (seen.has(key)) return;
    memory.spend(200 + 80 * next.length);
    seen.add(key);
    walks.add({ text: text + character, live: next });
  };
  extend(
    { text: "", live: groups.map(({ sequences }, index) => [index, automatonOf(sequences, budget, memory)]) },
    "/",
    false,
  );

  const probes = new Map<string, Probe<T>>();
  for (const walk of walks) {
    const { text, live } = walk;
    walks.delete(walk);
    memory.spend(-70 * live.length);
    const indexes = live.flatMap(([index, { isMatch }]) => (isMatch ? index : []));
    remember(probes, indexes.join(), () => {
      memory.spend(2000 + 100 * indexes.length);
      return { text, matched: new Set(indexes.map((index) => groups[index] as T)) };
    });
    const isInQuery = text.includes("?");
    const barred = isInQuery ? "?" : !text.endsWith("/") ? "" : hasDotFiles ? "/" : "/.";
    for (const character of alphabet)
      if (!barred.includes(character)) extend(walk, character, isInQuery || character === "?");
  }
  return [...probes.values()];
}

/** One character for each class of those that no step tells apart. */
function alphabetOf(sequences: readonly Sequence[]): string[] {
  const sets = [...new Set(["/", ".", ...sequences.flat().map(({ characters }) => characters)])];
  const byClass = new Map<string, string>();
  for (const character of new Set((PRINTABLE + sets.join("")).replaceAll("?", "").split(""))) {
    const key = sets.map((set) => Number(set.includes(character))).join("");
    if (!byClass.has(key)) byClass.set(key, character);
  }
  return [...byClass.values()];
}

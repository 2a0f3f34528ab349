import { Budget, type Combined, combine, type Loss, type Restrictions } from "./combine.ts";
import { chainOf, formatRule, groupsFor, type Reader } from "./match.ts";
import type { Group, RobotsFile, RobotsRule } from "./parse.ts";

/** The policy's side of a merge. */
export interface Demands {
  /** The crawlers that are known by name, each with its token as its operator spells it. */
  readonly readers: readonly (Reader & { readonly token: string })[];
  /** What is closed to a token, or to `*`. Tokens that are treated alike must get the same object. */
  readonly restrictionsFor: (token: string) => Restrictions;
}

export interface NewGroup {
  readonly names: string[];
  readonly lines: readonly string[];
}

/** The changes that make a site's file say what the policy adds. */
export interface Plan {
  /** `Allow` lines that would cancel a new `Disallow`. */
  readonly withdrawn: ReadonlySet<RobotsRule>;
  readonly insertions: ReadonlyMap<Group, readonly string[]>;
  readonly newGroups: readonly NewGroup[];
  readonly losses: readonly Loss[];
}

/** Lines that a merge may work through. A result within the size limit takes far fewer. */
const MOST_LINES = 400_000;

/** What a reader should be told, and the site's groups that it follows. Readers treated alike share one. */
interface Wanted extends Combined {
  readonly groups: readonly Group[];
}

/** Gives `undefined` where it is plain early on that the result cannot fit the size limit. */
export function planMerge(file: RobotsFile, demands: Demands): Plan | undefined {
  const known = [{ id: "*", token: "*" }, ...demands.readers];
  const unnamed = known.filter(({ id }) => !file.groupsByToken.has(id));
  const wanted = wantedByEach(
    [...[...file.groupsByToken.keys()].map((id) => ({ id })), ...unnamed],
    file,
    demands,
  );
  if (!wanted) return undefined;

  const named = new Map([...wanted].filter(([id]) => file.groupsByToken.has(id)));
  const withdrawn = new Set(
    [...new Set(named.values())].flatMap(({ groups, lines }) =>
      rulesOf(groups).filter((rule) => rule.isAllow && !lines.has(formatRule(rule))),
    ),
  );
  const newGroups = new NewGroups();
  const insertions = placeMissingLines(file, missingLines(named, withdrawn), newGroups);
  addGroupsForUnnamed(unnamed, wanted, named, newGroups);
  const losses = [...new Set(wanted.values())].flatMap((each) => each.losses);
  return { withdrawn, insertions, newGroups: newGroups.all(), losses };
}

/** Each reader's lines under the law of the merge, worked out once for all who share groups and restrictions. */
function wantedByEach(
  readers: readonly Reader[],
  file: RobotsFile,
  demands: Demands,
): Map<string, Wanted> | undefined {
  const budget = new Budget();
  const byRestrictions = memoByIdentity<Restrictions, Map<string, Wanted>>();
  const all = new Map<string, Wanted>();
  let linesLeft = MOST_LINES;
  for (const reader of readers) {
    const { groups } = groupsFor(file, reader);
    const restrictions = demands.restrictionsFor(reader.id);
    const byGroups = byRestrictions(restrictions, () => new Map());
    const key = groups.map(({ agents }) => agents[0]?.line).join();
    let wanted = byGroups.get(key);
    if (!wanted) {
      const rules = rulesOf(groups);
      linesLeft -= rules.length + restrictions.closures.length + restrictions.openings.length;
      if (linesLeft < 0) return undefined;
      wanted = { ...combine(rules, restrictions, budget), groups };
      byGroups.set(key, wanted);
    }
    all.set(reader.id, wanted);
  }
  return all;
}

/** By token, the wanted lines that its own groups do not have. */
function missingLines(
  named: ReadonlyMap<string, Wanted>,
  withdrawn: ReadonlySet<RobotsRule>,
): Map<string, readonly string[]> {
  const missingFor = memoByIdentity<Wanted, readonly string[]>();
  const missing = new Map<string, readonly string[]>();
  for (const [id, wanted] of named) {
    const lines = missingFor(wanted, () => {
      const kept = new Set(
        rulesOf(wanted.groups)
          .filter((rule) => !withdrawn.has(rule))
          .map(formatRule),
      );
      return [...wanted.lines].filter((line) => !kept.has(line));
    });
    if (lines.length) missing.set(id, lines);
  }
  return missing;
}

/**
 * Lines go into a group itself where all who share it need the same. Otherwise they go into a further group
 * under the same token, which RFC 9309 (2.2.1) has crawlers combine with the first.
 */
function placeMissingLines(
  file: RobotsFile,
  missing: Map<string, readonly string[]>,
  newGroups: NewGroups,
): Plan["insertions"] {
  const insertions = new Map<Group, readonly string[]>();
  for (const group of file.groups) {
    const needs = [...new Set(group.agents.map(({ token }) => missing.get(token)))];
    const [lines] = needs;
    const isShared = lines && needs.every((other) => other && isSame(other, lines));
    if (isShared) insertions.set(group, lines);
    for (const { token, name } of group.agents) {
      const own = missing.get(token);
      if (own && !isShared) newGroups.add(name, own);
      missing.delete(token);
    }
  }
  return insertions;
}

/** A crawler with no group of its own gets one only if its fallback would now tell it something else. */
function addGroupsForUnnamed(
  unnamed: Demands["readers"],
  wantedById: ReadonlyMap<string, Wanted>,
  named: ReadonlyMap<string, Wanted>,
  newGroups: NewGroups,
): void {
  const served = new Map(named);
  const linesFor = memoByIdentity<Wanted, readonly string[]>();
  const fallbacksFirst = unnamed.toSorted(
    (a, b) => Number(Boolean(a.fallback)) - Number(Boolean(b.fallback)),
  );
  for (const reader of fallbacksFirst) {
    const wanted = wantedById.get(reader.id);
    const followed = served.get(chainOf(reader).find((token) => served.has(token)) ?? "");
    if (!wanted || followed === wanted || isSame([...(followed?.lines ?? [])], [...wanted.lines])) continue;
    served.set(reader.id, wanted);
    const lines = linesFor(wanted, () => [
      ...(wanted.lines.size ? wanted.lines : ["Disallow:"]),
      // It leaves the group that it followed, and takes that group's `Crawl-delay` and the like with it.
      ...new Set(wanted.groups.flatMap(({ extras }) => extras.map(({ text }) => text))),
    ]);
    newGroups.add(reader.token, lines);
  }
}

/** Groups to append. Tokens with the same lines share one. */
class NewGroups {
  readonly #byText = new Map<string, NewGroup>();
  readonly #textOf = memoByIdentity<readonly string[], string>();

  add(name: string, lines: readonly string[]): void {
    const text = this.#textOf(lines, () => lines.join("\n"));
    const group = this.#byText.get(text) ?? { names: [], lines };
    group.names.push(name);
    this.#byText.set(text, group);
  }

  all(): NewGroup[] {
    return [...this.#byText.values()];
  }
}

function rulesOf(groups: readonly Group[]): RobotsRule[] {
  return groups.flatMap(({ rules }) => rules);
}

function isSame(a: readonly string[], b: readonly string[]): boolean {
  return a.length === b.length && a.every((line, index) => line === b[index]);
}

function memoByIdentity<K, V>(): (key: K, make: () => V) => V {
  const known = new Map<K, V>();
  return (key, make) => {
    const value = known.get(key) ?? make();
    known.set(key, value);
    return value;
  };
}

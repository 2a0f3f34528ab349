import { remember } from "../../collections.ts";
import type { Extra, Group, RobotsFile, RobotsRule } from "../parse.ts";
import { grantsAiUse } from "../preferences.ts";
import { combine } from "./combination.ts";
import type { Budget, Style } from "./merge.ts";
import type { ExtraLine, GroupAdditions, Plan } from "./plan.ts";
import {
  type Combined,
  closesWholeSite,
  disallowsThatMatter,
  isClosedByDefault,
  type Loss,
  lackedBy,
  linesFor,
  type SiteRules,
  without,
} from "./rule-set.ts";

/** ASCII text, and the byte of the site's file before which it goes. */
export type Insertion = Readonly<{
  at: number;
  text: string;
}>;

/**
 * Where a group's missing lines go: into the group itself, or into a further group at the end under the same token,
 * which RFC 9309 (2.2.1) has crawlers combine with the first. One group at the end can serve thousands of tokens.
 */
export type Placement = "in-place" | "at-end";

const WITHDRAWN = "# withdrawn by crawlgate: ";

/** The plan as insertions into a file of `size` bytes, in their order there. */
export function layOut(
  { withdrawn, missing, newGroups }: Plan,
  globalLines: readonly string[],
  placement: Placement,
  file: RobotsFile,
  size: number,
): Insertion[] {
  const insertions: Insertion[] = globalLines.map((line) => ({ at: file.start, text: `${line}\n` }));
  // An empty `Allow` opens nothing, yet still ends the list of agents above it as the line that it replaces did.
  for (const line of withdrawn)
    insertions.push({ at: line.start, text: "pattern" in line ? `Allow: ${WITHDRAWN}` : WITHDRAWN });

  const namesByText = new Map<GroupText, string[]>();
  const append = (name: string, text: GroupText): void =>
    void remember(namesByText, text, () => []).push(name);
  const unplaced = new Map([...missing].filter(([, text]) => !isEmptyText(text)));
  const last = file.groups.at(-1);
  let isLastClosed = last?.isClosed ?? true;
  for (const group of file.groups) {
    const shared = placement === "in-place" ? sharedText(group, unplaced) : undefined;
    if (shared) insertions.push({ at: group.agents.at(-1)?.end ?? size, text: shared.extras + shared.rules });
    if (shared?.rules && group === last) isLastClosed = true;
    for (const { token, name } of group.agents) {
      const own = unplaced.get(token);
      if (own && !shared) append(name, own);
      unplaced.delete(token);
    }
  }
  for (const [name, text] of newGroups) append(name, text);

  if (namesByText.size > 0) {
    // Left open, the file's last group would take in the agents that follow.
    const start = `${isLastClosed ? "" : "\nDisallow:"}${size ? "\n" : ""}# Added by crawlgate`;
    groupsOf(namesByText).forEach((group, index) => {
      insertions.push({ at: size, text: `${index ? "" : start}\n${group}\n` });
    });
  }
  return insertions.sort((a, b) => a.at - b.at);
}

/** The lines that all of a group's crawlers lack, if they lack the same and every parser sees the group start. */
function sharedText({ agents }: Group, missing: ReadonlyMap<string, GroupText>): GroupText | undefined {
  const text = missing.get(agents[0]?.token ?? "");
  return agents.every(({ token, malformed }) => malformed !== "key" && isSameText(missing.get(token), text))
    ? text
    : undefined;
}

/** One group for each distinct text. A group with no rule gets an empty one, which ends it. */
function groupsOf(namesByText: ReadonlyMap<GroupText, readonly string[]>): string[] {
  const namesByLines = new Map<string, (readonly string[])[]>();
  for (const [{ rules, extras }, names] of namesByText)
    remember(namesByLines, (rules || "\nDisallow:") + extras, () => []).push(names);
  return [...namesByLines].map(
    ([lines, names]) => `User-agent: ${names.flat().join("\nUser-agent: ")}${lines}`,
  );
}

/** Lines for a group, as text with a line break before each. */
export type GroupText = Readonly<{
  rules: string;
  extras: string;
}>;

/** The lines that crawlers should get, given the site's rules that they follow and what the policy adds for them. */
export class GroupLines {
  readonly #site: SiteRules;
  readonly #additions: GroupAdditions;
  readonly #budget: Budget;
  readonly #rules: Combined;
  readonly #extras: readonly ExtraLine[];
  /** The patterns of the `Allow` lines and the text of the extra lines. */
  readonly #kept: ReadonlySet<string>;
  #complete: GroupText | undefined;
  #addedDisallows: string | undefined;

  constructor(site: SiteRules, additions: GroupAdditions, style: Style, budget: Budget) {
    this.#site = site;
    this.#additions = additions;
    this.#budget = budget;
    this.#rules = combine(site, closesWholeSite(site) ? [] : additions.ruleSets, style, budget);
    this.#extras = additions.extraEdits.reduce<readonly ExtraLine[]>(
      (lines, edit) => edit(lines, budget),
      site.extras,
    );
    this.#kept = new Set(
      [...this.#rules.allows.map(({ pattern }) => pattern), ...this.#extras].map(({ text }) => text),
    );
  }

  get losses(): readonly Loss[] {
    return this.#rules.losses;
  }

  /** The lines of a group of the site's that these crawlers must no longer get. */
  unwantedIn({ allows, extras }: Group): (RobotsRule | Extra)[] {
    this.#budget.spend(allows.length + extras.length);
    return [
      ...allows.filter(({ pattern }) => !this.#kept.has(pattern.text)),
      ...extras.filter(({ text }) => !this.#kept.has(text)),
    ];
  }

  /** What has to be added to the site's groups, once some of their lines have been withdrawn. */
  missingFrom(groups: readonly Group[], withdrawn: ReadonlySet<RobotsRule | Extra>): GroupText {
    const allows = groups.flatMap((group) => group.allows.filter((rule) => !withdrawn.has(rule)));
    const extras = new Set(
      groups.flatMap((group) =>
        group.extras.filter((extra) => !withdrawn.has(extra)).map(({ text }) => text),
      ),
    );
    return this.#text(
      linesFor("Allow", without(this.#rules.allows, allows)) + this.#addedDisallowText(),
      this.#extras.filter(({ text }) => !extras.has(text)),
    );
  }

  /** All the lines, for a group that has to stand by itself. `Allow` is first for parsers that take the first match. */
  complete(): GroupText {
    if (this.#complete) return this.#complete;
    let rules = linesFor("Allow", without(this.#rules.allows, []));
    let extras = this.#extras;
    if (this.#additions.ruleSets.some(closesWholeSite)) {
      rules = "\nDisallow: /";
      extras = extras.filter((line) => !grantsAiUse(line));
    } else if (!isClosedByDefault(this.#rules)) rules += this.#site.disallowText + this.#addedDisallowText();
    else rules += linesFor("Disallow", without(disallowsThatMatter(this.#rules, this.#budget), []));
    this.#complete = this.#text(rules, extras);
    return this.#complete;
  }

  #addedDisallowText(): string {
    const added = this.#rules.disallows.slice(this.#site.disallows.length);
    this.#addedDisallows ??= this.#budget.keep(linesFor("Disallow", lackedBy(this.#site, added)));
    return this.#addedDisallows;
  }

  #text(rules: string, extraLines: readonly ExtraLine[]): GroupText {
    const extras = ["", ...new Set(extraLines.map(({ text }) => text))].join("\n");
    return { rules: this.#budget.keep(rules), extras: this.#budget.keep(extras) };
  }
}

export function isSameText(a: GroupText | undefined, b: GroupText | undefined): boolean {
  return a?.rules === b?.rules && a?.extras === b?.extras;
}

export function isEmptyText({ rules, extras }: GroupText): boolean {
  return rules === "" && extras === "";
}

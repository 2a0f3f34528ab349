import { validatePolicy } from "../../core/policy/input/validate.ts";
import type { Rule } from "../../core/policy/policy.ts";
import { Budget, TooIntricate } from "./budget.ts";
import { Draft, type Engine } from "./draft.ts";
import { Lines } from "./lines.ts";
import type { Configuration, Skipped } from "./site.ts";
import { survey } from "./survey.ts";

/** A unit is about one step of an automaton. */
const MOST_WORK = 250_000_000;

export type Imported = Readonly<{
  rules: readonly Rule[];
  skipped: readonly Skipped[];
}>;

/**
 * Rules that send what the configuration sends, less the lines that are skipped. A line is skipped when rules cannot
 * be made for it, or when the engine disagrees with the server on any class of URLs. The rest is then done again.
 */
export function translate(configuration: Configuration, engine: Engine): Imported {
  const lines = new Lines(configuration);
  let drafts: Draft[] = [];
  try {
    drafts = lines.all.length > 0 ? draftUntilProven(configuration, lines, engine) : [];
  } catch (error) {
    if (!(error instanceof TooIntricate)) throw error;
    lines.skip(
      lines.all,
      "The patterns are too many, or overlap in too many ways, to prove any rule right. Import a part of the configuration at a time.",
    );
  }
  const { policy, issues } = validatePolicy({ version: 1, rules: drafts.flatMap(({ rules }) => rules) });
  if (issues) lines.skip(lines.all, `The rules would not be a valid policy: ${issues[0]?.message}`);
  const used = new Set(drafts.flatMap(({ layers }) => layers.flatMap(({ sent }) => sent)));
  return { rules: policy?.rules ?? [], skipped: inOrder([...configuration.skipped, ...lines.report(used)]) };
}

function draftUntilProven({ sites }: Configuration, lines: Lines, engine: Engine): Draft[] {
  const budget = new Budget(MOST_WORK);
  const surveys = new Map([...sites].map(([host, site]) => [host, survey(site, lines, budget)]));
  for (;;) {
    const skippedBefore = lines.skippedCount;
    const drafts = lines.audiences.map((audience) => new Draft(surveys, lines, audience, budget));
    if (lines.skippedCount === skippedBefore) for (const draft of drafts) draft.check(engine);
    if (lines.skippedCount === skippedBefore) return drafts;
  }
}

/** By file and line. A file that is included twice would otherwise be listed twice. */
function inOrder(skipped: readonly Skipped[]): Skipped[] {
  const distinct = new Map(skipped.map((each) => [JSON.stringify(each), each]));
  return [...distinct.values()].sort((a, b) =>
    a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1,
  );
}

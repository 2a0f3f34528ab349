import { remember } from "../../core/collections.ts";
import { CompiledPolicy, type CompiledRule } from "../../core/policy/compile.ts";
import { placesOf } from "../../core/policy/describe.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { series } from "../../core/words.ts";
import type { Change } from "./difference.ts";
import { sideEffectsOf } from "./side-effects.ts";

/**
 * What a change does beyond what it says, in sentences for the owner to read before saving.
 * A rule's sentence starts with its number and place: `Rule 3 (/private/): …`.
 */
export function consequencesOf(changes: readonly Change[], draft: Policy): string[] {
  const added = (wanted: Change["field"]): unknown[] =>
    changes.filter(({ kind, field }) => kind === "added" && field === wanted).map(({ value }) => value);
  const sentences = consequencesOfRules(added("rules"), draft);
  if (added("mode").includes("monitor")) {
    sentences.push(
      "In monitor mode impostors and blocked crawlers get through. Headers, markup and robots.txt are still sent.",
    );
  }
  const trusted = added("trustedIps").map(String);
  if (trusted.length) {
    sentences.push(
      `Whoever uses ${series(trusted)} can claim to be any crawler, and no rule will block them.`,
    );
  }
  if (added("signals").includes("tdmrep"))
    sentences.push("Wherever a rule refuses AI training, TDMRep reserves all text and data mining.");
  return sentences;
}

/** Rules with the same side effect share one sentence, so that a large import stays readable. */
function consequencesOfRules(added: readonly unknown[], draft: Policy): string[] {
  if (added.length === 0) return [];
  const { rules, catalogue } = new CompiledPolicy(draft);
  const copies = new Map<string, CompiledRule[]>();
  for (const rule of rules) remember(copies, JSON.stringify(rule.source), () => []).push(rule);

  const rulesByEffect = new Map<string, CompiledRule[]>();
  for (const text of new Set(added.map((rule) => JSON.stringify(rule)))) {
    const same = copies.get(text) ?? [];
    const rule = same.at(-1);
    if (!rule) continue;
    const effects = [...sideEffectsOf(rule, catalogue)];
    if (same.length > 1) effects.push("The policy already has the very same rule.");
    for (const effect of effects) remember(rulesByEffect, effect, () => []).push(rule);
  }
  return [...rulesByEffect].map(([effect, causes]) => {
    const numbers = series(causes.map(({ index }) => String(index + 1)));
    const places = series([...new Set(causes.flatMap(({ source }) => placesOf(source)))]);
    return `${causes.length === 1 ? "Rule" : "Rules"} ${numbers} (${places}): ${effect}`;
  });
}

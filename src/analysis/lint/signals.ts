import { AI_SETTINGS, type AiSetting, type SignalDefinition } from "../../core/crawlers/signals.ts";
import type { CompiledPolicy, CompiledRule } from "../../core/policy/compile.ts";
import { isInRobotsTxt, reservesRights, restricts, signalsOf } from "../../core/policy/policy.ts";
import { audienceReader, canLift } from "../../core/policy/precedence.ts";
import { robotsRulesOn } from "../../core/policy/robots-rules.ts";
import { statementsFor } from "../../core/policy/signals.ts";
import { Budget } from "../../core/robots/merge/merge.ts";
import { intersects } from "../../core/robots/overlap.ts";
import { clip, series } from "../../core/words.ts";
import { type Finding, finding, ruleFinding } from "./finding.ts";

const USES: Record<AiSetting, string> = { aiTraining: "AI training", aiAnswers: "use in AI answers" };

/** Findings about what the policy's signals can and cannot say. */
export function* lintSignals(policy: CompiledPolicy): Generator<Finding> {
  if (policy.source.tdmPolicyUrl && !reservesRights(policy)) {
    yield finding(
      "signal-unused",
      "The TDM policy URL is sent nowhere, because the tdmrep signal is off.",
      'In Settings, under "Reserving your rights", tick TDMRep or remove the URL.',
    );
  }
  const signals = signalsOf(policy.source);
  if (signals.length === 0) return;
  const isRestricted = (setting: AiSetting): boolean =>
    policy.rules.some(({ source }) => restricts(source, setting));
  const unused = signals.filter(
    (signal) => !AI_SETTINGS.some((setting) => canSay(signal, setting) && isRestricted(setting)),
  );
  if (unused.length > 0) {
    yield finding(
      "signal-unused",
      `Nothing is said through ${labelsOf(unused)}, because no rule refuses AI training.`,
      'Add a rule that refuses it, such as the preset "No AI training". A signal only repeats what the rules say.',
    );
  }
  const used = signals.filter((signal) => !unused.includes(signal));
  for (const rule of policy.rules)
    for (const setting of AI_SETTINGS) yield* unsaid(rule, setting, used, policy);
  yield* unsaidOverlaps(used, policy);
}

function canSay({ field, reservation, directives }: SignalDefinition, setting: AiSetting): boolean {
  return field !== undefined || reservation?.setting === setting || directives?.[setting] !== undefined;
}

function labelsOf(signals: readonly SignalDefinition[]): string {
  return series(signals.map(({ label }) => label));
}

function* unsaid(
  rule: CompiledRule,
  setting: AiSetting,
  signals: readonly SignalDefinition[],
  policy: CompiledPolicy,
): Generator<Finding> {
  const { source } = rule;
  if (source[setting] === undefined || signals.length === 0) return;
  const cannotSay = (predicate: string, fix: string): Finding =>
    ruleFinding("signal-cannot-say", rule, predicate, fix);
  const isRestriction = restricts(source, setting);
  const able = signals.filter((signal) => canSay(signal, setting));
  const sameForAll = able.filter(({ field }) => !field);
  const use = USES[setting];

  if (able.length === 0) {
    if (isRestriction)
      yield cannotSay(
        `refuses ${use}, which ${labelsOf(signals)} cannot say.`,
        'In Settings, under "Reserving your rights", tick Content-Signal or Content-Usage ("signals" in a policy file).',
      );
  } else if (!isInRobotsTxt(source)) {
    yield cannotSay(
      `goes by the kind of file or a response header, which ${labelsOf(able)} cannot see from robots.txt.`,
      "Use a path such as /*.jpg if the signals should say it too.",
    );
  } else if (source.crawlers && sameForAll.length > 0) {
    const [names, labels] = [series(source.crawlers), labelsOf(sameForAll)];
    if (isRestriction) {
      yield cannotSay(
        `refuses ${use} only to ${names}. That is left out of ${labels}, which can only speak to every crawler at once.`,
        "Leave out the rule's crawlers if it is meant for all of them.",
      );
    } else if (liftsRuleForAll(rule, setting, policy)) {
      yield cannotSay(
        `allows ${use} to ${names}, but ${labels} can only speak to every crawler at once, and will still say no.`,
        "Tell the operator that its licence overrides this, or turn those signals off in Settings.",
      );
    }
  }
}

function liftsRuleForAll({ clauses }: CompiledRule, setting: AiSetting, policy: CompiledPolicy): boolean {
  return clauses.some((own) =>
    policy
      .near(own.pattern)
      .some(
        (other) =>
          !other.rule.reach &&
          restricts(other.rule.source, setting) &&
          canLift(own, other, setting) &&
          intersects(own.pattern, other.pattern),
      ),
  );
}

/** Only the longest path of a field counts, so where two paths overlap there has to be a line for the overlap. */
function* unsaidOverlaps(signals: readonly SignalDefinition[], policy: CompiledPolicy): Generator<Finding> {
  const inRobotsTxt = signals.filter(({ field }) => field);
  const field = inRobotsTxt[0]?.field;
  if (!field) return;
  const rules = policy.rules.filter(({ source }) =>
    AI_SETTINGS.some((setting) => source[setting] !== undefined),
  );
  const audienceOf = audienceReader(rules.map(({ trainingReach }) => trainingReach));
  const tokens = new Map(
    ["*", ...policy.catalogue.crawlers.keys()].map((token) => [audienceOf(token), token]),
  );
  const pairs = Budget.attempt((budget) =>
    [...new Set(rules.map(({ source }) => source.host ?? ""))].flatMap((host) => {
      const clauses = robotsRulesOn(policy, host).flatMap((rule) => rule.clauses);
      budget.spend(clauses.length * tokens.size);
      return [...tokens.values()].flatMap((token) => statementsFor(field, clauses, token, budget).unsaid);
    }),
  );
  for (const [a, b] of pairs ?? []) {
    yield finding(
      "signal-cannot-say",
      `${clip(a, 120)} and ${clip(b, 120)} overlap in a way that ${labelsOf(inRobotsTxt)} cannot say, so where both match, only one of them counts.`,
      "Use fewer wildcards in one of the two.",
    );
  }
}

import { except, remember } from "../../core/collections.ts";
import {
  AI_SETTINGS,
  type AiSetting,
  PREFERENCE_FIELDS,
  type PreferenceField,
  type SignalDefinition,
} from "../../core/crawlers/signals.ts";
import {
  type Clause,
  type CompiledPolicy,
  type CompiledRule,
  hostCovers,
} from "../../core/policy/compile.ts";
import { isInRobotsTxt, reservesRights, restricts, signalsOf } from "../../core/policy/policy.ts";
import { audienceReader, reaches, restrictionsInForce } from "../../core/policy/precedence.ts";
import { robotsRulesOn } from "../../core/policy/robots-rules.ts";
import { statementsFor } from "../../core/policy/signals.ts";
import { groupsFor } from "../../core/robots/match.ts";
import { Budget } from "../../core/robots/merge/merge.ts";
import { overlap } from "../../core/robots/overlap.ts";
import type { Extra, Group, RobotsFile } from "../../core/robots/parse.ts";
import { exampleOf } from "../../core/robots/pattern.ts";
import { type Statement, statementsAt, statementsIn } from "../../core/robots/preferences.ts";
import { clip, series } from "../../core/words.ts";
import { findRival, type Lifts, liftsSwitch } from "./exceptions.ts";
import { CAUSE, type Finding, finding, ruleFinding } from "./finding.ts";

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
  const restricted = AI_SETTINGS.filter((each) => policy.rules.some(({ source }) => restricts(source, each)));
  const used = signals.filter((signal) => restricted.some((setting) => canSay(signal, setting)));
  const unused = except(signals, used);
  if (unused.length > 0) {
    yield finding(
      "signal-unused",
      `Nothing is said through ${labelsOf(unused)}, because no rule refuses AI training.`,
      'Add a rule that refuses it, such as the preset "No AI training". A signal only repeats what the rules say.',
    );
  }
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
    const liftsRuleForAll: Lifts = (own, other) => !other.rule.reach && liftsSwitch(own, other, setting);
    const [names, labels] = [series(source.crawlers), labelsOf(sameForAll)];
    if (isRestriction) {
      yield cannotSay(
        `refuses ${use} only to ${names}. That is left out of ${labels}, which can only speak to every crawler at once.`,
        "Leave out the rule's crawlers if it is meant for all of them.",
      );
    } else if (findRival(rule, policy, liftsRuleForAll)) {
      yield cannotSay(
        `allows ${use} to ${names}, but ${labels} can only speak to every crawler at once, and will still say no.`,
        "Tell the operator that its licence overrides this, or turn those signals off in Settings.",
      );
    }
  }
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
      { [CAUSE]: { id: "", unit: "pair" } },
    );
  }
}

/** A file that says it wrongly says so in its first lines of the kind. These bound the work on any other. */
const MAX_STATEMENTS = 200;
const MAX_CLAUSES = 20;

/** One of the site's own statements, beside the others of its group and one token of each audience that reads it. */
type SiteStatement = Statement &
  Readonly<{
    field: PreferenceField;
    line: Extra;
    peers: readonly Statement[];
    tokens: readonly string[];
  }>;

/** Findings about lines such as `Content-Signal: ai-train=yes` that say the opposite of a rule. */
export function* lintSiteSignals(policy: CompiledPolicy, file: RobotsFile, host: string): Generator<Finding> {
  const turnedOn = signalsOf(policy.source).map(({ field }) => field);
  for (const statement of siteStatements(policy, file)) {
    const { field, line, values } = statement;
    const isOn = turnedOn.includes(field);
    const says = `line ${line.line} of the site's robots.txt says ${clip(line.text, 120)}`;
    for (const setting of AI_SETTINGS) {
      const value = values.get(field.keys[setting]);
      const isYes = value === field.yes;
      const clause =
        (isYes || (isOn && value === field.no)) && opposingClause(statement, setting, isYes, policy, host);
      if (!clause) continue;
      const served = isOn ? "The served file says no there." : "Crawlers that read that line are told yes.";
      yield ruleFinding(
        "signal-contradicted",
        clause.rule,
        `sets ${setting} to ${!isYes}, but ${says}. ${served}`,
        isYes
          ? `Change it to ${field.keys[setting]}=${field.no}, or remove it.`
          : "Remove the line, and let the policy's signals say it.",
        { line: line.line, [CAUSE]: { id: `${clause.rule.index} ${setting}`, unit: "line" } },
      );
    }
  }
}

function siteStatements({ rules, catalogue }: CompiledPolicy, file: RobotsFile): SiteStatement[] {
  const statements = file.groups.flatMap((group) =>
    PREFERENCE_FIELDS.flatMap((field) =>
      statementsIn(field, group.extras).map((statement, _, peers) => ({ ...statement, field, peers, group })),
    ),
  );
  if (statements.length === 0) return [];
  const audienceOf = audienceReader(rules.map(({ trainingReach }) => trainingReach));
  const readers = [
    ...Array.from(file.groupsByToken.keys(), (id) => ({ id })),
    ...catalogue.crawlers.values(),
  ];
  const tokens = new Map<Group, Map<string, string>>();
  for (const reader of readers)
    for (const group of groupsFor(file, reader).groups)
      remember(tokens, group, () => new Map()).set(audienceOf(reader.id), reader.id);
  return statements
    .slice(0, MAX_STATEMENTS)
    .map(({ group, ...statement }) => ({ ...statement, tokens: [...(tokens.get(group)?.values() ?? [])] }));
}

/** A clause that says the opposite at a URL where the statement counts. */
function opposingClause(
  { pattern, peers, tokens }: SiteStatement,
  setting: AiSetting,
  isYes: boolean,
  policy: CompiledPolicy,
  host: string,
): Clause | undefined {
  const opposing = policy.near(pattern).filter(({ rule: { source } }) => {
    const isHere = isInRobotsTxt(source) && hostCovers(source.host, host);
    return isHere && source[setting] !== undefined && restricts(source, setting) === isYes;
  });
  return opposing.slice(0, MAX_CLAUSES).find((clause) => {
    const [piece] = overlap(pattern, clause.pattern) ?? [];
    const target = piece && exampleOf(piece);
    if (!target || !statementsAt(peers, target).some((peer) => peer.pattern === pattern)) return false;
    const clauses = policy.match(host, target);
    return tokens.some((token) => {
      const inForce = restrictionsInForce(clauses, setting, token);
      return isYes ? inForce.includes(clause) : inForce.length === 0 && reaches(clause.rule, token, setting);
    });
  });
}

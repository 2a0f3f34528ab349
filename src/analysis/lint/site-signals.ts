import { remember } from "../../core/collections.ts";
import {
  AI_SETTINGS,
  type AiSetting,
  PREFERENCE_FIELDS,
  type PreferenceField,
} from "../../core/crawlers/signals.ts";
import { type Clause, type CompiledPolicy, hostCovers } from "../../core/policy/compile.ts";
import { isInRobotsTxt, restricts, signalsOf } from "../../core/policy/policy.ts";
import { audienceReader, reaches, restrictionsInForce } from "../../core/policy/precedence.ts";
import { groupsFor } from "../../core/robots/match.ts";
import { overlap } from "../../core/robots/overlap.ts";
import type { Extra, Group, RobotsFile } from "../../core/robots/parse.ts";
import { exampleOf } from "../../core/robots/pattern.ts";
import { type Statement, statementsAt, statementsIn } from "../../core/robots/preferences.ts";
import { clip } from "../../core/words.ts";
import { type Finding, ruleFinding } from "./finding.ts";

/** A file that says it wrongly says so in its first lines of the kind. These bound the work on any other. */
const MOST_STATEMENTS = 200;
const MOST_CLAUSES = 20;

/** One of the site's own statements, beside the others of its group and one token of each audience that reads it. */
interface SiteStatement extends Statement {
  readonly field: PreferenceField;
  readonly line: Extra;
  readonly peers: readonly Statement[];
  readonly tokens: readonly string[];
}

/** Findings about lines such as `Content-Signal: ai-train=yes` that say the opposite of a rule. */
export function* lintSiteSignals(policy: CompiledPolicy, file: RobotsFile, host: string): Generator<Finding> {
  const turnedOn = signalsOf(policy.source).map(({ field }) => field);
  for (const statement of siteStatements(policy, file).slice(0, MOST_STATEMENTS)) {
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
        { line: line.line },
      );
    }
  }
}

function siteStatements({ rules, catalogue }: CompiledPolicy, file: RobotsFile): SiteStatement[] {
  let tokens: Map<Group, Map<string, string>> | undefined;
  const tokensByGroup = (): Map<Group, Map<string, string>> => {
    const audienceOf = audienceReader(rules.map(({ trainingReach }) => trainingReach));
    const byGroup = new Map<Group, Map<string, string>>();
    for (const reader of [
      ...[...file.groupsByToken.keys()].map((id) => ({ id })),
      ...catalogue.crawlers.values(),
    ]) {
      for (const group of groupsFor(file, reader).groups)
        remember(byGroup, group, () => new Map()).set(audienceOf(reader.id), reader.id);
    }
    return byGroup;
  };
  return file.groups.flatMap((group) =>
    PREFERENCE_FIELDS.flatMap((field) =>
      statementsIn(field, group.extras).map((statement, _, peers): SiteStatement => {
        tokens ??= tokensByGroup();
        return { ...statement, field, peers, tokens: [...(tokens.get(group)?.values() ?? [])] };
      }),
    ),
  );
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
  return opposing.slice(0, MOST_CLAUSES).find((clause) => {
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

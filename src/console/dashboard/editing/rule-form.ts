import { SAFE_LIMIT_MS } from "../../../analysis/lint/rules.ts";
import { type Catalogue, extendCatalogue } from "../../../core/crawlers/catalogue.ts";
import type { Crawler } from "../../../core/crawlers/crawler.ts";
import {
  FLAGS,
  loosenessOf,
  nameOf,
  readDate,
  readDirectiveValue,
  VALUED_DIRECTIVES,
} from "../../../core/policy/directives.ts";
import { KIND_NAMES } from "../../../core/policy/file-type.ts";
import { nearest } from "../../../core/policy/input/reading.ts";
import { type PolicyIssue, type Validated, validatePolicy } from "../../../core/policy/input/validate.ts";
import { isNoindex, LIMITS, type Policy, type Rule, SWITCHES } from "../../../core/policy/policy.ts";
import { HOUR } from "../../../core/time.ts";
import { quote } from "../../../core/words.ts";
import { linesIn } from "../parts/fields.tsx";
import { presetNamed, withRefusals } from "./presets.ts";
import { PATH_FIELDS, type PathContext, PathsReading, pathLines } from "./rule-paths.ts";

export type RuleContext = PathContext & Readonly<{ now: number }>;

/** Says what is wrong at one of the form's fields. */
type Report = (field: string, message: string) => void;

/** The keys of a rule that are one field each, of the same name. */
const SINGLE_FIELDS = ["note", "host", ...SWITCHES] as const;

/** For each key of a rule, the fields that it is read from. An issue with the key belongs at the first. */
const FIELDS_OF: Readonly<Record<string, readonly string[]>> = {
  ...Object.fromEntries(SINGLE_FIELDS.map((key) => [key, [key]])),
  path: ["path", "urls"],
  urls: ["urls", "path"],
  crawlers: ["crawlers", "crawlerSearch"],
  types: ["types", "mediaTypes"],
  header: ["header"],
  directives: ["directives", ...VALUED_DIRECTIVES.map(({ name }) => name)],
  rateLimit: ["perMinute", "until", "hasNoEnd"],
};
const FIELDS = Object.values(FIELDS_OF).flat();
const SETTING_FIELDS = [...SWITCHES, "directives", "rateLimit"].flatMap((key) => FIELDS_OF[key] ?? []);
const MAX_ISSUES = 100;

/** A rule as the form's fields. */
export function valuesFromRule(rule: Rule): URLSearchParams {
  const values = new URLSearchParams();
  for (const key of SINGLE_FIELDS) if (rule[key] !== undefined) values.set(key, String(rule[key]));
  for (const field of PATH_FIELDS) values.set(field, [...pathLines(rule, field).keys()].join("\n"));
  const headers = Object.entries(rule.header ?? {}).map(([name, value]) => `${name}: ${value}`);
  values.set("header", headers.join("\n"));
  for (const crawler of rule.crawlers ?? []) values.append("crawlers", crawler);
  const isKind = (type: string): boolean => (KIND_NAMES as string[]).includes(type);
  for (const kind of rule.types?.filter(isKind) ?? []) values.append("types", kind);
  values.set("mediaTypes", rule.types?.filter((type) => !isKind(type)).join(", ") ?? "");
  // A field holds one value. Of two in one rule, the stricter is the one that is sent.
  for (const directive of rule.directives ?? []) {
    const name = nameOf(directive);
    if (Object.hasOwn(FLAGS, name)) values.append("directives", name);
    else if (!values.has(name) || loosenessOf(directive) < loosenessOf(`${name}:${values.get(name)}`))
      values.set(name, directive.slice(name.length + 1));
  }
  if (rule.rateLimit) {
    const { perMinute, until } = rule.rateLimit;
    values.set("perMinute", String(perMinute));
    if (until) values.set("until", until);
    else values.set("hasNoEnd", "true");
  }
  return values;
}

/** The form's fields for a preset. They are empty for a name that is none. */
export function valuesFromPreset(name: string): URLSearchParams {
  const preset = presetNamed(name);
  const values = valuesFromRule(preset?.rule ?? {});
  if (preset) values.set("preset", name);
  for (const purpose of preset?.refuses ?? []) values.append("refuse", purpose);
  return values;
}

/** The policy with the form's rule at `position`. An issue's `path` is its field's name, where it has a field. */
export function draftWithRule(
  policy: Policy,
  position: number,
  values: URLSearchParams,
  context: RuleContext,
): Validated {
  const issues: PolicyIssue[] = [];
  const report: Report = (path, message) => issues.push({ path, message });
  const rule = ruleIn(values, policy, context, report);
  const rules: unknown[] = policy.rules ?? [];
  const draft = validatePolicy({ ...policy, rules: rules.toSpliced(position, 1, rule) });
  for (const issue of draft.issues ?? []) {
    if (issue.path !== `rules[${position}]`) issues.push({ ...issue, path: fieldAt(issue.path, position) });
    else if (!hasAny(values, SETTING_FIELDS)) report("directives", "Choose what crawlers should be told.");
    else if (issues.length === 0) report("directives", issue.message);
  }
  if (issues.length || !draft.policy) return { issues: issues.slice(0, MAX_ISSUES) };
  return withRefusals(draft.policy, draft.policy.rules?.[position] ?? {}, values);
}

export function fieldOfRuleIssue({ path }: PolicyIssue): string | undefined {
  return FIELDS.includes(path) ? path : undefined;
}

export function isBlank(values: URLSearchParams): boolean {
  return !hasAny(values, FIELDS);
}

/** The end that a limit on a search engine gets when none is typed. It is on the hour, so that a form can show it. */
export function defaultEnd(now: number): string {
  return new Date(now - (now % HOUR) + SAFE_LIMIT_MS).toISOString().replace(".000", "");
}

function hasAny(values: URLSearchParams, fields: readonly string[]): boolean {
  return fields.some((field) => values.get(field)?.trim());
}

function fieldAt(path: string, position: number): string {
  if (path === "rules") return "path";
  const [, index, key = "", rest] = /^rules\[(\d+)\]\.(\w+)(.*)/.exec(path) ?? [];
  if (index !== String(position)) return path;
  if (key === "types" && rest) return "mediaTypes";
  return rest === ".until" ? "until" : (FIELDS_OF[key]?.[0] ?? path);
}

/** The rule as typed. A key whose fields were not touched keeps its stored value, to the letter. */
function ruleIn(values: URLSearchParams, policy: Policy, context: RuleContext, report: Report): object {
  const catalogue = extendCatalogue(policy.customCrawlers);
  const choice = crawlerChoice(values, catalogue);
  const paths = new PathsReading(values, context);
  const sections = paths.listOf("path");
  for (const { field, message } of paths.faults) report(field, message);
  for (const { field, name, text, answers } of paths.questions)
    if (!Object.hasOwn(answers, values.get(name) ?? "")) report(field, `${text} Choose what to do.`);
  const readers: Record<string, () => string | object> = {
    ...Object.fromEntries(SINGLE_FIELDS.map((key) => [key, () => values.get(key)?.trim() ?? ""])),
    host: () => values.get("host")?.trim() || (paths.host ?? ""),
    path: () => (sections.length === 1 ? (sections[0] ?? "") : sections),
    urls: () => paths.listOf("urls"),
    crawlers: () => crawlersIn(choice, report),
    types: () => [...values.getAll("types"), ...linesIn(values.get("mediaTypes"))],
    header: () => headerIn(values, report),
    directives: () => directivesIn(values, context, report),
    rateLimit: () => rateLimitIn(values, namesSearchEngine(choice.names, catalogue), context, report),
  };
  const { needs } = presetNamed(values.get("preset")) ?? {};
  if (needs && !hasAny(values, ["path", "urls", "host", "header"])) report(needs.field, needs.message);

  const before = valuesFromRule(context.opened ?? {});
  const textOf = (form: URLSearchParams, key: string): string =>
    JSON.stringify(FIELDS_OF[key]?.map((field) => form.getAll(field).flatMap(linesIn).sort()));
  const entries = Object.entries(readers).flatMap(([key, read]) => {
    const stored = context.opened?.[key as keyof Rule];
    if (stored !== undefined && textOf(values, key) === textOf(before, key)) return [[key, stored]];
    const value = read();
    return Object.keys(value).length > 0 ? [[key, value]] : [];
  });
  return Object.fromEntries(entries);
}

/** A search that led to no tick is refused, since the rule would then be for others than were meant, or for all. */
function crawlersIn({ names, searches }: CrawlerChoice, report: Report): readonly string[] {
  for (const { text, found } of searches) {
    if (found.some(({ id }) => names.includes(id))) continue;
    const advice = found.length ? "Tick one of those found" : "Add it as your own crawler in Settings";
    report("crawlerSearch", `No crawler is named ${quote(text)}. ${advice}, or empty the search box.`);
  }
  return names;
}

function headerIn(values: URLSearchParams, report: Report): object {
  const header = new Map<string, string>();
  for (const line of linesIn(values.get("header"))) {
    const [, name = "", value] = /^([^:]+):(.+)$/s.exec(line) ?? [];
    if (!value) report("header", `${quote(line)} needs a name, a colon and a value, as in X-Paywall: 1.`);
    else if (header.has(name)) report("header", `${quote(name)} is given twice. Make a rule for each value.`);
    else header.set(name, value);
  }
  return Object.fromEntries(header);
}

function directivesIn(values: URLSearchParams, { now, opened }: RuleContext, report: Report): string[] {
  const directives = values.getAll("directives");
  if (directives.includes("all") && directives.some(isNoindex))
    report(
      "directives",
      'Choose one: "Keep out of search results" hides the pages, and "Lift" lets them back in.',
    );
  for (const { name } of VALUED_DIRECTIVES) {
    const typed = values.get(name)?.trim();
    if (!typed) continue;
    const value = readDirectiveValue(name, typed.replace(new RegExp(`^${name}\\s*:`, "i"), ""));
    if (typeof value !== "string") {
      report(name, value.message);
      continue;
    }
    const directive = `${name}:${value}`;
    if (name === "unavailable_after" && Date.parse(value) <= now && !opened?.directives?.includes(directive))
      report(name, `${quote(typed)} has passed. To drop the pages now, tick "Keep out of search results".`);
    directives.push(directive);
  }
  return directives;
}

function rateLimitIn(
  values: URLSearchParams,
  slowsSearch: boolean,
  { now, opened }: RuleContext,
  report: Report,
): object {
  const [perMinute, typedEnd] = ["perMinute", "until"].map((field) => values.get(field)?.trim());
  const hasNoEnd = values.has("hasNoEnd");
  if (!perMinute) {
    // Emptying the number is how a stored limit is removed.
    if (typedEnd && !opened?.rateLimit)
      report("perMinute", "Say how many requests a minute, or empty the end.");
    return {};
  }
  if (typedEnd && hasNoEnd) report("until", 'Empty this, or untick "The limit has no end".');
  if (typedEnd && typedEnd !== opened?.rateLimit?.until && Date.parse(readDate(typedEnd) ?? "") <= now)
    report("until", `${quote(typedEnd)} has passed, so the limit would never apply.`);
  const until = typedEnd || (slowsSearch && !hasNoEnd ? defaultEnd(now) : undefined);
  return { perMinute: perMinute.replace(/(?<=\d)[, ](?=\d{3}$)/, ""), ...(until && { until }) };
}

/** What the rule form's crawler fields say. */
type CrawlerChoice = Readonly<{
  /** The ids and purposes that are ticked, or typed whole in the search box. */
  names: readonly string[];
  /** The other words in the search box, each with the crawlers that it finds. */
  searches: readonly { readonly text: string; readonly found: readonly Crawler[] }[];
}>;

export function crawlerChoice(values: URLSearchParams, { crawlers }: Catalogue): CrawlerChoice {
  const typed = (values.get("crawlerSearch") ?? "")
    .split(/[,;\t]/, LIMITS.list)
    .map((text) => text.trim())
    .filter(Boolean);
  const ids = typed.map((text) => text.toLowerCase()).filter((id) => crawlers.has(id));
  return {
    names: [...new Set([...values.getAll("crawlers"), ...ids])],
    searches: typed
      .filter((text) => !crawlers.has(text.toLowerCase()))
      .map((text) => ({ text, found: search(text.toLowerCase(), crawlers) })),
  };
}

/** By part of a crawler's or its operator's name, or else by the nearest spelling. */
function search(text: string, crawlers: Catalogue["crawlers"]): Crawler[] {
  const found = [...crawlers.values()].filter(
    ({ id, operator }) => id.includes(text) || operator.name.toLowerCase().includes(text),
  );
  return found.length ? found : [crawlers.get(nearest(text, crawlers.keys()) ?? "") ?? []].flat();
}

/** Whether any of some ids and purposes is a search engine's. */
export function namesSearchEngine(names: readonly string[], { crawlers }: Catalogue): boolean {
  return names.some((name) => (crawlers.get(name)?.purpose ?? name) === "search");
}

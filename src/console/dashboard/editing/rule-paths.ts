import { pathsThatWouldLift } from "../../../analysis/lint/exceptions.ts";
import { type Location, pathOf, withoutWww } from "../../../core/location.ts";
import { CompiledPolicy, hostCovers } from "../../../core/policy/compile.ts";
import { readablePath } from "../../../core/policy/describe.ts";
import { mediaTypeByName } from "../../../core/policy/file-type.ts";
import {
  adviceFor,
  IS_AN_EXCEPTION,
  looksLikeRegex,
  PLACEHOLDER,
  patternsMeantBy,
  spellingsOf,
} from "../../../core/policy/input/path.ts";
import { fault } from "../../../core/policy/input/reading.ts";
import { readHost } from "../../../core/policy/input/values.ts";
import type { Policy, Rule } from "../../../core/policy/policy.ts";
import { LIMITS, patternsOf, SWITCH_DEFINITIONS, SWITCHES } from "../../../core/policy/policy.ts";
import { canonical, compilePattern } from "../../../core/robots/pattern.ts";
import { PatternIndex } from "../../../core/robots/pattern-index.ts";
import { count, figure, quote, series } from "../../../core/words.ts";
import { linesIn } from "../parts/fields.tsx";
import { doubtfulDelimiter, isRooted, listIn, withoutRemark } from "./pasted-list.ts";

// Reads the rule form's two lists, Exact pages and Sections. Where a line can be read in two ways, the form asks.

/** Exact pages, and Sections. */
export const PATH_FIELDS = ["urls", "path"] as const;
export type PathField = (typeof PATH_FIELDS)[number];

/** Nothing is saved until the owner has chosen. */
export type Question = Readonly<{
  field: PathField;
  /** The field that holds the answer. */
  name: string;
  text: string;
  answers: Readonly<Record<string, string>>;
}>;

/** One entry that the rule will have, and what was typed for it. */
export type PathEntry = Readonly<{ field: PathField; typed: string; path: string }>;

export type PathContext = Readonly<{
  /** The site's origins, whose URLs may be pasted as paths. */
  sites: readonly string[];
  /** The stored rule that the form was opened from. */
  opened?: Rule;
  policy: Policy;
  knownUrls: () => readonly Location[];
}>;

const WHOLE_URL = /^(?:(?:https?:)?\/\/)?([^\s/?#:*\\.]+\.[^\s/?#:]+|localhost)(?::\d+)?([/?#].*)?$/is;
const ROBOTS_LINE = /^(allow|disallow|noindex|user-agent|sitemap|crawl-delay)\s*:\s*(.*)/is;
const COMMENT = /\s#(?:\s.*)?$/s;
/** `/#/pricing` is a script's route, and in `/Invoice #12` and `/C#.pdf` the sign may be part of a name. Those are refused. */
const ANCHOR = /(?<!\s)#(?![/!.])\S*$/;
/** Besides `looksLikeRegex`, signs that are only worth a question: `/a.*`, `[5-9]`, `a|b` and `/shop/?`. */
const WEAK_SIGNS = /\.\*|\[\w-\w\]|\||\/\?$/;
/** A picture's path, without what WordPress and Shopify add to the name of each size. */
const PICTURE =
  /^([^?]*?)(?:-scaled|-rotated|-e\d{10,}|[-_]\d+x\d*|@\dx){0,3}\.(?:jpe?g|png|gif|webp|avif)(?:\.webp)?(?:\?|$)/i;
const KEEP = "Keep as typed: the URLs really have these characters";
const MAX_SHOWN = 3;

/** A rule's entries by their lines in a field. Two that read alike are told apart by their escapes. */
export function pathLines(rule: Rule, field: PathField): Map<string, string> {
  const lines = new Map<string, string>();
  for (const each of [rule[field] ?? []].flat())
    lines.set(lines.has(readablePath(each)) ? each : readablePath(each), each);
  return lines;
}

/** What the two fields say. A line that the opened rule already had is not read again. */
export class PathsReading {
  readonly entries: PathEntry[] = [];
  /** Lines that name no path, such as headings. */
  readonly dropped: string[] = [];
  readonly faults: { field: PathField; message: string }[] = [];
  readonly questions: Question[] = [];
  /** The host that a line named, for a form whose Host is empty. */
  host: string | undefined;
  readonly #values: URLSearchParams;
  readonly #context: PathContext;
  readonly #stored: PathEntry[] = [];
  #knownUrls: readonly Location[] | undefined;

  constructor(values: URLSearchParams, context: PathContext) {
    this.#values = values;
    this.#context = context;
    for (const field of PATH_FIELDS) this.#read(field);
    this.#offerOtherSizes();
    this.#offerWorkingException();
  }

  /** What the rule gets under a key. Validation gives each its spellings. */
  listOf(field: PathField): string[] {
    const own = [...this.#stored, ...this.entries].filter((entry) => entry.field === field);
    return [...new Set(own.map(({ path }) => path))];
  }

  /** For each of these entries, the known URLs that it matches. */
  matchesOf(entries: readonly PathEntry[]): Map<PathEntry, Set<Location>> {
    const matches = new Map(entries.map((entry) => [entry, new Set<Location>()]));
    const index = new PatternIndex(
      entries.flatMap((entry) =>
        patternsOf({ [entry.field]: spellingsOf(entry.path) }).map((text) => ({
          entry,
          pattern: compilePattern(text),
        })),
      ),
    );
    const host = this.host ?? this.#typedHost;
    for (const url of entries.length > 0 ? this.knownUrls : [])
      if (hostCovers(host, url.host))
        for (const { entry } of index.matching(url.target)) matches.get(entry)?.add(url);
    return matches;
  }

  get knownUrls(): readonly Location[] {
    this.#knownUrls ??= this.#context.knownUrls();
    return this.#knownUrls;
  }

  get #typedHost(): string | undefined {
    const host = readHost(this.#values.get("host") ?? "");
    return typeof host === "string" ? host : undefined;
  }

  #read(field: PathField): void {
    const stored = pathLines(this.#context.opened ?? {}, field);
    const lines = linesIn(this.#values.get(field));
    if (lines.length > 2 * LIMITS.patterns) {
      const limit = figure(LIMITS.patterns);
      this.#refuse(field, `There are ${count(lines.length, "line")}, and the limit is ${limit}.`);
      return;
    }
    for (const typed of lines) {
      const path = stored.get(typed);
      if (path !== undefined) this.#stored.push({ field, typed, path });
    }
    const typed = lines.filter((line) => !stored.has(line));
    const list = this.#listIn(field, typed);
    const entries = this.#withoutSigns(
      this.#withoutRemarks(list.flatMap((line) => this.#entryFor(field, line, list))),
    );
    this.entries.push(...entries);
    const isEmpty = entries.length === 0 && typed.length === lines.length && lines.length > 0;
    if (isEmpty && ![...this.faults, ...this.questions].some((each) => each.field === field))
      this.#refuse(field, "There is no path in this. Empty the field if the rule does not need it.");
  }

  #listIn(field: PathField, lines: readonly string[]): string[] {
    const delimiter = doubtfulDelimiter(lines);
    const name = delimiter === "," ? "comma" : "semicolon";
    const hasColumns =
      delimiter !== undefined &&
      this.#ask(field, "columns", `Every line has a ${name} in it, which may start another column.`, {
        drop: `Leave out the other columns, so that the first line is ${quote(listIn(lines, true).entries[0] ?? "")}`,
        keep: `Keep as typed: the ${name}s are part of the paths`,
      }) !== "keep";
    const { entries, otherPaths, dropped } = listIn(lines, hasColumns);
    this.dropped.push(...dropped);
    const takesOthers =
      otherPaths.length > 0 &&
      this.#ask(field, "otherPaths", `Another column has paths too: ${listed(otherPaths)}.`, {
        keep: "Use the paths of every column",
        drop: "Leave out the other columns",
      }) === "keep";
    return takesOthers ? [...entries, ...otherPaths] : [...entries];
  }

  /** A whole URL has to be on the host in the field Host, or else on one of the site's. */
  #entryFor(field: PathField, typed: string, list: readonly string[]): PathEntry[] {
    const refused = (problem: string, suggestion?: string): PathEntry[] => {
      this.#refuse(field, fault(typed, problem, suggestion).message);
      return [];
    };
    if (typed.length > 2 * LIMITS.patternLength) return refused("is too long for a path");
    const [, robotsField, robotsPath] = ROBOTS_LINE.exec(typed) ?? [];
    if (/^allow$/i.test(robotsField ?? "")) return refused(IS_AN_EXCEPTION);
    if (/^(?:disallow|noindex)$/i.test(robotsField ?? "") && robotsPath)
      return refused("has more than a path in it", robotsPath);
    if (robotsField) return refused("is a line of robots.txt that names no path for a rule. Remove it");

    let link = typed.replace(COMMENT, "");
    const [, hostPart = "", rest = ""] = WHOLE_URL.exec(link) ?? [];
    const [host, ruleHost] = [readHost(hostPart), this.#typedHost];
    const own = this.#context.sites.map((origin) => withoutWww(new URL(origin).hostname));
    const isHost = (name: string): boolean =>
      /^https?:/i.test(link) || name === ruleHost || own.some((each) => `.${name}`.endsWith(`.${each}`));
    if (typeof host === "string" && isHost(host)) {
      const isOwn = own.includes(withoutWww(host));
      link = rest.replace(/^\/?/, "/");
      if (ruleHost && !hostCovers(ruleHost, host))
        return refused(`is on ${host}, but the rule is only for ${ruleHost}. Change or empty Host`, link);
      if (link === "/" && (isOwn || ruleHost || list.length === 1))
        return this.#hostEntry(field, typed, host, isOwn, list.length);
      if (!ruleHost && !isOwn)
        return refused(`is on another site. If ${host} is yours too, put that in Host`, link);
    } else if (!/[/*?\\]/.test(link) && !mediaTypeByName(link) && list.some(isRooted)) {
      // A bare word among paths is a title or a total.
      return refused('is not a path or a URL. Remove it, or start it with "/"');
    }
    const path = link.replace(/(?<=\w)#(?= )/g, "%23").replace(ANCHOR, "");
    if (field === "path" && ANCHOR.test(link))
      return refused("is a place on one page. Put it under Exact pages");
    return [{ field, typed, path: field === "urls" ? path.replace(/(?<!\*.*)\$$/, "") : path }];
  }

  /** A host's name or address may stand for its home page, or for all of it. */
  #hostEntry(field: PathField, typed: string, host: string, isOwn: boolean, lines: number): PathEntry[] {
    const answer = this.#ask(field, "host", `${quote(typed)} may mean one page, or all of ${host}.`, {
      page: "Only its home page",
      host: `Every page and file on ${host}`,
    });
    if (answer === "host" && lines > 1)
      this.#refuse(field, `Give ${host} a rule of its own, with its name in Host.`);
    if (!this.#typedHost && (answer === "host" || !isOwn)) this.host = host;
    return answer ? [{ field: answer === "host" ? "path" : "urls", typed, path: "/" }] : [];
  }

  #withoutRemarks(entries: readonly PathEntry[]): readonly PathEntry[] {
    const remarked = new Set(
      entries.filter(({ path }) => !/#|%23/.test(path) && !hasSigns(path) && withoutRemark(path) !== path),
    );
    const [first] = remarked;
    // Commas that are said to be part of the paths start no remark.
    if (!first || this.#values.get(`columns-${first.field}`) === "keep") return entries;
    const paths = [...remarked].map(({ path }) => path);
    const text = `In ${listed(paths)}, other words seem to follow the path. A URL would need them too in order to match.`;
    const answers = { drop: `Leave out the words, and save ${listed(paths.map(withoutRemark))}`, keep: KEEP };
    if (this.#ask(first.field, "remarks", text, answers) !== "drop") return entries;
    return entries.map((entry) =>
      remarked.has(entry) ? { ...entry, path: withoutRemark(entry.path) } : entry,
    );
  }

  /** A line with the signs of a regular expression or a placeholder is taken as typed only if it matches a known URL. */
  #withoutSigns(entries: readonly PathEntry[]): readonly PathEntry[] {
    const suspects = entries.filter(
      ({ field, path }) => hasSigns(path) || (field === "urls" && path.includes("*")),
    );
    const dead = [...this.matchesOf(suspects)].flatMap(([entry, urls]) => (urls.size === 0 ? [entry] : []));
    const [first] = dead;
    if (!first) return entries;
    const meant = new Map(dead.map((entry) => [entry, patternsMeantBy(entry.path)]));
    const patterns = [...meant.values()].flatMap((each) => each ?? []);
    const isSayable = [...meant.values()].every(Boolean);
    const advice = isSayable ? "" : ` ${adviceFor(undefined)}, so rewrite it under Sections.`;
    const text = `${listed(dead.map(({ path }) => path))} would match only URLs with those very characters, and no known URL has them.${advice}`;
    const answers = {
      ...(isSayable && { translate: `Save ${listed(patterns)} under Sections` }),
      keep: KEEP,
    };
    const answer = this.#ask(first.field, "signs", text, answers);
    if (answer === "keep") return entries;
    return entries.flatMap((entry): PathEntry[] => {
      if (!meant.has(entry)) return [entry];
      return answer ? (meant.get(entry) ?? []).map((path) => ({ ...entry, field: "path", path })) : [];
    });
  }

  #offerOtherSizes(): void {
    const stemOf = (path: string): string | undefined => PICTURE.exec(path)?.[1];
    const pictures = this.entries.filter(
      ({ path }) => stemOf(path.replace(/\$$/, "")) && !path.includes("*"),
    );
    const [first] = pictures;
    if (!first) return;
    const stems = new Set(
      pictures.flatMap(({ path }) =>
        spellingsOf(path.replace(/\$$/, "")).map((each) => stemOf(canonical(each))),
      ),
    );
    const covered = new Set(
      [...this.matchesOf([...this.#stored, ...this.entries]).values()].flatMap((urls) => [...urls]),
    );
    const others = this.knownUrls.filter((url) => !covered.has(url) && stems.has(stemOf(url.target) ?? ""));
    const paths = [...new Set(others.filter(({ host }) => hostCovers(this.#typedHost, host)).map(pathOf))];
    if (paths.length === 0) return;
    const text = `${listed(paths.map(readablePath))} may be the same ${pictures.length > 1 ? "pictures" : "picture"} in other sizes.`;
    const answers = { add: "Add them to Exact pages", leave: "Leave them out" };
    if (this.#ask(first.field, "sizes", text, answers) === "add")
      this.entries.push(...paths.map((path) => ({ field: "urls" as const, typed: "", path })));
  }

  #offerWorkingException(): void {
    const [values, { policy }] = [this.#values, this.#context];
    const path = this.entries.flatMap((entry) => (entry.field === "path" ? spellingsOf(entry.path) : []));
    const lifted = SWITCHES.filter((name) => values.get(name) === String(SWITCH_DEFINITIONS[name].exception));
    const liftsDirectives = values.getAll("directives").includes("all");
    if (path.length === 0 || (lifted.length === 0 && !liftsDirectives)) return;
    const exception: Rule = {
      ...Object.fromEntries(lifted.map((name) => [name, SWITCH_DEFINITIONS[name].exception])),
      ...(values.has("crawlers") && { crawlers: values.getAll("crawlers") }),
      ...{ path, host: this.#typedHost, directives: liftsDirectives ? ["all"] : undefined },
    };
    const draft = new CompiledPolicy({ ...policy, rules: [exception, ...(policy.rules ?? [])] });
    const given = new Set(this.listOf("path"));
    const working = draft.rules
      .slice(0, 1)
      .flatMap((rule) => pathsThatWouldLift(rule, draft))
      .filter((each) => !given.has(each));
    if (working.length === 0) return;
    const text = "As typed, this cannot lift a rule that covers it, since that rule's path is longer.";
    const answers = { add: `Add ${listed(working)}, which will`, keep: "Keep as typed" };
    if (this.#ask("path", "lift", text, answers) === "add")
      this.entries.push(...working.map((each) => ({ field: "path" as const, typed: "", path: each })));
  }

  /** Gives the answer, once the form has one. */
  #ask(field: PathField, topic: string, text: string, answers: Question["answers"]): string | undefined {
    const name = `${topic}-${field}`;
    const answer = this.#values.get(name) ?? "";
    if (!this.questions.some((asked) => asked.name === name))
      this.questions.push({ field, name, text, answers });
    return Object.hasOwn(answers, answer) ? answer : undefined;
  }

  #refuse(field: PathField, message: string): void {
    this.faults.push({ field, message });
  }
}

function hasSigns(path: string): boolean {
  return looksLikeRegex(path) || WEAK_SIGNS.test(path) || PLACEHOLDER.test(path);
}

function listed(paths: readonly string[]): string {
  return series(paths.map(quote), MAX_SHOWN);
}

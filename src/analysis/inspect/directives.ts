import type { Catalogue } from "../../core/crawlers/catalogue.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import { COLON_FREE_DIRECTIVES } from "../../core/crawlers/signals.ts";
import type { Outcome } from "../../core/engine.ts";
import type { CompiledRule } from "../../core/policy/compile.ts";
import { nameOf, readDirective, splitDirectives } from "../../core/policy/directives.ts";
import { marksFor } from "../../core/policy/marks.ts";
import { readTagHeader } from "../../core/policy/tag-header.ts";
import { clip } from "../../core/words.ts";
import { byRule, type Cause } from "./causes.ts";
import type { Page } from "./page.ts";
import { namedTags } from "./page.ts";

/** A directive that a response carries, from whatever source. */
export type PageDirective = Readonly<{
  /** The crawler that it names. Absent when it is for all. */
  crawler?: string;
  directive: string;
  cause: Cause;
}>;

/** One item of a comma list, as written. `directive` is absent if it is none. */
export type ListItem = Readonly<{
  crawler?: string;
  /** It follows a crawler's name. Repeated header lines arrive joined, so it may have been a line of its own, for all. */
  mayBeForAll?: boolean;
  text: string;
  directive: string | undefined;
}>;

const MAX_CONTENT_LENGTH = 1000;
/** Each is weighed for every crawler. */
const MAX_DIRECTIVES = 500;
/** How many rules are named for one directive. */
const MAX_RULES = 5;

export function siteDirectives(page: Page): PageDirective[] {
  const inHeader = headerItems(page).flatMap(({ crawler, directive }): PageDirective[] => {
    if (!directive) return [];
    const text = `The site sends ${headerLine(crawler, directive)}.`;
    return [{ crawler, directive, cause: { source: "header", text } }];
  });
  const inTags = namedTags(page).flatMap(({ name, content }) => {
    const text = `The page has <meta name="${clip(name, 40)}" content="${clip(content, 120)}">.`;
    const crawler = name === "robots" ? undefined : name;
    return contentItems(content).flatMap(({ directive }): PageDirective[] =>
      directive ? [{ crawler, directive, cause: { source: "meta", text } }] : [],
    );
  });
  return [...inHeader, ...inTags].slice(0, MAX_DIRECTIVES);
}

/**
 * What the policy sends, once for each rule that asks for it. The marks name one rule for a directive,
 * so the others are found by asking again without the rules named so far.
 */
export function policyDirectives(outcome: Outcome, page: Page): PageDirective[] {
  const found: PageDirective[] = [];
  const named = new Set<CompiledRule>();
  const sent = outcome.marksOn(page, page.takesMarkup);
  const isSent = (crawler: string | undefined, directive: string): boolean =>
    sent.lines.some(
      (line) =>
        (line.crawler ?? crawler) === crawler && line.directives.some((each) => each.directive === directive),
    );
  for (let marks = sent, round = 0; marks.lines.length > 0 && round < MAX_RULES; round++) {
    for (const { crawler, directives } of marks.lines) {
      for (const { directive, clause } of directives) {
        named.add(clause.rule);
        const cause = byRule(clause.rule, `adds ${headerLine(crawler, directive)}.`);
        if (isSent(crawler, directive)) found.push({ crawler, directive, cause });
      }
    }
    // An exception stays, or the rule that it lifts would be named.
    const spellings = outcome.spellings.map(({ target, clauses }) => ({
      target,
      clauses: clauses.filter(({ rule }) => !named.has(rule) || rule.source.directives?.includes("all")),
    }));
    const { ifMarkupFits, otherwise } = marksFor(outcome.policy, spellings, page);
    marks = (sent.hasMarkup && ifMarkupFits) || otherwise;
  }
  return found;
}

function headerLine(crawler: string | undefined, directive: string): string {
  return `X-Robots-Tag: ${crawler ? `${clip(crawler, 40)}: ` : ""}${directive}`;
}

export function headerItems({ headers }: Page): ListItem[] {
  return readTagHeader(headers.get("x-robots-tag") ?? "").map(({ name, crawler, text }) => {
    const directive = directiveIn(text);
    // Whoever sends `noai` gives it a line of its own, since its readers understand no other.
    const isForAll = !name && COLON_FREE_DIRECTIVES.includes(directive ?? "");
    if (isForAll || !crawler) return { text, directive };
    return { crawler, mayBeForAll: !name, text, directive };
  });
}

export function contentItems(content: string): ListItem[] {
  return splitDirectives(clip(content, MAX_CONTENT_LENGTH)).map((text) => ({
    text,
    directive: directiveIn(text),
  }));
}

function directiveIn(item: string): string | undefined {
  if (COLON_FREE_DIRECTIVES.includes(item.toLowerCase())) return item.toLowerCase();
  // A policy must say its time zone. A site need not.
  const time = Date.parse(/^unavailable_after\s*:(.*)/i.exec(item)?.[1]?.trim() ?? "");
  const reading = Number.isNaN(time)
    ? readDirective(item)
    : `unavailable_after:${new Date(time).toISOString()}`;
  return typeof reading === "string" ? reading : undefined;
}

/** Whether a crawler takes a name in a header or a meta tag to mean itself. */
export function answersTo(
  crawler: Crawler,
  name: string,
  source: Cause["source"],
  { crawlers }: Catalogue,
): boolean {
  const { id, variantOf, fallback, operator } = crawler;
  if (source === "meta" && operator.metaNames?.includes(name) === false) return false;
  // `yandex` stands for all of Yandex's crawlers. Applebot follows Googlebot in robots.txt alone.
  const isFamily = name === fallback && (crawlers.get(name)?.operator ?? operator) === operator;
  return name === id || name === variantOf || isFamily;
}

/** The directives that are addressed to a crawler. */
export function directivesFor(
  crawler: Crawler,
  directives: readonly PageDirective[],
  catalogue: Catalogue,
): PageDirective[] {
  return directives.filter(
    ({ crawler: name, cause }) => name === undefined || answersTo(crawler, name, cause.source, catalogue),
  );
}

export function obeys({ directives }: Crawler, directive: string): boolean {
  return directives?.includes(nameOf(directive)) ?? true;
}

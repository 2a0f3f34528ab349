import type { Catalogue } from "../../core/crawlers/catalogue.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import { COLON_FREE_DIRECTIVES } from "../../core/crawlers/signals.ts";
import type { Outcome } from "../../core/engine.ts";
import type { CompiledRule } from "../../core/policy/compile.ts";
import { isDefault, nameOf, readDirective, splitDirectives } from "../../core/policy/directives.ts";
import { type Marks, marksFor } from "../../core/policy/marks.ts";
import { readTagHeader } from "../../core/policy/tag-header.ts";
import { clip, quote, series } from "../../core/words.ts";
import type { Cause, InspectedUrl } from "./inspected-url.ts";
import { byRule } from "./inspected-url.ts";
import { type MetaTag, namedTags, type Page } from "./page.ts";
import type { Warning } from "./warnings.ts";

/** A directive that a response carries, from whatever source. */
export type PageDirective = Readonly<{
  /** The crawler that it names. Absent when it is for all. */
  crawler?: string;
  directive: string;
  cause: Cause;
}>;

/** One item of a comma list, as written. `directive` is absent if it is none. */
type ListItem = Readonly<{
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
export function* policyDirectives(outcome: Outcome, page: Page, sent: Marks): Generator<PageDirective> {
  const named = new Set<CompiledRule>();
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
        if (isSent(crawler, directive)) yield { crawler, directive, cause };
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

function contentItems(content: string): ListItem[] {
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
function answersTo(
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

const CURLY = /[“”‘’]/g;
/** `none` and `all` are left out, since meta tags of other kinds use them too. */
const RESTRICTIONS = /^no(?:index|follow|snippet|archive|imageindex|ai|imageai)$/;
/** `X-Robots`, `X-Robot-Tag`, `Robots` and the like. */
const NEAR_THE_HEADER = /^(?:x[-_]?)?robots?(?:[-_]?tags?)?$/;

/** Directives that were written, and that crawlers will not act on. */
export function* directiveWarnings({ page, policy }: InspectedUrl): Generator<Warning> {
  for (const tag of page.metaTags) yield* metaTagSlips(tag, policy.catalogue);
  yield* headerSlips(page, policy.catalogue);
  if (page.hasNoSnippetParts)
    yield {
      code: "partial-nosnippet",
      message:
        "Parts of the page have data-nosnippet. Google leaves those parts out of snippets and AI answers.",
    };
}

function* metaTagSlips({ attribute, name, content }: MetaTag, catalogue: Catalogue): Generator<Warning> {
  const plain = name.replace(CURLY, "");

  const isRead = attribute === "name" && (plain === "robots" || hasReader(plain, "meta", catalogue));
  if (isRead) {
    if (content === undefined)
      yield ignored(`The ${plain} meta tag has no content attribute, so it says nothing.`);
    else if ((name + content).match(CURLY))
      yield {
        code: "curly-quotes",
        message: `The ${plain} meta tag has curly quotation marks, so crawlers do not read it as meant. Retype them as straight ones.`,
      };
    else yield* unreadable(`The ${plain} meta tag`, contentItems(content));
  } else if (isMeantForCrawlers(plain, content ?? "", catalogue)) {
    const { name: operator, metaNames } = catalogue.crawlers.get(plain)?.operator ?? {};
    const reason =
      attribute === "name" && metaNames
        ? `${operator} reads only the names ${series(["robots", ...metaNames])}`
        : 'crawlers read only name="robots" or their own name, and no known crawler has this one';
    yield ignored(
      `<meta ${attribute}="${clip(name, 40)}" content="${clip(content ?? "", 80)}"> is left out here: ${reason}.`,
    );
  }
}

function isMeantForCrawlers(name: string, content: string, { crawlers }: Catalogue): boolean {
  if (NEAR_THE_HEADER.test(name) || crawlers.has(name))
    return /\b(?:no[a-z]+|max-|unavailable_after)/i.test(content);
  const words = content.toLowerCase().match(/[^\s,;]+/g) ?? [];
  return (
    words.some((word) => RESTRICTIONS.test(word)) &&
    words.every((word) => isDefault(word) || /^(?:no|max-)/.test(word))
  );
}

function* headerSlips(page: Page, catalogue: Catalogue): Generator<Warning> {
  const items = headerItems(page);
  yield* unreadable("The site's X-Robots-Tag", items);
  for (const name of new Set(items.flatMap(({ crawler }) => crawler ?? []))) {
    if (!hasReader(name, "header", catalogue))
      yield ignored(
        `The site's X-Robots-Tag names ${quote(name)}, which is no known crawler, so what follows that name is left out here.`,
      );
  }
  for (const [name] of page.headers) {
    if (name !== "x-robots-tag" && NEAR_THE_HEADER.test(name))
      yield ignored(`The site sends a header named ${name}. Crawlers read only X-Robots-Tag.`);
  }
  if (items.some(({ mayBeForAll }) => mayBeForAll))
    yield {
      code: "header-ambiguous",
      message:
        "The site's X-Robots-Tag has several directives after a crawler's name. Repeated lines reach crawlgate joined, so they are all taken to be for that crawler. If they were sent as separate lines, the later ones are for all.",
    };
}

function* unreadable(subject: string, items: readonly ListItem[]): Generator<Warning> {
  const slips = items.filter(({ text, directive }) => !directive && !isDefault(text));
  if (slips.length === 0) return;
  yield {
    code: "directive-unreadable",
    message: `${subject} has ${series(slips.map(({ text }) => quote(text)))}, which is no documented directive and is left out here. Crawlers may still act on it. Directives need commas between them.`,
  };
}

function ignored(message: string): Warning {
  return { code: "directive-ignored", message };
}

function hasReader(name: string, source: "meta" | "header", catalogue: Catalogue): boolean {
  return [...catalogue.crawlers.values()].some((crawler) => answersTo(crawler, name, source, catalogue));
}

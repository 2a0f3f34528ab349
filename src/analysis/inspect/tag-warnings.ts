import type { Catalogue } from "../../core/crawlers/catalogue.ts";
import { type PreferenceField, TDMREP } from "../../core/crawlers/signals.ts";
import { isDefault } from "../../core/policy/directives.ts";
import { readStatement } from "../../core/robots/preferences.ts";
import { clip, quote, series } from "../../core/words.ts";
import { answersTo, contentItems, headerItems, type ListItem } from "./directives.ts";
import type { InspectedUrl } from "./inspected-url.ts";
import type { MetaTag } from "./page.ts";
import { allowedBy, FIELDS, isTdmValue, tdmStatements, usesByKey } from "./signals.ts";
import type { Warning } from "./warnings.ts";

const CURLY = /[“”‘’]/g;
/** `none` and `all` are left out, since meta tags of other kinds use them too. */
const RESTRICTIONS = /^no(?:index|follow|snippet|archive|imageindex|ai|imageai)$/;
/** `X-Robots`, `X-Robot-Tag`, `Robots` and the like. */
const NEAR_THE_HEADER = /^(?:x[-_]?)?robots?(?:[-_]?tags?)?$/;

/** Directives that were written, and that crawlers will not act on. */
export function* directiveWarnings(inspected: InspectedUrl): Generator<Warning> {
  const { page, policy } = inspected;
  for (const tag of page.metaTags) yield* metaTagSlips(tag, policy.catalogue);
  yield* headerSlips(inspected);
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

function* headerSlips({ page, policy }: InspectedUrl): Generator<Warning> {
  const items = headerItems(page);
  yield* unreadable("The site's X-Robots-Tag", items);
  for (const name of new Set(items.flatMap(({ crawler }) => crawler ?? []))) {
    if (!hasReader(name, "header", policy.catalogue))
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

/** The site's own signals about AI use that say nothing as they are written. */
export function* signalWarnings({ page, robots, tdmFile, outcome }: InspectedUrl): Generator<Warning> {
  const { target } = outcome.location;
  const warning = (message: string): Warning => ({ code: "signal-unreadable", message });
  for (const { field } of FIELDS) {
    const { name, keys, yes, no, isCaseSensitive } = field;
    const header = page.headers.get(name);
    const written = [
      ...(header ? [{ place: `The site's ${name} header`, value: header }] : []),
      ...robots.own.groups
        .flatMap(({ extras }) => extras.filter(({ key }) => key === name.toLowerCase()))
        .map(({ line, value }) => ({ place: `${name} on line ${line} of robots.txt`, value })),
    ];
    for (const { place, value } of written.filter(({ value }) => hasSlip(value, field)))
      yield warning(
        `${place} says ${quote(value)}, which is not read as it was meant. It takes a comma list with ${yes} or ${no}${isCaseSensitive ? ", all in lower case" : ""}, as in ${keys.aiTraining}=${no}.`,
      );
  }
  if (tdmFile.hasSlips)
    yield warning(
      `${TDMREP.file} has entries that cannot be read. It must be a JSON list in which each has a location, and a ${TDMREP.key} of 1 or 0.`,
    );
  for (const { cause } of tdmStatements(page, tdmFile, target).filter((each) => !isTdmValue(each)))
    yield warning(`TDMRep takes only 1 or 0, so this reserves nothing: ${cause.text}`);
}

/** It cannot be read at all, or it mentions a use and comes to neither yes nor no about it. */
function hasSlip(value: string, field: PreferenceField): boolean {
  const statement = readStatement(field, value);
  const allowed = allowedBy(statement, field);
  const words: string[] = value.toLowerCase().match(/[^\s=,;:]+/g) ?? [];
  return (
    !statement ||
    usesByKey(field).some(([key, uses]) => words.includes(key) && !uses.some((use) => allowed.has(use)))
  );
}

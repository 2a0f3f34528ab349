import type { Catalogue } from "../../../core/crawlers/catalogue.ts";
import { isDefault } from "../../../core/policy/directives.ts";
import { clip, quote, series } from "../../../core/words.ts";
import { answersTo, contentItems, headerItems, type ListItem } from "../directives.ts";
import type { MetaTag } from "../markup.ts";
import type { Situation } from "../situation.ts";
import type { Warning } from "./warning.ts";

const CURLY = /[“”‘’]/g;
/** `none` and `all` are left out, since meta tags of other kinds use them too. */
const RESTRICTIONS = /^no(?:index|follow|snippet|archive|imageindex|ai|imageai)$/;
/** `X-Robots`, `X-Robot-Tag`, `Robots` and the like. */
const NEAR_THE_HEADER = /^(?:x[-_]?)?robots?(?:[-_]?tags?)?$/;

/** Directives that were written, and that crawlers will not act on. */
export function* directiveWarnings(situation: Situation): Generator<Warning> {
  const { page, policy } = situation;
  for (const tag of page.metaTags) yield* metaTagSlips(tag, policy.catalogue);
  yield* headerSlips(situation);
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

function* headerSlips({ page, policy }: Situation): Generator<Warning> {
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

import { Parser } from "htmlparser2";

export interface MetaTag {
  /** The attribute that names it. Crawlers take directives from `name` alone. */
  readonly attribute: (typeof NAMING_ATTRIBUTES)[number];
  /** In lower case. */
  readonly name: string;
  readonly content: string | undefined;
}

/** What a page's HTML says to crawlers. URLs are as written. */
export interface Markup {
  readonly metaTags: readonly MetaTag[];
  /** Stylesheets and scripts. */
  readonly resources: readonly string[];
  readonly canonicals: readonly string[];
  /** What its `<base>` says that URLs are relative to, if anything. */
  readonly base: string;
  /** The text of each JSON-LD script. */
  readonly jsonLd: readonly string[];
  /** Every class and id in use, as `.class` and `#id`. */
  readonly selectors: ReadonlySet<string>;
  readonly hasNoSnippetParts: boolean;
}

const NAMING_ATTRIBUTES = ["name", "http-equiv", "property"] as const;
const TRACKED = new Set(["script", "template", "svg"]);
/** No real page nests those elements this deep, and reading on would take quadratic time. */
const DEEPEST = 500;

/** Keeps only the elements open whose end matters here. A stack of all would take quadratic time on unclosed tags. */
class FlatParser extends Parser {
  protected override isVoidElement(name: string): boolean {
    return !TRACKED.has(name);
  }
}

export function readMarkup(html: string): Markup {
  const metaTags = new Map<string, MetaTag>();
  const [resources, canonicals, jsonLd]: [string[], string[], string[]] = [[], [], []];
  const selectors = new Set<string>();
  let depth = 0;
  let [base, hasNoSnippetParts, isInJsonLd, openTemplates] = ["", false, false, 0];

  const onopentag = (tag: string, attributes: Record<string, string | undefined>): void => {
    if (TRACKED.has(tag) && ++depth > DEEPEST) parser.pause();
    // What a template holds is not part of the page.
    if (tag === "template") openTemplates++;
    if (openTemplates > 0) return;
    const { href, src, id, content } = attributes;
    for (const name of wordsIn(attributes.class)) selectors.add(`.${name}`);
    if (id) selectors.add(`#${id}`);
    hasNoSnippetParts ||= "data-nosnippet" in attributes;

    if (tag === "meta") {
      const attribute = NAMING_ATTRIBUTES.find((each) => attributes[each]);
      const name = attribute && attributes[attribute]?.trim().toLowerCase();
      if (attribute && name) metaTags.set(`${attribute} ${name} ${content}`, { attribute, name, content });
    } else if (tag === "link" && href !== undefined) {
      const relations = wordsIn(attributes.rel?.toLowerCase());
      if (relations.includes("stylesheet")) resources.push(href);
      if (relations.includes("canonical")) canonicals.push(href);
    } else if (tag === "script") {
      if (src) resources.push(src);
      isInJsonLd = /^\s*application\/ld\+json/i.test(attributes.type ?? "");
      if (isInJsonLd) jsonLd.push("");
    } else if (tag === "base") base ||= href ?? "";
  };
  const parser = new FlatParser({
    onopentag,
    ontext: (text) => {
      if (isInJsonLd) jsonLd[jsonLd.length - 1] += text;
    },
    onclosetag: (tag) => {
      if (TRACKED.has(tag)) depth--;
      if (tag === "template") openTemplates--;
      if (tag === "script") isInJsonLd = false;
    },
  });
  parser.end(html);
  return {
    metaTags: [...metaTags.values()],
    resources,
    canonicals,
    base,
    jsonLd,
    selectors,
    hasNoSnippetParts,
  };
}

function wordsIn(list: string | undefined): string[] {
  return list?.match(/\S+/g) ?? [];
}

/** The meta tags that crawlers look at: those with a `name` and a `content`. */
export function namedTags({ metaTags }: Markup): { name: string; content: string }[] {
  return metaTags.flatMap(({ attribute, name, content }) =>
    attribute === "name" && content !== undefined ? [{ name, content }] : [],
  );
}

/** URLs as a browser resolves them on a page with this `<base>`, less those that it cannot. */
export function resolveAll(written: readonly string[], url: URL, base = ""): URL[] {
  const from = URL.canParse(base, url.href) ? new URL(base, url) : url;
  return written.filter((each) => URL.canParse(each, from.href)).map((each) => new URL(each, from));
}

import type { Catalogue } from "../crawlers/catalogue.ts";
import type { Crawler, Purpose } from "../crawlers/crawler.ts";
import { exampleOf, matches, type Pattern } from "../robots/pattern.ts";
import { clip, count, series } from "../words.ts";
import { wordsFor } from "./directives.ts";
import { exampleFileOf, isExtension, type Kind } from "./file-type.ts";
import { entriesOfRule, isForAllPaths, type Rule, SWITCH_DEFINITIONS, SWITCHES } from "./policy.ts";
import { endOf } from "./precedence.ts";

export const PURPOSE_WORDS: Readonly<Record<Purpose, string>> = {
  search: "Search engines",
  "ai-training": "AI training",
  "ai-search": "AI search",
  "user-fetch": "Fetches for a user",
  ads: "Advertising",
  seo: "SEO tools",
  preview: "Link previews",
};

export const KIND_WORDS: Readonly<Record<Kind, string>> = {
  pdf: "PDFs",
  image: "Images",
  video: "Videos",
  audio: "Audio",
  document: "Office documents",
  html: "Pages",
};

/** One thing that a rule sets: plain words first, the technical name second. */
export type Effect = Readonly<{
  words: string;
  code: string;
}>;

export function effectsOf(rule: Rule, now = Date.now()): Effect[] {
  const effects = (rule.directives ?? []).map((code) => ({ words: wordsFor(code), code }));
  for (const setting of SWITCHES) {
    if (rule[setting] === undefined) continue;
    const value = String(rule[setting]);
    const words: Readonly<Record<string, string>> = SWITCH_DEFINITIONS[setting].words;
    effects.push({
      words: words[value] ?? value,
      code: setting === "access" ? value : `${setting}: ${value}`,
    });
  }
  if (rule.rateLimit) {
    const { perMinute, until } = rule.rateLimit;
    const rate = `${count(perMinute, "request")} a minute`;
    const words =
      now < endOf(rule.rateLimit)
        ? `Slow to ${rate}${until ? `, until ${until}` : ""}`
        : `Ended at ${until}: a limit of ${rate}`;
    effects.push({ words, code: `rateLimit: ${perMinute}` });
  }
  return effects;
}

export function typeWords(type: string): string {
  return Object.hasOwn(KIND_WORDS, type)
    ? KIND_WORDS[type as Kind]
    : isExtension(type)
      ? `${type} files`
      : type;
}

export function audienceWords({ crawlers }: Rule, catalogue: Catalogue, most = 3): string {
  const wordsOf = (name: string): string =>
    catalogue.crawlers.get(name)?.token ??
    (Object.hasOwn(PURPOSE_WORDS, name) ? PURPOSE_WORDS[name as Purpose] : name);
  return crawlers ? series(crawlers.map(wordsOf), most) : "All crawlers";
}

/** "Applebot, Googlebot and bingbot", cut short past `most`. */
export function tokensOf(crawlers: readonly Crawler[], most?: number): string {
  const tokens = crawlers.map(({ token }) => token);
  return series(tokens, most);
}

/** Where a rule applies, one entry for each path: "the whole site", "/private/" or "PDFs in example.com/docs/". */
export function placesOf(rule: Rule): string[] {
  const { host, types, header = {} } = rule;
  const kinds = types ? `${series(types.map(typeWords))} in ` : "";
  const sent = Object.keys(header).length ? ` with ${series(Object.keys(header))}` : "";
  const places = isForAllPaths(rule)
    ? [host ? `all of ${host}` : "the whole site"]
    : entriesOfRule(rule).map((path) => (host ?? "") + clip(readablePath(path), 80));
  return places.map((place) => kinds + place + sent);
}

/** A rule on one line, as in `noindex on /reports/ (pdf) for googlebot`. */
export function summarise(rule: Rule): string {
  const effects = effectsOf(rule).map(({ code }) => code);
  const where = series(entriesOfRule(rule).map((path) => (rule.host ?? "") + readablePath(path)));
  const types = rule.types ? ` (${rule.types.join(", ")})` : "";
  return `${effects.join(", ")} on ${where}${types}${rule.crawlers ? ` for ${series(rule.crawlers)}` : ""}`;
}

/** Rules are counted from 1 wherever a person reads about them. */
export function ruleName({ index }: { readonly index: number }): string {
  return `Rule ${index + 1}`;
}

/** What can be seen for what it is. Invisible characters, and those that turn text around, stay escaped. */
const VISIBLE = /^[\p{L}\p{M}\p{N}\p{P}\p{S}]$/u;
const ESCAPED_CHARACTER = /%[C-F][\dA-F](?:%[89AB][\dA-F]){1,3}/gi;
/** A space that a reader would overlook, or take for the gap between two paths, stays escaped too. */
const SPACE_BETWEEN_WORDS = /(?<=\S)(?<!%20)%20(?!%20|\/|\$?$)/g;

/**
 * A path or a pattern as people read it.
 *
 * @example
 * readablePath("/caf%C3%A9/annual%20report.pdf"); // "/café/annual report.pdf"
 */
export function readablePath(path: string): string {
  return path.replace(SPACE_BETWEEN_WORDS, " ").replace(ESCAPED_CHARACTER, (escaped) => {
    try {
      const character = decodeURIComponent(escaped);
      return VISIBLE.test(character) ? character : escaped;
    } catch {
      return escaped;
    }
  });
}

/** A target that one of a rule's patterns matches, named like a file of the rule's type where it can be. */
export function exampleTarget(pattern: Pattern, { types: [type] = [] }: Rule): string {
  const plain = exampleOf(pattern);
  if (!type || /\.\w+$/.test(plain)) return plain;
  const file = plain + (plain.endsWith("/") ? "" : "-") + exampleFileOf(type).name;
  return matches(pattern, file) ? file : plain;
}

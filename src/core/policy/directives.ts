import { type Fault, fault, lazyFault, nearest, type Reading } from "./input/reading.ts";

/** Directives that stand alone, with what each asks in plain words. */
export const FLAGS: Readonly<Record<string, string>> = {
  noindex: "Keep out of search results",
  nofollow: "Do not follow its links",
  nosnippet: "Show no text snippet",
  noimageindex: "Keep its images out of search",
  noarchive: "Keep no cached copy",
  nocache: "Show only title and snippet in Copilot",
  notranslate: "Offer no translation",
  none: "Keep out of search and follow no links",
  indexifembedded: "Index only where embedded",
  nositelinkssearchbox: "Show no search box",
  noai: "Ask not to use it for AI training",
  noimageai: "Ask not to use its images for AI training",
  all: "Lift the directives of broader rules",
};

type Valued = Readonly<{
  words: string;
  expects: string;
  examples: readonly string[];
  read: (value: string) => string | undefined;
  /** Higher is looser. */
  looseness: (value: string) => number;
}>;

function amount(words: string, example: string): Valued {
  return {
    words,
    expects: "a whole number, or -1 for no limit",
    examples: [example, "0", "-1"],
    read: (value) => (/^(?:-1|\d{1,9})$/.test(value) ? String(Number(value)) : undefined),
    looseness: (value) => (value === "-1" ? Number.POSITIVE_INFINITY : Number(value)),
  };
}

function oneOf(words: string, strictestFirst: readonly string[]): Valued {
  return {
    words,
    expects: strictestFirst.join(" or "),
    examples: strictestFirst,
    read: (value) => strictestFirst.find((known) => known === value.toLowerCase()),
    looseness: (value) => strictestFirst.indexOf(value),
  };
}

const VALUED = new Map<string, Valued>([
  ["max-snippet", amount("Snippet length", "160")],
  ["max-image-preview", oneOf("Image preview", ["none", "standard", "large"])],
  ["max-video-preview", amount("Seconds of video preview", "30")],
  [
    "unavailable_after",
    {
      words: "Drop from search after",
      expects: "a date such as 2027-06-30, or a date and time with its zone",
      examples: ["2027-06-30"],
      read: readDate,
      looseness: Date.parse,
    },
  ],
  ["ai-training", oneOf("Bing's AI training", ["disallow"])],
  ["ai-grounding", oneOf("Bing's AI answers", ["disallow", "disallowextended"])],
]);

const NAMES = [...Object.keys(FLAGS), ...VALUED.keys()];

/** Directives that take a value, for a form to offer. */
export const VALUED_DIRECTIVES = [...VALUED].map(([name, { words, expects }]) => ({ name, words, expects }));

export const DIRECTIVE_EXAMPLES: readonly string[] = [
  ...Object.keys(FLAGS),
  ...[...VALUED].flatMap(([name, { examples }]) => examples.map((value) => `${name}:${value}`)),
];

/** Splits a comma list, but not at the comma of `unavailable_after: Wed, 30 Jun 2027`. */
export function splitDirectives(list: string): string[] {
  return list
    .split(/(?<!:\s{0,4}(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}),/i)
    .map((item) => item.trim())
    .filter(Boolean);
}

/** `Max-Snippet: 50` reads as `max-snippet:50`. */
export function readDirective(typed: string): Reading {
  const colon = typed.indexOf(":");
  const name = (colon < 0 ? typed : typed.slice(0, colon)).trim().toLowerCase();
  const valued = VALUED.get(name);
  if (valued) {
    const value = colon < 0 ? undefined : valued.read(typed.slice(colon + 1).trim());
    return value
      ? `${name}:${value}`
      : fault(typed, `needs ${valued.expects}, as in ${name}:${valued.examples[0]}`);
  }
  if (Object.hasOwn(FLAGS, name)) return colon < 0 ? name : fault(typed, "takes no value", name);
  if (isDefault(name)) return fault(typed, "is what crawlers do anyway, and lifts no other rule", "all");
  if (colon > 0 && typeof readDirective(typed.slice(colon + 1).replace(/:.*:.*/s, "")) === "string") {
    return fault(typed, 'names a crawler. Put the crawler in "crawlers" and only the directive here');
  }
  return lazyFault(() => unknownDirective(name));
}

function unknownDirective(name: string): Fault {
  const suggestion = nearest(
    name,
    NAMES.filter((known) => isNoStronger(known, name)),
  );
  return fault(
    name,
    `is not a directive${suggestion ? "" : `. Use one of: ${NAMES.join(", ")}`}`,
    suggestion,
  );
}

/**
 * Whether a directive is safe to suggest. `dofollow` is not a slip for `nofollow`, nor `noodp` for `none`.
 * One that takes pages out of search is suggested only for a word that differs from it by little more than a letter.
 */
function isNoStronger(known: string, typed: string): boolean {
  if (known === "none") return false;
  if (known === "noindex") return /^no[\s_-]?[index]{4,6}$/.test(typed);
  return known.replace("-", "").startsWith(typed.replace(/[\s_-]/g, "").slice(0, 3));
}

/** The value of a directive that takes one, in its normal form. The value is never read as a list. */
export function readDirectiveValue(name: string, typed: string): Reading {
  const valued = VALUED.get(name);
  return valued?.read(typed.trim()) ?? fault(typed, `is not ${valued?.expects}`);
}

/** People write `noindex, follow`. The second word is no directive, and changes nothing. */
export function isDefault(word: string): boolean {
  return /^(?:index|follow)$/i.test(word);
}

export function nameOf(directive: string): string {
  return directive.split(":", 1)[0] ?? directive;
}

/** When a rule's directives have search engines drop a page, as an ISO 8601 date or time. */
export function dropDatesIn(directives: readonly string[] = []): string[] {
  const prefix = "unavailable_after:";
  return directives.filter((each) => each.startsWith(prefix)).map((each) => each.slice(prefix.length));
}

/** How loose a directive is beside others of its name. Flags are all alike. */
export function loosenessOf(directive: string): number {
  const name = nameOf(directive);
  return VALUED.get(name)?.looseness(directive.slice(name.length + 1)) ?? 0;
}

export function wordsFor(directive: string): string {
  const name = nameOf(directive);
  const valued = VALUED.get(name);
  const value = directive.slice(name.length + 1);
  return valued ? `${valued.words}: ${value === "-1" ? "no limit" : value}` : (FLAGS[name] ?? directive);
}

const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d))?$/i;
const RFC_DATE =
  /^(?:[a-z]{3,9}, ?)?(\d\d?)[ -]([a-z]{3})[ -](\d\d|\d{4}) \d\d:\d\d(?::\d\d)? (?:GMT|UTC?|[ECMP][SD]T|[+-]\d{4})$/i;

/**
 * ISO 8601, RFC 822 or RFC 850, written back as ISO 8601, which has no comma to confuse a list.
 * A time without its zone, and `01/02/2027`, could each mean two things, and are refused.
 */
export function readDate(value: string): string | undefined {
  const [iso, rfc] = [ISO_DATE.exec(value), RFC_DATE.exec(value)];
  const day = iso ? iso[1] : rfc && `${rfc[1]} ${rfc[2]} ${rfc[3]} 00:00 GMT`;
  const time = Date.parse(value);
  // `Date` rolls 30 February over into March.
  if (!day || Number.isNaN(time) || new Date(day).getUTCDate() !== Number(iso ? day.slice(8) : rfc?.[1]))
    return undefined;
  return value === day ? value : new Date(time).toISOString().replace(/\.\d+Z$/, "Z");
}

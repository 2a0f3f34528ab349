import type { CustomCrawler } from "../crawlers/catalogue.ts";
import type { SignalDefinition, SignalName } from "../crawlers/signals.ts";
import { SIGNAL_NAMES, SIGNALS } from "../crawlers/signals.ts";
import { coversWholeSite } from "../robots/overlap.ts";
import { compilePattern } from "../robots/pattern.ts";

/** A site's policy, in its normal form. docs/policy.md is the reference. */
export interface Policy {
  version: 1;
  /** `monitor` refuses nothing and counts what it would have. The default is `enforce`. */
  mode?: "enforce" | "monitor";
  /** CIDR blocks whose claims are never refused. */
  trustedIps?: string[];
  rules?: Rule[];
  customCrawlers?: CustomCrawler[];
  /** Feed id to the https URL that it has moved to. */
  feedUrls?: Record<string, string>;
  /** The general ways in which `aiTraining` and `aiAnswers` are also said, to crawlers that nobody has named. */
  signals?: SignalName[];
  /** The site's RSL licence, for a `License:` line in robots.txt. */
  licenseUrl?: string;
  /** The terms for text and data mining, which TDMRep gives as `tdm-policy`. */
  tdmPolicyUrl?: string;
  /** The ways in which search engines are asked to fetch changed URLs again. */
  recrawl?: RecrawlWay[];
  /** Counts people's visits by the search or AI company that sent them. */
  referrals?: boolean;
  /** A file, written like an entry of a rule's `urls`, to its canonical path or URL. */
  canonicals?: Record<string, string>;
}

export const RECRAWL_WAYS = ["sitemap", "indexnow"] as const;
export type RecrawlWay = (typeof RECRAWL_WAYS)[number];
export const RECRAWL_SITEMAP = "/crawlgate-sitemap.xml";

export interface Rule {
  note?: string;

  /** A robots.txt pattern, or several. The default is `/`, unless there are `urls`. */
  path?: string | string[];
  /** Exact pages, as paths. `/a.pdf` takes any query, and `/news?id=1` any further parameters. */
  urls?: string[];
  /** One host name, or `*.example.com`. */
  host?: string;
  /** Crawler ids or purposes. Absent means all. */
  crawlers?: string[];
  /** `pdf`, `image`, `video`, `audio`, `document`, `html`, media types, or extensions such as `.pdf`. */
  types?: string[];
  /** Response headers that the origin must have sent, with these values. */
  header?: Record<string, string>;

  /** What `X-Robots-Tag` says. */
  directives?: string[];
  access?: "allow" | "disallow" | "block";
  aiTraining?: boolean;
  aiAnswers?: boolean;
  paywalled?: boolean;
  rateLimit?: RateLimit;
}

/** Each crawler that the rule names gets this many requests a minute, and past that a 429. */
export interface RateLimit {
  perMinute: number;
  /** An ISO 8601 date or time at which the limit ends by itself. */
  until?: string;
}

export const DEFAULT_POLICY: Policy = { version: 1, mode: "enforce", rules: [] };

export const LIMITS = {
  bytes: 1024 * 1024,
  rules: 2000,
  patterns: 10_000,
  urls: 10_000,
  canonicals: 10_000,
  patternLength: 2000,
  noteLength: 500,
  customCrawlers: 200,
  /** Own crawlers with a `feedUrl`, and again with a `signatureAgent`. The cron fetches each once an hour. */
  customFeeds: 20,
  addresses: 5000,
  perMinute: 100_000,
  /** Entries in any other list. */
  list: 200,
} as const;

/** A rule's `path`, as a list. */
export function pathsOf({ urls, path = urls ? [] : "/" }: Rule): string[] {
  return typeof path === "string" ? [path] : path;
}

/** The robots.txt patterns that together say where a rule applies. An exact page takes two. */
export function patternsOf(rule: Rule): string[] {
  return rule.urls ? [...pathsOf(rule), ...rule.urls.flatMap(patternsOfUrl)] : pathsOf(rule);
}

export function patternsOfUrl(url: string): [alone: string, withMore: string] {
  const plain = url.replaceAll("*", "%2A").replaceAll("$", "%24");
  return [`${plain}$`, plain + (url.includes("?") ? "&" : "?")];
}

/** A rule's paths and exact pages, as its owner listed them. */
export function entriesOfRule(rule: Rule): string[] {
  return [...pathsOf(rule), ...(rule.urls ?? [])];
}

/** Equal for rules that do the same. */
export function withoutNote(rule: Rule): string {
  return JSON.stringify({ ...rule, note: undefined });
}

export function saysNoindex({ directives = [] }: Rule): boolean {
  return directives.some(isNoindex);
}

export function isNoindex(directive: string): boolean {
  return directive === "noindex" || directive === "none";
}

/** Whether the rule's `types`, if it has any, take in HTML pages. */
export function selectsPages({ types }: Rule): boolean {
  return types?.some((type) => type === "html" || type === "text/html") ?? true;
}

/** A setting with a few values, each of which either restricts or makes an exception to a broader rule. */
type SwitchDefinition = Readonly<{
  /** What a form calls it. */
  label: string;
  /** Each value in plain words. */
  words: Readonly<Record<string, string>>;
  /** The value that makes an exception. The others restrict. */
  exception: string | boolean;
  /** It can reach a crawler through robots.txt, which sees the URL and never the response. */
  isInRobotsTxt: boolean;
}>;

/** The rule settings that work as switches. The engine, lint and the forms all read this table. */
export const SWITCH_DEFINITIONS = {
  access: {
    label: "Crawling",
    words: { allow: "Allow crawling", disallow: "Ask not to crawl", block: "Refuse with a 403" },
    exception: "allow",
    isInRobotsTxt: true,
  },
  aiTraining: {
    label: "AI training",
    words: { false: "No AI training", true: "Allow AI training" },
    exception: true,
    isInRobotsTxt: true,
  },
  aiAnswers: {
    label: "AI answers",
    words: { false: "Keep out of AI answers", true: "Allow in AI answers" },
    exception: true,
    isInRobotsTxt: true,
  },
  paywalled: {
    label: "Paywall",
    words: { true: "Behind a paywall", false: "Free to read" },
    exception: false,
    isInRobotsTxt: false,
  },
} as const satisfies { readonly [key in keyof Rule]?: SwitchDefinition };

export type Switch = keyof typeof SWITCH_DEFINITIONS;
export const SWITCHES = Object.keys(SWITCH_DEFINITIONS) as Switch[];
export const ROBOTS_SWITCHES = SWITCHES.filter((setting) => SWITCH_DEFINITIONS[setting].isInRobotsTxt);

/** Everything that a rule can set. Its other keys say where, and to whom, the rule applies. */
export const SETTINGS = ["directives", ...SWITCHES, "rateLimit"] as const;

export function restricts(rule: Rule, setting: Switch): boolean {
  return rule[setting] !== undefined && !excepts(rule, setting);
}

export function excepts(rule: Rule, setting: Switch): boolean {
  return rule[setting] === SWITCH_DEFINITIONS[setting].exception;
}

/** Whether one of a rule's patterns matches every path, as `/` and `/*` do. */
export function isForAllPaths(rule: Rule): boolean {
  return pathsOf(rule).some((path) => coversWholeSite(compilePattern(path)));
}

/** Whether a rule goes by what the site answers, which robots.txt cannot see. */
export function isForResponses({ types, header }: Rule): boolean {
  return types !== undefined || header !== undefined;
}

/** robots.txt sees only the URL, so a rule that goes by the response neither adds a line nor lifts one. */
export function isInRobotsTxt(rule: Rule): boolean {
  if (isForResponses(rule)) return false;
  return rule.rateLimit !== undefined || ROBOTS_SWITCHES.some((setting) => rule[setting] !== undefined);
}

/** The signals that a policy turns on. A name from another release is passed over. */
export function signalsOf({ signals = [] }: Policy): SignalDefinition[] {
  return SIGNAL_NAMES.filter((name) => signals.includes(name)).map((name) => SIGNALS[name]);
}

export function reservesRights({ source }: { readonly source: Policy }): boolean {
  return source.signals?.includes("tdmrep") ?? false;
}

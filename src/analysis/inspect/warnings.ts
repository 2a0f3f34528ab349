import { firstOfEach, isObject } from "../../core/collections.ts";
import { messageOf } from "../../core/platform.ts";
import { canonicalLinks } from "../../core/policy/canonicals.ts";
import { ruleName, tokensOf } from "../../core/policy/describe.ts";
import { kindOf, mediaTypeOf } from "../../core/policy/file-type.ts";
import { isNoindex } from "../../core/policy/policy.ts";
import { askRobots, formatRule } from "../../core/robots/match.ts";
import { targetOf } from "../../core/robots/pattern.ts";
import { clip, quote } from "../../core/words.ts";
import { paywallMarkupIn, saysFree } from "../../gate/paywall/markup.ts";
import { mainCrawlers } from "../main-crawlers.ts";
import { directivesFor, directiveWarnings } from "./directives.ts";
import type { InspectedUrl } from "./inspected-url.ts";
import { readRobots } from "./inspected-url.ts";
import { resolveAll } from "./page.ts";
import { signalWarnings } from "./signals.ts";

export type Warning = Readonly<{
  code:
    | "unread"
    | "resource-disallowed"
    | "xhr-disallowed"
    | "wildcard-group-reading"
    | "noindex-unseen"
    | "too-large"
    | "json-ld-unreadable"
    | "paywall-contradicted"
    | "paywall-part-only"
    | "paywall-selector-unmatched"
    | "curly-quotes"
    | "directive-unreadable"
    | "directive-ignored"
    | "header-ambiguous"
    | "canonical-elsewhere"
    | "canonical-overridden"
    | "refresh-redirect"
    | "partial-nosnippet"
    | "signal-unreadable";
  message: string;
}>;

const MAX_OF_A_KIND = 20;

/** Whatever a URL says to crawlers that the answers do not show, or that crawlers will not read as it was meant. */
export function warningsFor(inspected: InspectedUrl): Warning[] {
  const checks = [
    unreadParts,
    ...(inspected.robotsFailure ? [] : [hiddenFromRendering, wildcardReadings, unseenNoindex]),
    sizeWarnings,
    jsonLdWarnings,
    directiveWarnings,
    destinationWarnings,
    signalWarnings,
  ];
  const found = checks.flatMap((check) => [...check(inspected)]);
  const distinct = firstOfEach(found, ({ message }) => message);
  return firstOfEach(distinct, ({ code }) => code, MAX_OF_A_KIND);
}

function* unreadParts({ unread }: InspectedUrl): Generator<Warning> {
  for (const { text } of unread)
    yield { code: "unread", message: `${text} What it says is missing from the answers.` };
}

function* sizeWarnings({ page, outcome, policy }: InspectedUrl): Generator<Warning> {
  const kind = kindOf(mediaTypeOf(page, outcome.location.target));
  if (kind === "image" || kind === "video" || kind === "audio") return;
  for (const { token, reads } of policy.catalogue.crawlers.values()) {
    const limit = kind === "pdf" ? reads?.pdf : reads?.other;
    if (!limit || page.size <= limit) continue;
    yield {
      code: "too-large",
      message: `${token} reads only the first ${limit / 1024 / 1024} MB of this file, and it is larger.`,
    };
  }
}

function* unseenNoindex(inspected: InspectedUrl): Generator<Warning> {
  const { catalogue } = inspected.policy;
  const keptOut = mainCrawlers(catalogue).filter(
    (crawler) =>
      crawler.uses.includes("index") &&
      directivesFor(crawler, inspected.directives, catalogue).some(({ directive }) => isNoindex(directive)) &&
      readRobots(crawler, inspected).against.length > 0,
  );
  if (keptOut.length === 0) return;
  yield {
    code: "noindex-unseen",
    message: `The URL has a noindex, but robots.txt keeps ${tokensOf(keptOut)} from fetching it and seeing that, so it can stay listed. Allow the crawl.`,
  };
}

/** Where common frameworks fetch a page's content from. */
const XHR_PATHS = [
  "/wp-admin/admin-ajax.php",
  "/wp-json/",
  "/_next/data/",
  "/page-data/",
  "/graphql",
  "/api/",
];

function* hiddenFromRendering({ url, page, policy, robots, outcome }: InspectedUrl): Generator<Warning> {
  if (!page.html) return;
  const renderers = [...policy.catalogue.crawlers.values()].filter(
    (crawler) => crawler.renders && askRobots(robots.served, crawler, outcome.location.target).isAllowed,
  );
  const shutOut = (target: string): string =>
    tokensOf(renderers.filter((crawler) => !askRobots(robots.served, crawler, target).isAllowed));
  const own = resolveAll(page.resources, url, page.base).filter(({ origin }) => origin === url.origin);
  for (const target of new Set(own.map(targetOf))) {
    const names = shutOut(target);
    if (names)
      yield {
        code: "resource-disallowed",
        message: `robots.txt hides ${clip(target, 120)} from ${names}, so the page is rendered without it.`,
      };
  }
  for (const path of XHR_PATHS) {
    const names = shutOut(path);
    if (!names) continue;
    const isMentioned = page.html.includes(path) || page.html.includes(path.replaceAll("/", "\\/"));
    const doubt = isMentioned
      ? "The page mentions it, and any content"
      : "Any content that the page's scripts load";
    yield {
      code: "xhr-disallowed",
      message: `robots.txt hides ${path} from ${names}. ${doubt} from there is missing when it is rendered.`,
    };
  }
}

function* wildcardReadings({ policy, robots, outcome }: InspectedUrl): Generator<Warning> {
  const { target } = outcome.location;
  const forAll = askRobots(robots.served, { id: "*" }, target);
  if (forAll.isAllowed || !forAll.rule) return;
  for (const crawler of policy.catalogue.crawlers.values()) {
    if (!crawler.mayAddWildcardGroup || !askRobots(robots.served, crawler, target).isAllowed) continue;
    yield {
      code: "wildcard-group-reading",
      message: `By RFC 9309 ${crawler.token} may crawl this URL, as it follows a named group alone. ${crawler.operator.name}'s own example applies the * group too, which has ${clip(formatRule(forAll.rule), 120)}. To be sure that it stays out, repeat that line in its group.`,
    };
  }
}

const REFRESH_TO = /^\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)/i;

/** Where a URL that answers 200 sends crawlers on to another. */
function* destinationWarnings({ url, page, marks }: InspectedUrl): Generator<Warning> {
  if (page.status >= 300) return;
  const elsewhere = (written: readonly string[], base?: string): string[] =>
    resolveAll(written, url, base)
      .filter((other) => other.origin !== url.origin || targetOf(other) !== targetOf(url))
      .map(({ href }) => clip(href, 200));

  const own = canonicalLinks(page);
  const wanted = marks.canonical ? [marks.canonical] : [];
  if (own.length > 0 && marks.canonical && !resolveAll(own, url).some(({ href }) => href === marks.canonical))
    yield {
      code: "canonical-overridden",
      message: `The site's own Link header names a canonical, and that one wins. The policy's, ${clip(marks.canonical, 200)}, is not sent.`,
    };
  const canonicals = {
    "The policy": own.length > 0 ? [] : elsewhere(wanted),
    "The site's Link header": elsewhere(own),
    'The page\'s <link rel="canonical">': elsewhere(page.canonicals, page.base),
  };
  for (const [subject, others] of Object.entries(canonicals)) {
    for (const other of others)
      yield {
        code: "canonical-elsewhere",
        message: `${subject} names ${other} as the canonical URL, so search engines are likely to list that one instead.`,
      };
  }

  const tags = page.metaTags.filter(
    ({ attribute, name }) => attribute === "http-equiv" && name === "refresh",
  );
  const refreshes = [page.headers.get("refresh"), ...tags.map(({ content }) => content)];
  const destinations = refreshes.flatMap((value) => REFRESH_TO.exec(value ?? "")?.[1] ?? []);
  for (const other of elsewhere(destinations, page.base))
    yield {
      code: "refresh-redirect",
      message: `The page refreshes to ${other}. Search engines take that for a redirect, unless it is inside <noscript> and they run scripts.`,
    };
}

function* jsonLdWarnings({ page, paywall, marks }: InspectedUrl): Generator<Warning> {
  for (const [index, script] of page.jsonLd.entries()) {
    const { selectors, error } = paywallSelectorsIn(script);
    if (error) {
      const loss = script.includes("isAccessibleForFree") ? "its isAccessibleForFree" : "whatever it says";
      yield {
        code: "json-ld-unreadable",
        message: `JSON-LD script ${index + 1} of the page is not valid JSON (${clip(error, 120)}), so ${loss} is left out here, and crawlers may skip it too.`,
      };
    }
    for (const selector of selectors.filter((each) => !mayMatch(each, page.selectors)))
      yield {
        code: "paywall-selector-unmatched",
        message: `The paywall's cssSelector ${quote(selector)} matches nothing in the page as it was sent. Unless a script adds that part or only subscribers get it, Google cannot tell which part is paid.`,
      };
  }
  if (marks.paywallRule && saysFree(page.jsonLd))
    yield {
      code: "paywall-contradicted",
      message: `${ruleName(marks.paywallRule)} marks this page as paywalled, but its own JSON-LD says isAccessibleForFree: true, and crawlers may believe that. Correct the page, or take it out of the rule.`,
    };
  if (paywallMarkupIn(page.jsonLd) === "part" && paywall.length === 0)
    yield {
      code: "paywall-part-only",
      message:
        "The page marks only a part (hasPart) as paywalled. Apple reads isAccessibleForFree on the page itself, so it treats this page as free.",
    };
}

function paywallSelectorsIn(script: string): { selectors: string[]; error?: string } {
  const selectors: string[] = [];
  if (!script.trim()) return { selectors };
  try {
    JSON.parse(script, (_key, value: unknown) => {
      if (isObject(value) && value.isAccessibleForFree !== undefined && value.cssSelector)
        selectors.push(...[value.cssSelector].flat().map(String));
      return value;
    });
    return { selectors };
  } catch (error) {
    return { selectors: [], error: messageOf(error) };
  }
}

/** False only where that is certain: each alternative needs a class or an id that the page lacks. */
function mayMatch(selector: string, inUse: ReadonlySet<string>): boolean {
  if (/[([\\]/.test(selector)) return true;
  return selector.split(",").some((alternative) => {
    const needed = alternative.match(/[.#][^\s.#>+~:]+/g) ?? [];
    // `paywall` with no dot is a slip for `.paywall` far more often than it is an element's name.
    const lacksDot =
      !/^(?:article|main|section|div|body|p)$/.test(alternative.trim()) &&
      inUse.has(`.${alternative.trim()}`);
    return !lacksDot && needed.every((each) => inUse.has(each));
  });
}

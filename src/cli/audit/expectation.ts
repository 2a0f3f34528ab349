import { answersFor, causesOf } from "../../analysis/inspect/answers.ts";
import { directivesFor, headerItems } from "../../analysis/inspect/directives.ts";
import type { Cause, InspectedUrl } from "../../analysis/inspect/inspected-url.ts";
import { mainCrawlers } from "../../analysis/main-crawlers.ts";
import type { Catalogue } from "../../core/crawlers/catalogue.ts";
import type { Crawler } from "../../core/crawlers/crawler.ts";
import { readDirective } from "../../core/policy/directives.ts";
import { readPath } from "../../core/policy/input/path.ts";
import { readTagHeader } from "../../core/policy/tag-header.ts";
import { compilePattern, type Pattern } from "../../core/robots/pattern.ts";
import { quote } from "../../core/words.ts";
import { type Failure, WrongUsage } from "../command.ts";

/** One `--expect PATTERN=DIRECTIVE`. */
export type Expectation = Readonly<{
  /** As typed. */
  text: string;
  pattern: Pattern;
  crawlers: readonly Crawler[];
  /** A directive, or one of `STATES`. */
  expected: string;
}>;

/** What can be expected besides a directive. */
const STATES = ["index", "follow", "allow", "disallow"];

export function readExpectation(text: string, catalogue: Catalogue): Expectation {
  const refusal = (reason: string): Failure => new WrongUsage(`--expect ${quote(text)}: ${reason}`);
  // A pattern may hold a query, and a directive never holds an equals sign. Windows keeps single quotation marks.
  const [, typedPath, wanted = ""] = /^'?(.+)=([^=']+)'?$/s.exec(text) ?? [];
  if (!typedPath) throw refusal("Write a path pattern, = and a directive, as in /archive/=noindex.");
  const path = readPath(typedPath);
  if (typeof path !== "string") throw refusal(path.message);

  const [first = "", ...rest] = wanted.split(":");
  const named = rest.length > 0 ? catalogue.crawlers.get(first.trim().toLowerCase()) : undefined;
  const word = (named ? rest.join(":") : wanted).trim();
  const expected = STATES.find((state) => state === word.toLowerCase()) ?? readDirective(word);
  if (typeof expected !== "string") {
    if (word.includes(",")) throw refusal("Give one directive to each --expect.");
    throw refusal(startsWithName(word) ? `${quote(first)} is not a known crawler.` : expected.message);
  }
  const crawlers = named ? [named] : mainCrawlers(catalogue).filter(({ uses }) => uses.includes("index"));
  return { text, pattern: compilePattern(path), crawlers, expected };
}

/** As in `somebot:noindex`, but not `noindex:nofollow`. */
function startsWithName(word: string): boolean {
  const isDirective = (text: string): boolean => typeof readDirective(text) === "string";
  return readTagHeader(word).some(({ name, text }) => name && !isDirective(name) && isDirective(text));
}

/**
 * Why a URL fails an expectation, if it does. With `hasLiveMarks`, a header or a robots.txt line may be the live
 * gate's and vanish with the draft, so it meets no expectation.
 */
export function failureOf(
  { crawlers, expected }: Expectation,
  inspected: InspectedUrl,
  hasLiveMarks: boolean,
): string | undefined {
  const whyUnsure = (causes: readonly Cause[]): string | undefined =>
    hasLiveMarks && causes.every(({ source }) => source === "header" || source === "robots.txt")
      ? "it may be so only by the live gate's policy. Give --url and --token to tell"
      : undefined;

  const failureFor = (crawler: Crawler): string | undefined => {
    const { token } = crawler;
    const { crawl, index, follow } = answersFor(crawler, inspected);
    if (expected === "allow" || expected === "index" || expected === "follow") {
      const answer = { allow: crawl, index, follow }[expected];
      if (!answer) return `${token} has no such use`;
      if (answer.may !== "yes") return `${token}: ${answer.cause.text}`;
      const doubtful = headerItems(inspected.page).find(
        ({ mayBeForAll, directive }) =>
          mayBeForAll && expected !== "allow" && implies(directive, `no${expected}`),
      );
      return (
        doubtful &&
        `the X-Robots-Tag's ${doubtful.directive} may be for all, and not only ${doubtful.crawler}`
      );
    }
    if (inspected.robotsFailure) return inspected.robotsFailure.text;
    if (expected === "disallow")
      return crawl.may === "no" ? whyUnsure(causesOf(crawl)) : `${token} may crawl it`;

    const { status } = inspected.page;
    const carried = directivesFor(crawler, inspected.directives, inspected.policy.catalogue).filter(
      ({ directive }) => implies(directive, expected),
    );
    if (carried.length === 0)
      return `${token} gets no ${expected}${status === 200 ? "" : ` (the site answers ${status})`}`;
    if (crawl.may !== "yes") return `${token} may never see the ${expected}: ${crawl.cause.text}`;
    return whyUnsure(carried.map(({ cause }) => cause));
  };
  return crawlers.map(failureFor).find(Boolean);
}

function implies(directive: string | undefined, other: string): boolean {
  return directive === other || (directive === "none" && /^no(?:index|follow)$/.test(other));
}

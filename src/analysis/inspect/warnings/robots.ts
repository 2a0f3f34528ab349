import type { Crawler } from "../../../core/crawlers/crawler.ts";
import { askRobots, formatRule } from "../../../core/robots/match.ts";
import type { RobotsFile } from "../../../core/robots/parse.ts";
import { targetOf } from "../../../core/robots/pattern.ts";
import { clip, series } from "../../../core/words.ts";
import { mainCrawlers } from "../../main-crawlers.ts";
import { readRobots } from "../crawling.ts";
import { directivesFor } from "../directives.ts";
import { resolveAll } from "../markup.ts";
import type { Situation } from "../situation.ts";
import type { Warning } from "./warning.ts";

/** Where common frameworks fetch a page's content from. */
const XHR_PATHS = [
  "/wp-admin/admin-ajax.php",
  "/wp-json/",
  "/_next/data/",
  "/page-data/",
  "/graphql",
  "/api/",
];

/** Where robots.txt does more or less than it seems to. */
export function* robotsWarnings(situation: Situation): Generator<Warning> {
  const { policy, robots, robotsFailure, outcome, page } = situation;
  if (robotsFailure) return;
  const { target } = outcome.location;
  const crawlers = [...policy.catalogue.crawlers.values()];
  const renderers = crawlers.filter(
    (crawler) => crawler.renders && askRobots(robots.served, crawler, target).isAllowed,
  );
  if (page.html) yield* hiddenFromRendering(situation, renderers, robots.served);
  yield* wildcardReadings(crawlers, robots.served, target);
  yield* unseenNoindex(situation);
}

function* unseenNoindex(situation: Situation): Generator<Warning> {
  const { catalogue } = situation.policy;
  const keptOut = mainCrawlers(catalogue).filter(
    (crawler) =>
      crawler.uses.includes("index") &&
      directivesFor(crawler, situation.directives, catalogue).some(({ directive }) =>
        ["noindex", "none"].includes(directive),
      ) &&
      readRobots(crawler, situation).against.length > 0,
  );
  if (keptOut.length === 0) return;
  yield {
    code: "noindex-unseen",
    message: `The URL has a noindex, but robots.txt keeps ${series(keptOut.map(({ token }) => token))} from fetching it and seeing that, so it can stay listed. Allow the crawl.`,
  };
}

function* hiddenFromRendering(
  { url, page }: Situation,
  renderers: readonly Crawler[],
  robots: RobotsFile,
): Generator<Warning> {
  const shutOut = (target: string): string =>
    series(
      renderers.filter((crawler) => !askRobots(robots, crawler, target).isAllowed).map(({ token }) => token),
    );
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

function* wildcardReadings(
  crawlers: readonly Crawler[],
  robots: RobotsFile,
  target: string,
): Generator<Warning> {
  const forAll = askRobots(robots, { id: "*" }, target);
  if (forAll.isAllowed || !forAll.rule) return;
  for (const crawler of crawlers) {
    if (!crawler.mayAddWildcardGroup || !askRobots(robots, crawler, target).isAllowed) continue;
    yield {
      code: "wildcard-group-reading",
      message: `By RFC 9309 ${crawler.token} may crawl this URL, as it follows a named group alone. ${crawler.operator.name}'s own example applies the * group too, which has ${clip(formatRule(forAll.rule), 120)}. To be sure that it stays out, repeat that line in its group.`,
    };
  }
}

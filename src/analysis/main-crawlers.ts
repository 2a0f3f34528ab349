import type { Catalogue } from "../core/crawlers/catalogue.ts";
import type { Crawler } from "../core/crawlers/crawler.ts";
import { ENGINES } from "../core/known-url.ts";

/** The crawlers whose loss is the loss of search. */
export const MAIN_SEARCH: readonly string[] = Object.values(ENGINES).map(({ id }) => id);

/** The crawlers that most owners ask about. */
export const MAIN_CRAWLERS: readonly string[] = [
  ...MAIN_SEARCH,
  "duckduckbot",
  "gptbot",
  "oai-searchbot",
  "claudebot",
  "claude-searchbot",
  "perplexitybot",
  "ccbot",
];

export function mainCrawlers({ crawlers }: Catalogue): Crawler[] {
  return MAIN_CRAWLERS.flatMap((id) => crawlers.get(id) ?? []);
}

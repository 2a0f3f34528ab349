import type { Catalogue } from "../../core/crawlers/catalogue.ts";
import { PURPOSE_WORDS } from "../../core/policy/describe.ts";
import { MAIN_CRAWLERS } from "../main-crawlers.ts";
import { causesOf, givenAnswers } from "./answers.ts";
import type { CrawlerAnswers } from "./judge.ts";

const MOST_SEEN = 10;
const MOST_SINGLED_OUT = 5;

/**
 * The crawlers worth showing unasked: those seen on the site, in the order given, then the main ones, then one
 * for each cause that would otherwise not show, such as a meta tag for Yandex alone.
 */
export function shortlist(rows: readonly CrawlerAnswers[], seen: readonly string[]): CrawlerAnswers[] {
  const named = (ids: readonly string[]): CrawlerAnswers[] =>
    ids.flatMap((id) => rows.filter((row) => row.id === id));
  const shown = new Set([...named(seen).slice(0, MOST_SEEN), ...named(MAIN_CRAWLERS)]);
  const causes = new Set([...shown].flatMap(causeTexts));
  const most = shown.size + MOST_SINGLED_OUT;
  for (const row of rows) {
    if (shown.size === most) break;
    const texts = causeTexts(row);
    if (texts.every((text) => causes.has(text))) continue;
    shown.add(row);
    for (const text of texts) causes.add(text);
  }
  return [...shown];
}

/** The crawlers whose token, operator or purpose has every word of a search. */
export function crawlersMatching(
  rows: readonly CrawlerAnswers[],
  search: string,
  { crawlers }: Catalogue,
): CrawlerAnswers[] {
  const words = search.toLowerCase().match(/\S+/g) ?? [];
  return rows.filter(({ id, purpose }) => {
    const text =
      `${id} ${crawlers.get(id)?.operator.name} ${purpose} ${PURPOSE_WORDS[purpose]}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

/** The causes behind a crawler's answers, where there is more to say than that nothing forbids it. */
export function causeTexts(row: CrawlerAnswers): string[] {
  return givenAnswers(row)
    .flatMap(([, answer]) => causesOf(answer))
    .flatMap(({ source, text }) => (source === "default" ? [] : [text]));
}

import type { Catalogue } from "../../../core/crawlers/catalogue.ts";
import type { Crawler } from "../../../core/crawlers/crawler.ts";
import { nearest } from "../../../core/policy/input/reading.ts";
import { LIMITS } from "../../../core/policy/policy.ts";

/** What the rule form's crawler fields say. */
export type CrawlerChoice = Readonly<{
  /** The ids and purposes that are ticked, or typed whole in the search box. */
  names: readonly string[];
  /** The other words in the search box, each with the crawlers that it finds. */
  searches: readonly { readonly text: string; readonly found: readonly Crawler[] }[];
}>;

export function crawlerChoice(values: URLSearchParams, { crawlers }: Catalogue): CrawlerChoice {
  const typed = (values.get("crawlerSearch") ?? "")
    .split(/[,;\t]/, LIMITS.list)
    .map((text) => text.trim())
    .filter(Boolean);
  const ids = typed.map((text) => text.toLowerCase()).filter((id) => crawlers.has(id));
  return {
    names: [...new Set([...values.getAll("crawlers"), ...ids])],
    searches: typed
      .filter((text) => !crawlers.has(text.toLowerCase()))
      .map((text) => ({ text, found: search(text.toLowerCase(), crawlers) })),
  };
}

/** By part of a crawler's or its operator's name, or else by the nearest spelling. */
function search(text: string, crawlers: Catalogue["crawlers"]): Crawler[] {
  const found = [...crawlers.values()].filter(
    ({ id, operator }) => id.includes(text) || operator.name.toLowerCase().includes(text),
  );
  return found.length ? found : [crawlers.get(nearest(text, crawlers.keys()) ?? "") ?? []].flat();
}

/** Whether any of some ids and purposes is a search engine's. */
export function namesSearchEngine(names: readonly string[], { crawlers }: Catalogue): boolean {
  return names.some((name) => (crawlers.get(name)?.purpose ?? name) === "search");
}

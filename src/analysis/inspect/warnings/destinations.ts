import { targetOf } from "../../../core/robots/pattern.ts";
import { clip } from "../../../core/words.ts";
import { resolveAll } from "../markup.ts";
import type { Situation } from "../situation.ts";
import type { Warning } from "./warning.ts";

/** One link of a `Link` header: its URL and its parameters. */
const LINK = /<([^<>]*)>([^<]*)/g;
const RELATIONS = /;\s*rel\s*=\s*("[^"]*"|[^\s;,]*)/i;
const REFRESH_TO = /^\s*[\d.]+\s*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)/i;

/** Where a URL that answers 200 sends crawlers on to another. */
export function* destinationWarnings({ url, page }: Situation): Generator<Warning> {
  if (page.status >= 300) return;
  const elsewhere = (written: readonly string[], base?: string): string[] =>
    resolveAll(written, url, base)
      .filter((other) => other.origin !== url.origin || targetOf(other) !== targetOf(url))
      .map(({ href }) => clip(href, 200));

  const canonicals = {
    "The site's Link header": elsewhere(canonicalLinks(page.headers.get("link") ?? "")),
    'The page\'s <link rel="canonical">': elsewhere(page.canonicals, page.base),
  };
  for (const [subject, others] of Object.entries(canonicals)) {
    for (const other of others)
      yield {
        code: "canonical-elsewhere",
        message: `${subject} names ${other} as the canonical URL, so search engines are likely to list that one instead.`,
      };
  }

  const refreshes = [
    page.headers.get("refresh"),
    ...page.metaTags.map(
      ({ attribute, name, content }) => attribute === "http-equiv" && name === "refresh" && content,
    ),
  ];
  const destinations = refreshes.flatMap((value) => REFRESH_TO.exec(value || "")?.[1] ?? []);
  for (const other of elsewhere(destinations, page.base))
    yield {
      code: "refresh-redirect",
      message: `The page refreshes to ${other}. Search engines take that for a redirect, unless it is inside <noscript> and they run scripts.`,
    };
}

function canonicalLinks(header: string): string[] {
  return [...header.matchAll(LINK)]
    .filter(([, , parameters = ""]) => /\bcanonical\b/i.test(RELATIONS.exec(parameters)?.[1] ?? ""))
    .map(([, href = ""]) => href);
}

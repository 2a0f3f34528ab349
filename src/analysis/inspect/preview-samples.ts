import { hrefOf } from "../../core/known-url.ts";
import { locationOf } from "../../core/location.ts";
import { exampleTarget } from "../../core/policy/describe.ts";
import { exampleFileOf, mediaTypeByName } from "../../core/policy/file-type.ts";
import { pathsOf, type Rule } from "../../core/policy/policy.ts";
import { compilePattern } from "../../core/robots/pattern.ts";
import type { UrlFacts } from "./affected.ts";

/** With no `types`, a rule may still show only on some files: an exception to a rule for PDFs does. */
const ANY_TYPE = [undefined, "pdf", "image"];

/** A made-up URL for each path and type of a rule. */
export function* samplesOf(rule: Rule, home: URL): Generator<UrlFacts> {
  const origin = rule.host ? `https://${rule.host.replace("*", "www")}` : home.origin;
  for (const path of pathsOf(rule)) {
    for (const type of rule.types ?? ANY_TYPE) {
      const url = new URL(origin + exampleTarget(compilePattern(path), { types: type ? [type] : [] }));
      yield factsOf(url, rule, type && exampleFileOf(type).mediaType);
    }
  }
}

/** An imagined response for a URL. Its extension says what it is, or else `mediaType`, or else it is a page. */
export function factsOf(url: URL, { header = {} }: Rule, mediaType = "text/html"): UrlFacts {
  return {
    origin: url.origin,
    ...locationOf(url.href),
    mediaType: mediaTypeByName(url.pathname) ?? mediaType,
    headers: Object.fromEntries(Object.entries(header).map(([name, value]) => [name.toLowerCase(), value])),
  };
}

export function distinct(samples: Iterable<UrlFacts>): UrlFacts[] {
  const keyOf = (sample: UrlFacts): string =>
    `${hrefOf(sample)} ${sample.mediaType} ${JSON.stringify(sample.headers)}`;
  return [...new Map(Array.from(samples, (sample) => [keyOf(sample), sample])).values()];
}

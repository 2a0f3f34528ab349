import { evaluate } from "../../core/engine.ts";
import { absoluteOn, canonicalKeyOf } from "../../core/policy/canonicals.ts";
import type { CompiledPolicy, CompiledRule } from "../../core/policy/compile.ts";
import { readablePath } from "../../core/policy/describe.ts";
import { isNoindex } from "../../core/policy/policy.ts";
import { clip, series } from "../../core/words.ts";
import { factsOf, marksNow, type UrlFacts } from "../inspect/affected.ts";
import { MAIN_SEARCH } from "../main-crawlers.ts";
import { CAUSE, type Finding, finding, ruleFinding } from "./finding.ts";

/** A canonical on a host that is not among `hosts` is another site's, of which nothing is known. */
export function* lintCanonicals(policy: CompiledPolicy, hosts: readonly string[]): Generator<Finding> {
  const canonicals = policy.source.canonicals ?? {};
  for (const host of new Set(hosts.length > 0 ? hosts : [""])) {
    const factsAt = (path: string): UrlFacts => factsOf(new URL(absoluteOn(host || "any.invalid", path)), {});
    const next = new Map<string, string>();
    for (const [file, canonical] of Object.entries(canonicals)) {
      const page = factsAt(canonical);
      const isOwn = canonical.startsWith("/") || hosts.includes(page.host);
      const hidesPage = isOwn ? noindexRule(policy, page) : undefined;
      const hidesFile = noindexRule(policy, factsAt(file));
      if (hidesPage)
        yield ruleFinding(
          "canonical-target-noindex",
          hidesPage,
          `gives noindex to ${shown(canonical)}, the canonical of ${shown(file)}, so neither may be listed.`,
          "Take the page out of the rule, or name a page that can be listed.",
          { [CAUSE]: { id: String(hidesPage.index), unit: "file" } },
        );
      if (hidesFile && hidesFile !== hidesPage)
        yield ruleFinding(
          "canonical-file-noindex",
          hidesFile,
          `gives noindex to ${shown(file)}, so search engines may drop it without passing its ranking to ${shown(canonical)}.`,
          "Take the file out of the rule, since the canonical alone asks for the page to be listed in its place.",
          { [CAUSE]: { id: String(hidesFile.index), unit: "file" } },
        );
      const key = isOwn && canonicalKeyOf(policy.source, evaluate(policy, page).spellings);
      const onward = key && factsAt(canonicals[key] ?? key);
      // A page that names itself, as it does to shed its queries, ends the way.
      if (onward && (onward.host !== page.host || onward.target !== page.target)) next.set(file, key);
    }
    yield* loopsAndChains(next, canonicals);
  }
}

/** `next` leads from a file to the entry that sends its canonical on. Each file is visited once. */
function* loopsAndChains(
  next: ReadonlyMap<string, string>,
  canonicals: Readonly<Record<string, string>>,
): Generator<Finding> {
  /** Where a file's way ends. One that runs into a loop has no end. */
  const ends = new Map<string, string | undefined>();
  for (const start of next.keys()) {
    const way: string[] = [];
    let at = start;
    for (; next.has(at) && !ends.has(at); at = next.get(at) ?? at) {
      way.push(at);
      ends.set(at, undefined);
    }
    if (way.includes(at)) {
      const loop = way.slice(way.indexOf(at)).sort().map(shown);
      yield finding(
        "canonical-loop",
        `The canonicals of ${series(loop)} form a loop, so search engines will choose for themselves.`,
        "Remove the entry of the URL that should be listed.",
      );
    }
    const end = next.has(at) ? ends.get(at) : canonicals[at];
    if (end === undefined) continue;
    for (const file of way) {
      ends.set(file, end);
      yield finding(
        "canonical-chain",
        `The canonical of ${shown(file)} is ${shown(canonicals[file] ?? "")}, which has a canonical of its own.`,
        `Name ${shown(end)} directly.`,
        { [CAUSE]: { id: end, unit: "file" } },
      );
    }
  }
}

function noindexRule(policy: CompiledPolicy, url: UrlFacts): CompiledRule | undefined {
  return marksNow(evaluate(policy, url), url)
    .lines.filter(({ crawler }) => crawler === undefined || MAIN_SEARCH.includes(crawler))
    .flatMap(({ directives }) => directives)
    .find(({ directive }) => isNoindex(directive))?.clause.rule;
}

function shown(path: string): string {
  return clip(readablePath(path), 120);
}

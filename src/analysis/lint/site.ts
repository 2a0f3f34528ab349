import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { servedRobots } from "../../core/policy/robots-rules.ts";
import type { Merged } from "../../core/robots/merge/merge.ts";
import { parseRobots } from "../../core/robots/parse.ts";
import { ROBOTS_LIMIT } from "../../core/robots/pattern.ts";
import { clip, series } from "../../core/words.ts";
import type { SiteRobots } from "../site-robots.ts";
import { lintCloudflareBlock } from "./cloudflare-block.ts";
import { type Finding, finding } from "./finding.ts";
import { hiddenNoindex } from "./hidden-noindex.ts";
import { lintRobotsFile } from "./robots-file.ts";
import { lintSiteSignals } from "./site-signals.ts";

/** What crawlers get of a policy that is too large, by what the merge left out. */
export const STILL_SERVED: Record<NonNullable<Merged["leftOut"]>, string> = {
  extras:
    "Its Allow and Disallow lines are in the served file, but its signals and Crawl-delay lines are not.",
  paths: "Only its rules for the whole site, such as an AI opt-out, are in the served file.",
  all: "The site's file is served unchanged, so no disallow or AI opt-out of the policy is in it.",
};

/** Findings about one site's robots.txt, and about the policy as it meets that file. */
export function* lintSite(policy: CompiledPolicy, site: SiteRobots): Generator<Finding> {
  if ("error" in site) {
    yield finding(
      "robots-unavailable",
      `The site's robots.txt could not be fetched: ${site.error}.`,
      "Make the origin answer 200 or 404 there. While it fails, Google stops crawling.",
    );
    return;
  }
  const file = parseRobots(site.bytes);
  if (!file.isRobotsTxt) yield unreadable(site.bytes);
  else if (site.bytes.length > ROBOTS_LIMIT) {
    yield finding(
      "robots-too-large",
      "The site's robots.txt is over 500 KiB, and crawlers ignore the rest.",
      "Shorten it: wildcards can stand for many lines.",
    );
  }
  yield* lintRobotsFile(file, policy.catalogue);
  yield* lintCloudflareBlock(site.bytes, file, policy, site.host);
  yield* lintSiteSignals(policy, file, site.host);
  yield* hiddenNoindex(policy, file, site.host);

  const { leftOut, losses } = servedRobots(policy, site.host, site.bytes);
  if (leftOut) {
    yield finding(
      "robots-merge-too-large",
      `With the policy's lines, robots.txt would pass the 500 KiB that crawlers read, or take too long to work out. ${STILL_SERVED[leftOut]}`,
      "Shorten the site's file, or use fewer paths and fewer different sets of crawlers.",
    );
  }
  for (const { allow, disallow, tokens } of losses) {
    const names = tokens.map((id) => policy.catalogue.crawlers.get(id)?.token ?? clip(id, 40));
    const whom = tokens.includes("*") ? "" : ` to ${series(names)}`;
    yield finding(
      "robots-overlap",
      `Allow: ${clip(allow, 120)} and Disallow: ${clip(disallow, 120)} overlap in a way that robots.txt cannot say, so some of what the first allows is closed${whom}.`,
      "Use fewer wildcards in one of the two.",
    );
  }
}

function unreadable(bytes: Uint8Array): Finding {
  if (bytes.subarray(0, 8).includes(0)) {
    return finding(
      "robots-unreadable",
      "The site's robots.txt is saved as UTF-16, which crawlers cannot read. It counts as no file.",
      "Save it as UTF-8.",
    );
  }
  return finding(
    "robots-unreadable",
    "The site's robots.txt has no robots.txt line in it, and may be an HTML page. It counts as no file.",
    "Serve a plain text file there, or a 404.",
    { severity: "note" },
  );
}

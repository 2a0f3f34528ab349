import { remember } from "../core/collections.ts";
import type { CompiledPolicy } from "../core/policy/compile.ts";
import { servedRobots } from "../core/policy/robots-rules.ts";
import { decidingRule } from "../core/robots/match.ts";
import type { Group, RobotsRule } from "../core/robots/parse.ts";
import { parseRobots, type RobotsFile } from "../core/robots/parse.ts";
import { PatternIndex } from "../core/robots/pattern-index.ts";

/** A site's own robots.txt, with no bytes when it has none, or why it could not be fetched. */
export type SiteRobots = Readonly<{ host: string } & ({ bytes: Uint8Array } | { error: string })>;

/** A site's own robots.txt, and the one that is served under a policy. */
export type RobotsFiles = Readonly<{ own: RobotsFile; served: RobotsFile }>;

/** A file that could not be fetched is taken as empty. */
export function ownBytesOf(site: SiteRobots): Uint8Array {
  return "bytes" in site ? site.bytes : new Uint8Array();
}

export function robotsUnder(policy: CompiledPolicy, site: SiteRobots, now?: number): RobotsFiles {
  const bytes = ownBytesOf(site);
  return { own: parseOnce(bytes), served: parseOnce(servedRobots(policy, site.host, bytes, now).bytes) };
}

const parsed = new WeakMap<Uint8Array, RobotsFile>();

/** One file may stand for many hosts, and is served as it is where the policy adds nothing. */
function parseOnce(bytes: Uint8Array): RobotsFile {
  return remember(parsed, bytes, () => parseRobots(bytes));
}

/** For asking some groups about many targets, which is then quick however long they are. */
export function indexOfLines(groups: readonly Group[]): PatternIndex<RobotsRule> {
  return new PatternIndex(groups.flatMap(({ rules }) => rules));
}

export function decidingLine(lines: PatternIndex<RobotsRule>, target: string): RobotsRule | undefined {
  return decidingRule([{ rules: lines.matching(target) }], target);
}

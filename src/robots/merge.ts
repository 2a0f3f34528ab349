import type { Loss } from "./combine.ts";
import { parseRobots, ROBOTS_LIMIT, type RobotsFile } from "./parse.ts";
import { type Demands, type Plan, planMerge } from "./plan.ts";

export interface Merged {
  readonly bytes: Uint8Array;
  /** The byte ranges of `bytes` that crawlgate wrote. */
  readonly added: readonly (readonly [start: number, end: number])[];
  /** The result would pass what crawlers read, so `bytes` is the site's file unchanged. */
  readonly isTooLarge: boolean;
  readonly losses: readonly Loss[];
}

interface Insertion {
  readonly at: number;
  readonly text: string;
}

const NO_FILE = new Uint8Array();

/**
 * Adds a policy to a site's robots.txt, under one law: for every crawler and URL, the result disallows exactly
 * what the site's file or the policy disallows. It only inserts, so each byte of the site's file stays.
 */
export function mergeRobots(site: Uint8Array, demands: Demands): Merged {
  const tooLarge: Merged = { bytes: site, added: [], isTooLarge: true, losses: [] };
  const file = parseRobots(site);
  if (!file.isRobotsTxt) return mergeRobots(NO_FILE, demands);
  if (site.length > ROBOTS_LIMIT) return tooLarge;
  const plan = planMerge(file, demands);
  if (!plan) return tooLarge;
  const insertions = insertionsFor(plan, file, site.length);
  const size = insertions.reduce((sum, { text }) => sum + text.length, site.length);
  if (size > ROBOTS_LIMIT) return tooLarge;

  const bytes = new Uint8Array(size);
  const added: [number, number][] = [];
  const encoder = new TextEncoder();
  let [read, written] = [0, 0];
  for (const { at, text } of insertions) {
    bytes.set(site.subarray(read, at), written);
    written += at - read;
    read = at;
    encoder.encodeInto(text, bytes.subarray(written));
    added.push([written, written + text.length]);
    written += text.length;
  }
  bytes.set(site.subarray(read), written);
  return { bytes, added, isTooLarge: false, losses: plan.losses };
}

/** The plan as ASCII text to insert, in the order of the file. */
function insertionsFor(
  { withdrawn, insertions, newGroups }: Plan,
  file: RobotsFile,
  end: number,
): Insertion[] {
  // An empty `Allow` opens nothing, yet still ends the list of agents above it as the line that it replaces did.
  const all = [...withdrawn].map(({ start }) => ({ at: start, text: "Allow: # withdrawn by crawlgate: " }));
  for (const [{ agents }, lines] of insertions) {
    all.push({ at: agents.at(-1)?.end ?? end, text: lines });
  }
  if (newGroups.size) {
    const last = file.groups.at(-1);
    // Left open, the file's last group would take in the agents that follow.
    const closer = last && !last.isClosed && !insertions.has(last) ? "\nDisallow:" : "";
    const groups = [...newGroups].map(
      ([lines, names]) => `User-agent: ${names.join("\nUser-agent: ")}${lines}`,
    );
    all.push({ at: end, text: `${closer}${end ? "\n" : ""}# Added by crawlgate\n${groups.join("\n\n")}\n` });
  }
  return all.sort((a, b) => a.at - b.at);
}

export interface ServedLine {
  readonly text: string;
  readonly isAdded: boolean;
}

/** The merged file for a person to read, with crawlgate's lines told from the site's. */
export function linesOf({ bytes, added }: Pick<Merged, "bytes" | "added">): ServedLine[] {
  const decoder = new TextDecoder();
  const lines: ServedLine[] = [];
  let range = 0;
  for (const { index, 1: content = "" } of new TextDecoder("latin1")
    .decode(bytes)
    .matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    if (index === bytes.length) break;
    while ((added[range]?.[1] ?? Number.POSITIVE_INFINITY) <= index) range++;
    const isAdded = content !== "" && (added[range]?.[0] ?? Number.POSITIVE_INFINITY) <= index;
    lines.push({ text: decoder.decode(bytes.subarray(index, index + content.length)), isAdded });
  }
  return lines;
}

import type { Catalogue } from "../../core/crawlers/catalogue.ts";
import { count } from "../../core/words.ts";
import type { BrokenLine, DisallowedFetches } from "./disallowed.ts";

export interface RobotsReport {
  /** What the counts take for granted about when the file held. */
  readonly assumption: string;
  /** The crawlers that made a disallowed fetch, those with most first. */
  readonly crawlers: readonly {
    readonly crawler: string;
    readonly disallowed: number;
    /** Its operator says, or it has been shown, that it may ignore robots.txt. */
    readonly ignoresRobots: boolean;
    readonly lines: readonly BrokenLine[];
  }[];
}

const MOST_LINES_SHOWN = 5;

export function robotsReportOf(fetches: DisallowedFetches, catalogue: Catalogue): RobotsReport {
  const crawlers = [...catalogue.crawlers.values()].flatMap(({ id, ignoresRobots = false }) => {
    const lines = fetches.linesBrokenBy(id);
    const disallowed = lines.reduce((sum, { requests }) => sum + requests, 0);
    return disallowed ? [{ crawler: id, disallowed, ignoresRobots, lines }] : [];
  });
  const { since } = fetches.site;
  const assumption =
    since === undefined
      ? "This assumes that the same robots.txt was served from a day before the log starts. If a line is newer, or the policy is a draft, the crawler broke no rule: give the time of the last change with --robots-since."
      : `This counts from 24 hours after ${new Date(since).toISOString()}, or from when the crawler next fetched robots.txt if that was sooner.`;
  return { assumption, crawlers: crawlers.sort((a, b) => b.disallowed - a.disallowed) };
}

export function formatRobotsReport({ assumption, crawlers }: RobotsReport, catalogue: Catalogue): string[] {
  const fetches = (amount: number): string => count(amount, "fetch", "fetches");
  const body = crawlers.flatMap(({ crawler, disallowed, ignoresRobots, lines }) => [
    `${catalogue.crawlers.get(crawler)?.token}, ${fetches(disallowed)}`,
    ...(ignoresRobots ? ["  Its operator says, or it has been shown, that it may ignore robots.txt."] : []),
    ...lines
      .slice(0, MOST_LINES_SHOWN)
      .flatMap(({ line, text, requests, paths }) => [
        `  ${fetches(requests)} against ${line === null ? "a line that the policy adds" : `line ${line}`}, ${text}`,
        ...paths.map((path) => `    ${path}`),
      ]),
    ...(lines.length > MOST_LINES_SHOWN
      ? [`  and ${count(lines.length - MOST_LINES_SHOWN, "more line")}, which --json lists`]
      : []),
  ]);
  return [...(body.length ? body : ["None."]), assumption];
}

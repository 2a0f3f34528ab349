/** Requests that claimed a crawler. The first three are verdicts and add up to the whole. */
export interface Counts {
  verified: number;
  unverified: number;
  spoofed: number;
  /** Answered 403 or 503. */
  refused: number;
  /** Would have been, outside monitor mode. */
  wouldRefuse: number;
}

/** The traffic of some span of time, in lists of bounded length. */
export interface Tally {
  readonly crawlers: readonly (readonly [id: string, counts: Counts])[];
  /** What verified crawlers fetched, as host and path, most fetched first. */
  readonly paths: readonly (readonly [url: string, requests: number])[];
  readonly hosts: readonly (readonly [host: string, lastSeen: number])[];
}

export const MOST_PATHS = 100;
export const MOST_HOSTS = 50;

export function noCounts(): Counts {
  return { verified: 0, unverified: 0, spoofed: 0, refused: 0, wouldRefuse: 0 };
}

export function sumCounts(all: readonly Counts[]): Counts {
  const sum = noCounts();
  for (const counts of all) for (const key of Object.keys(sum) as (keyof Counts)[]) sum[key] += counts[key];
  return sum;
}

export function claimsIn({
  verified,
  unverified,
  spoofed,
}: Pick<Counts, "verified" | "unverified" | "spoofed">): number {
  return verified + unverified + spoofed;
}

export function sumTallies(tallies: readonly Tally[]): Tally {
  const top = (entries: [string, number][], most: number): [string, number][] =>
    entries.sort((a, b) => b[1] - a[1]).slice(0, most);
  return {
    crawlers: fold(
      tallies.flatMap(({ crawlers }) => crawlers),
      (a, b) => sumCounts([a, b]),
    ),
    paths: top(
      fold(
        tallies.flatMap(({ paths }) => paths),
        (a, b) => a + b,
      ),
      MOST_PATHS,
    ),
    hosts: top(
      fold(
        tallies.flatMap(({ hosts }) => hosts),
        Math.max,
      ),
      MOST_HOSTS,
    ),
  };
}

function fold<T>(entries: readonly (readonly [string, T])[], join: (a: T, b: T) => T): [string, T][] {
  const byKey = new Map<string, T>();
  for (const [key, value] of entries) {
    const held = byKey.get(key);
    byKey.set(key, held === undefined ? value : join(held, value));
  }
  return [...byKey];
}

import type { Budget } from "./budget.ts";
import { covers, lengthen } from "./overlap.ts";
import type { Pattern } from "./pattern.ts";
import { PatternIndex } from "./pattern-index.ts";
import type { SiteRules } from "./site-rules.ts";

/** A pattern that may reopen what a closure closes. */
export interface Opening {
  readonly pattern: Pattern;
}

/** A pattern that is closed except where an opening which lifts it matches too. Only longer or equal ones can. */
export interface Closure {
  readonly pattern: Pattern;
  readonly isLiftedBy: (opening: Opening) => boolean;
}

/** What one source, the site's file or the policy, disallows for one crawler. */
export interface Restrictions {
  readonly closures: readonly Closure[];
  readonly openings: readonly Opening[];
}

/** An `Allow` that could not be kept whole beside a `Disallow`, so that more is closed than was asked. */
export interface Loss {
  readonly allow: string;
  readonly disallow: string;
}

/** What has to change in a site's rules. Patterns are given by their text. */
export interface Combined {
  /** All the `Allow` lines that are wanted. One of the site's that is not among them has to go. */
  readonly allows: readonly string[];
  /** The `Disallow` lines that are wanted beside the site's own. */
  readonly disallows: readonly string[];
  /** The whole site is closed, so the site's own lines no longer matter. */
  readonly closesAll: boolean;
  readonly losses: readonly Loss[];
}

/** An `Allow` line that is wanted, with the openings that are known to contain it. */
interface Candidate {
  readonly pattern: Pattern;
  readonly within: readonly Opening[];
  /** The site's own lines cannot be at odds with each other, so they are held against the policy alone. */
  readonly isSites: boolean;
}

/** What is to be written for a candidate. */
interface Settlement {
  readonly isKept: boolean;
  readonly disallows: readonly Pattern[];
  readonly followUps: readonly Candidate[];
  readonly losses: readonly Loss[];
}

/**
 * Lines that, by longest match, disallow exactly what the site's rules or the policy disallow.
 *
 * Every closure becomes a `Disallow`. The trouble is an `Allow` that outranks a closure which it does not lift.
 * If it lies wholly inside that closure it is dropped. Otherwise their overlap is closed again by a longer line.
 * Either way, the closure's own exceptions are then written out at a rank that wins, and checked in their turn.
 */
export function combine(site: SiteRules, policy: Restrictions, budget: Budget): Combined {
  const isAllClosed = ({ pattern, isLiftedBy }: Closure): boolean =>
    pattern.text === "/" && !policy.openings.some(isLiftedBy);
  if (policy.closures.some(isAllClosed)) return { allows: [], disallows: ["/"], closesAll: true, losses: [] };

  const policyClosures = new PatternIndex(
    site.openings.length || policy.openings.length ? policy.closures : [],
  );
  const openings = new PatternIndex([...site.openings, ...policy.openings]);
  const disallows = policy.closures.map(({ pattern }) => pattern);
  const allows: Pattern[] = [];
  const losses: Loss[] = [];

  const queue = new Map<string, Candidate>();
  const enqueue = (candidate: Candidate): void => {
    if (!queue.has(candidate.pattern.text)) queue.set(candidate.pattern.text, candidate);
  };
  for (const opening of site.openings)
    enqueue({ pattern: opening.pattern, within: [opening], isSites: true });
  for (const opening of policy.openings)
    enqueue({ pattern: opening.pattern, within: [opening], isSites: false });

  for (const candidate of queue.values()) {
    const { pattern, within, isSites } = candidate;
    const near = [...policyClosures.near(pattern), ...(isSites ? [] : site.closures.near(pattern))];
    budget.spend(near.length);
    const rivals = near.filter(
      (rival) => rival.pattern.text.length <= pattern.text.length && !within.some(rival.isLiftedBy),
    );
    const settlement = settle(candidate, rivals, rivals.length ? openings.near(pattern) : [], budget);
    if (settlement.isKept) allows.push(pattern);
    disallows.push(...settlement.disallows);
    losses.push(...settlement.losses);
    settlement.followUps.forEach(enqueue);
  }
  const textsOf = (patterns: readonly Pattern[]): string[] => [...new Set(patterns.map(({ text }) => text))];
  return { allows: textsOf(allows), disallows: textsOf(disallows), closesAll: false, losses };
}

function settle(
  candidate: Candidate,
  rivals: readonly Closure[],
  openings: readonly Opening[],
  budget: Budget,
): Settlement {
  const { pattern, within } = candidate;
  const lossTo = (rival: Closure): Loss => ({ allow: pattern.text, disallow: rival.pattern.text });
  const disallows: Pattern[] = [];
  const followUps: Candidate[] = [];
  const losses: Loss[] = [];
  const dropped = (rival: Closure): Settlement => ({
    isKept: false,
    disallows: [],
    followUps: [],
    losses: [lossTo(rival)],
  });

  /** Writes out the part of `area` that a rival's exceptions open, at the area's own rank. */
  const reopen = (area: Pattern, rival: Closure, exceptions: readonly Opening[]): void => {
    for (const exception of exceptions) {
      if (exception.pattern.text.length >= area.text.length) continue; // It wins as it stands.
      for (const piece of budget.overlap(area, exception.pattern) ?? [undefined]) {
        const longer = piece && lengthen(piece, area.text.length);
        if (longer) followUps.push({ pattern: longer, within: [...within, exception], isSites: false });
        else losses.push(lossTo(rival));
      }
    }
  };

  // A rival that swallows the candidate whole goes first, since it makes the others moot.
  const swallows = (rival: Closure): number => Number(covers(rival.pattern, pattern));
  for (const rival of rivals.toSorted((a, b) => swallows(b) - swallows(a))) {
    if (!budget.spend(openings.length)) return dropped(rival);
    const exceptions = openings.filter(rival.isLiftedBy);
    const isExcepted = (piece: Pattern): boolean =>
      exceptions.some((exception) => covers(exception.pattern, piece));
    if (isExcepted(pattern)) continue;
    if (swallows(rival)) {
      reopen(pattern, rival, exceptions);
      return { isKept: false, disallows: [], followUps, losses };
    }
    for (const piece of budget.overlap(pattern, rival.pattern) ?? [undefined]) {
      if (piece && isExcepted(piece)) continue;
      const longer = piece && lengthen(piece, pattern.text.length + 1);
      if (!longer) return dropped(rival);
      disallows.push(longer);
      reopen(longer, rival, exceptions);
    }
  }
  return { isKept: true, disallows, followUps, losses };
}

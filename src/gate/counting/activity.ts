import type { Action } from "../../core/engine.ts";
import { HOUR } from "../../core/time.ts";
import type { Verdict } from "../../core/verify/verdict.ts";

/** A claim that was refused or not verified. Repeats from one address are one row, with a count. */
export type ActivityRow = Readonly<{
  /** The time of the latest, which the other fields describe. */
  at: number;
  count: number;
  /** The count by the start of each hour. Without it, all of the count falls in the hour of `at`. */
  byHour?: Readonly<Record<string, number>>;
  crawler: string;
  verdict: Verdict["kind"];
  action: Action;
  /** What enforce mode does, which differs from `action` only in monitor mode. */
  enforcedAction: Action;
  reason: string;
  address?: string;
  network?: string;
  host: string;
  path: string;
  /** Where a rule went by the query, which is not kept: a made-up target that the same rule matches. */
  similarTarget?: string;
  userAgent: string;
}>;

/** Refused requests and the others each have this much room, so that neither can push the other out. */
export const ROOM = 300;
/** Of each room, this much goes to the busiest rows, so that a flood of one-offs cannot hide a tool. */
const ROOM_FOR_BUSIEST = 100;

export function activityKeyOf({
  crawler,
  address,
  verdict,
  action,
  enforcedAction,
}: Omit<ActivityRow, "count">): string {
  return `${crawler} ${address} ${verdict} ${action} ${enforcedAction}`;
}

/** The rows to keep, newest first, with repeats joined. */
export function keptActivity(rows: readonly ActivityRow[]): ActivityRow[] {
  const byKey = new Map<string, ActivityRow>();
  for (const row of rows.toSorted((a, b) => b.at - a.at)) {
    const later = byKey.get(activityKeyOf(row));
    byKey.set(activityKeyOf(row), later ? joined(later, row) : row);
  }
  const all = [...byKey.values()];
  const kept = new Set(
    [true, false].flatMap((isLetThrough) =>
      fitted(all.filter(({ enforcedAction }) => (enforcedAction === "pass") === isLetThrough)),
    ),
  );
  return all.filter((row) => kept.has(row));
}

/** The part of a row that falls in the hour of `since` or later, if any does. */
export function rowSince(row: ActivityRow, since: number): ActivityRow | undefined {
  if (row.at < since) return undefined;
  const hours = Object.entries(hoursOf(row)).filter(([start]) => Number(start) + HOUR > since);
  return {
    ...row,
    count: hours.reduce((sum, [, count]) => sum + count, 0),
    byHour: Object.fromEntries(hours),
  };
}

function fitted(newestFirst: readonly ActivityRow[]): ActivityRow[] {
  const busiest = newestFirst.toSorted((a, b) => b.count - a.count).slice(0, ROOM_FOR_BUSIEST);
  return [...new Set([...busiest, ...newestFirst])].slice(0, ROOM);
}

function joined(later: ActivityRow, earlier: ActivityRow): ActivityRow {
  const byHour = { ...hoursOf(later) };
  for (const [start, count] of Object.entries(hoursOf(earlier))) byHour[start] = (byHour[start] ?? 0) + count;
  return { ...later, count: later.count + earlier.count, byHour };
}

function hoursOf({ at, count, byHour }: ActivityRow): Readonly<Record<string, number>> {
  return byHour ?? { [at - (at % HOUR)]: count };
}

import { DAY } from "../../core/time.ts";
import { SPANS, type Span, startOf } from "../ledger/traffic-store.ts";
import { Problem } from "./admin.ts";

/** A run of hours or days, in UTC. The last may still be going on. */
export type Period = Readonly<{
  /** As in `7d` or `2027-01`. */
  name: string;
  span: Span;
  from: number;
  count: number;
}>;

type RecentPeriod = Pick<Period, "span" | "count"> & { readonly words: string };

export const RECENT_PERIODS: Readonly<Record<string, RecentPeriod>> = {
  "24h": { span: "hour", count: 24, words: "24 hours" },
  "7d": { span: "day", count: 7, words: "7 days" },
  "30d": { span: "day", count: 30, words: "30 days" },
  "90d": { span: "day", count: 90, words: "90 days" },
};

export function periodNamed(name: string, now: number): Period {
  const recent = Object.hasOwn(RECENT_PERIODS, name) && RECENT_PERIODS[name];
  if (recent) {
    const { span, count } = recent;
    return { name, span, count, from: startOf(span, now) - (count - 1) * SPANS[span].length };
  }
  if (monthsKept(now).includes(name)) return monthAt(Date.parse(name), now);
  const names = [...Object.keys(RECENT_PERIODS), ...monthsKept(now)];
  throw new Problem("bad-request", `The period must be one of: ${names.join(", ")}.`);
}

/** The months whose every day is still kept, the newest first. */
export function monthsKept(now: number): string[] {
  const months: string[] = [];
  for (let month = monthAt(now, now); month.from > now - SPANS.day.kept; month = monthAt(month.from - 1, now))
    months.push(month.name);
  return months;
}

export function periodBefore(period: Period, now: number): Period {
  const { name, span, from, count } = period;
  return Object.hasOwn(RECENT_PERIODS, name)
    ? { ...period, from: from - count * SPANS[span].length }
    : monthAt(from - 1, now);
}

export function endOfPeriod({ span, from, count }: Period): number {
  return from + count * SPANS[span].length;
}

/** As in "the last 7 days" or "January 2027". */
export function periodWords(name: string): string {
  const recent = RECENT_PERIODS[name]?.words;
  return recent
    ? `the last ${recent}`
    : new Date(name).toLocaleDateString("en-GB", { month: "long", year: "numeric", timeZone: "UTC" });
}

function monthAt(time: number, now: number): Period {
  const date = new Date(time);
  const [year, month] = [date.getUTCFullYear(), date.getUTCMonth()];
  const from = Date.UTC(year, month);
  const end = Math.min(Date.UTC(year, month + 1), startOf("day", now) + DAY);
  return { name: date.toISOString().slice(0, 7), span: "day", from, count: (end - from) / DAY };
}

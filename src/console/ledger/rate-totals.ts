import type { AllowanceUse } from "../../core/limiter.ts";
import type { BatchReply } from "../../gate/counting/counter.ts";
import { sumByName } from "../../gate/counting/tally.ts";

/** Adds up what all isolates have given out of each rate limit. It lives in memory, since a minute is all that counts. */
export class RateTotals {
  #uses: readonly AllowanceUse[] = [];

  /** Gives the allowances that are used up, each until enough of its isolates' minutes have ended. */
  add(uses: readonly AllowanceUse[], now: number): BatchReply["exhausted"] {
    this.#uses = [...this.#uses, ...uses].filter(({ endsAt }) => endsAt > now);
    return sumByName(
      this.#uses.map((use) => [use.key, use]),
      exhaustedUntil,
    ).filter(([, until]) => until > now);
  }
}

function exhaustedUntil(uses: AllowanceUse[]): number {
  let used = 0;
  for (const use of uses.sort((a, b) => b.endsAt - a.endsAt)) {
    used += use.used;
    if (used >= use.perMinute) return use.endsAt;
  }
  return 0;
}

import { Limiter } from "../../core/limiter.ts";
import { MINUTE } from "../../core/time.ts";

/** Counts rate limits by the times in a log, as one isolate that saw every request would. */
export class LogLimiter {
  #now = 0;
  #limiter = new Limiter(() => this.#now);

  /** The limiter for a request that was logged at this time. */
  at(time: number): Limiter {
    // Lines are a few seconds out of order as a rule. A longer step back is the start of an older file.
    if (time < this.#now - MINUTE) this.#limiter = new Limiter(() => this.#now);
    this.#now = time;
    return this.#limiter;
  }
}

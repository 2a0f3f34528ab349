import { remember } from "../core/collections.ts";
import type { Outcome } from "../core/engine.ts";
import { isPolicyFile } from "../core/engine.ts";
import { addsKnownUrls, digestOfMarks, marksText } from "../core/known-url.ts";
import { canonicalLinks } from "../core/policy/canonicals.ts";
import type { ChangeTimes } from "../core/policy/footprint.ts";
import { digestOfRules } from "../core/policy/footprint.ts";
import type { Marks } from "../core/policy/marks.ts";
import { DAY, MINUTE } from "../core/time.ts";
import type { Verdict } from "../core/verify/verdict.ts";
import type { Answer } from "./counting/report.ts";
import type { Marked } from "./mark.ts";
import { VALIDATORS, withoutHeaders } from "./upstream.ts";

// A 304 never hides a change: a search or AI crawler gets one only if its copy has today's marks.
//
// Where a rule may mark a URL, such a crawler is given one validator, a weak ETag that wraps the origin's own with a
// digest of those rules. While the digest holds, the origin is asked with its own. A date says nothing about rules, so
// it counts only if it is later than their last change.

const IF_NONE_MATCH = "if-none-match";
const IF_MODIFIED_SINCE = "if-modified-since";
const WRAPPED = /"crawlgate\.(\w+)\.(\w+)\.([ed])((?:[\w!'()*.~-]|%[2-7][\dA-F])+)"/;
/** For so long after a save, some isolate may still serve the policy before it. */
export const SPREADS_IN_MS = 3 * MINUTE;
/** A crawler that has not come back for so long is taken to have dropped its copy. */
const COPIES_LAST_MS = 90 * DAY;

/** One of the origin's validators: its ETag, or else the date of its `Last-Modified`. */
type Validator = Readonly<{ kind: "e" | "d"; value: string }>;

/** Whether a claim is of a crawler that keeps what it fetches. People's apps and agents keep the origin's validators. */
export function keepsCopies({ crawler, reason }: Verdict): boolean {
  return reason !== "shared" && addsKnownUrls(crawler);
}

export function isConditional({ headers }: Request): boolean {
  return headers.has(IF_NONE_MATCH) || headers.has(IF_MODIFIED_SINCE);
}

/** One crawler's GET or HEAD, from the conditions that it sends to the validator that it is given. */
export class Revalidation {
  readonly #outcome: Outcome;
  readonly #digest: string;
  /** The response gets a wrapped ETag. */
  #wraps: boolean;
  #isConditional = false;
  /** What the crawler's ETag says of its copy, if the digest still holds. */
  #copy: Readonly<{ marks: string; validator: Validator }> | undefined;

  constructor(outcome: Outcome) {
    const digest = digestOfRules(outcome.policy, outcome.spellings);
    this.#outcome = outcome;
    this.#digest = digest.toString(36);
    this.#wraps = digest !== 0;
  }

  /** A conditional request with only those conditions on which a 304 would be true. */
  async ask(request: Request, changeTimes: () => Promise<ChangeTimes>, now: number): Promise<Request> {
    const [tag, date] = [request.headers.get(IF_NONE_MATCH), request.headers.get(IF_MODIFIED_SINCE)];
    this.#isConditional = true;
    const [, digest, marks = "", kind, value = ""] = WRAPPED.exec(tag ?? "") ?? [];
    if (digest === undefined) {
      const stale = this.#wraps ? [IF_NONE_MATCH] : [];
      if (date === null || this.#isAfterChanges(Date.parse(date), await changeTimes(), now))
        return withoutHeaders(request, stale);
      // The origin's date may never be late enough. With an ETag, the crawler can have a 304 next time.
      this.#wraps ||= tag === null;
      return withoutHeaders(request, [...stale, IF_MODIFIED_SINCE]);
    }
    const whole = withoutHeaders(request, VALIDATORS);
    if (digest !== this.#digest) return whole;
    const validator: Validator = { kind: kind === "e" ? "e" : "d", value: decodeURIComponent(value) };
    [this.#copy, this.#wraps] = [{ marks, validator }, true];
    whole.headers.set(kind === "e" ? IF_NONE_MATCH : IF_MODIFIED_SINCE, validator.value);
    return whole;
  }

  /** Whether the response should go without marks: a 304 may lack the type or the header that chose those of the copy. */
  wouldMislead(response: Response): boolean {
    if (response.status !== 304 || !this.#isConditional || this.#digest === "0") return false;
    return this.#copy?.marks !== digestOf(this.#outcome.marksOn(response)) && !this.isOutdatedBy(response);
  }

  /** Whether a 304 has a header that a rule goes by, and that the origin did not send with the crawler's copy. */
  isOutdatedBy(response: Response): boolean {
    const [outcome, copy] = [this.#outcome, this.#copy];
    if (response.status !== 304 || !copy) return false;
    const showsHeader = [...outcome.rulesFor(response)].some(({ source }) => source.header);
    return (
      showsHeader && [true, false].every((fits) => digestOf(outcome.marksOn(response, fits)) !== copy.marks)
    );
  }

  /** The site's response, or its copy with marks, with the validator that the crawler is to keep. */
  answer(site: Response, marked: Marked | undefined): Answer {
    const { response = site, marks } = marked ?? {};
    const copyDigest = site.status === 304 ? this.#copy?.marks : undefined;
    return { response: this.#wrapped(response, marks, response !== site), marks, copyDigest };
  }

  /** `isOwn` says that the response's headers can be changed. */
  #wrapped(response: Response, marks: Marks | undefined, isOwn: boolean): Response {
    const { status, headers } = response;
    if (!this.#wraps || !(status === 304 || response.ok)) return response;
    const copy = status === 304 ? this.#copy : undefined;
    // A 304 for a date does not show that the crawler's copy is the one that the origin's ETag names.
    const validator = status === 304 ? copy?.validator : validatorIn(headers);
    if (status !== 304 && !validator) return response;
    const wrapped = isOwn ? response : new Response(response.body, response);
    // Where no rule is left, the origin's own validators are true as well.
    if (this.#digest !== "0") wrapped.headers.delete("last-modified");
    const marksDigest = copy?.marks ?? (marks ? digestOf(asSent(marks, response)) : "0");
    const value = validator && validator.kind + encodeURIComponent(validator.value);
    if (!value) wrapped.headers.delete("etag");
    else if (this.#digest !== "0" || validator?.kind === "d")
      wrapped.headers.set("etag", `W/"crawlgate.${this.#digest}.${marksDigest}.${value}"`);
    return wrapped;
  }

  /** Whether a copy with this date was fetched under today's rules. A copy is never older than its `Last-Modified`. */
  #isAfterChanges(date: number, times: ChangeTimes, now: number): boolean {
    const isAfter = (time: number): boolean => date > time + SPREADS_IN_MS && date <= now;
    const isPast = (time = 0): boolean => now - time > COPIES_LAST_MS || isAfter(time);
    const { policy, location } = this.#outcome;
    if (this.#digest !== "0" && !isAfter(times.marksChangedAt ?? now)) return false;
    // A rate limit takes its Crawl-delay out of robots.txt when it ends, with no save.
    if (isPolicyFile(location)) return !policy.hasRateLimits && isPast(times.filesChangedAt);
    return this.#digest !== "0" || isPast(times.marksRemovedAt);
  }
}

function validatorIn(headers: Headers): Validator | undefined {
  const tag = headers.get("etag");
  if (tag) return { kind: "e", value: tag };
  const date = headers.get("last-modified");
  return date ? { kind: "d", value: date } : undefined;
}

/** A copy that has the origin's own canonical lacks the policy's, and a bare 304 must not bring it that one. */
function asSent(marks: Marks, response: Response): Marks {
  const isSent = !marks.canonical || canonicalLinks(response).includes(marks.canonical);
  return isSent ? marks : { ...marks, canonical: undefined };
}

const digests = new WeakMap<Marks, string>();

function digestOf(marks: Marks): string {
  return remember(digests, marks, () => digestOfMarks(marksText(marks)));
}

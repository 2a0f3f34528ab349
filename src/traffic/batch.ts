import type { ActivityRow } from "./activity.ts";
import type { Tally } from "./tally.ts";

/** What an isolate tells the ledger. During a deploy, one of the first release sends only the first two fields. */
export interface Batch {
  readonly tally: Tally;
  /** The rows of Activity, under the name that the first release knows. */
  readonly sightings: readonly ActivityRow[];
  /** In the order in which they were answered. */
  readonly fetches?: readonly (CrawlerFetch | RobotsRead)[];
  readonly allowances?: readonly AllowanceUse[];
  readonly arrivals?: readonly (readonly [host: string, Arrivals])[];
}

/** How real crawlers' requests reached a host: from their own addresses, or forwarded from them by a stranger. */
export interface Arrivals {
  direct: number;
  forwarded: number;
}

export interface BatchReply {
  /** The allowances that all isolates together have used up, each with when it is free again. */
  readonly exhausted: readonly (readonly [key: string, until: number])[];
  /** How long to keep the next batch back, if the ledger is busy or near a quota. */
  readonly pauseMs: number;
}

/** A verified crawler's request for anything but robots.txt, and what it got. */
export interface CrawlerFetch {
  readonly crawler: string;
  readonly at: number;
  /** The scheme and authority, as in `https://example.com`. */
  readonly origin: string;
  readonly host: string;
  /** The canonical path and query. */
  readonly target: string;
  readonly status: number;
  /** Absent when crawlgate refused the request. */
  readonly answer?: SiteAnswer;
}

/** What rules need to know of the site's response, and the marks that it was given. */
export interface SiteAnswer {
  readonly mediaType: string;
  /** As `marksText` writes them. */
  readonly marks: string;
  /** The response headers that some rule went by. No other header is kept. */
  readonly headers?: Readonly<Record<string, string>>;
  /** It is a page, yet paywall markup could not go into it. */
  readonly refusesMarkup?: true;
}

/** A verified crawler was given robots.txt. */
export interface RobotsRead {
  readonly crawler: string;
  readonly at: number;
  readonly host: string;
  /** The policy's revision in the isolate that served it. */
  readonly revision: number;
  /** The file as it was served. Absent after a 304. */
  readonly file?: Uint8Array;
  /** Why the policy's lines could not be merged into it, if they could not. */
  readonly unmerged?: string;
}

/** How much of a rate limit's allowance one isolate has given out since its last batch. */
export interface AllowanceUse {
  readonly key: string;
  readonly perMinute: number;
  readonly used: number;
  /** When that isolate's minute ends. */
  readonly endsAt: number;
}

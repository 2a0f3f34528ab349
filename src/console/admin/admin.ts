import type { Log, Platform, Tasks } from "../../core/platform.ts";
import { messageOf } from "../../core/platform.ts";
import type { PolicyIssue } from "../../core/policy/input/validate.ts";
import type { Deployment } from "../../gate/config.ts";
import type { FeedStore } from "../../gate/feeds/store.ts";
import type { Upstream } from "../../gate/upstream.ts";
import type { Verifier } from "../../gate/verifier.ts";
import type { LedgerStores } from "../ledger/stores.ts";

/** What work in the ledger has at hand, whether the cron or an owner asked for it. */
export type Installation = Readonly<{
  platform: Platform;
  ledger: LedgerStores;
  feeds: FeedStore;
  deployment: Deployment;
  tasks: Tasks;
  /** The origin at which an owner opened the dashboard or the API: in this call, or for the cron, last time. */
  openedAt: string;
  upstream: Upstream;
}>;

/** Enough for work that does not ask the site. */
export type Records = Pick<Installation, "ledger" | "platform">;

/** Someone whose credential the Worker has checked. */
export type Caller = Readonly<{
  /** As History will name them. */
  author: string;
  /** False for `READ_TOKEN`. */
  mayChange: boolean;
  /** In a session: what the dashboard's forms hold, and whether this request must have it. */
  formToken?: string;
  needsFormToken?: boolean;
}>;

/** The installation as one signed-in owner reaches it. */
export interface Admin extends Installation {
  readonly caller: Caller;
  readonly verifier: Verifier;
}

export function requireRightToChange({ caller }: Pick<Admin, "caller">): void {
  if (caller.mayChange) return;
  throw new Problem("forbidden", "The read-only token cannot change anything. Use the admin token for that.");
}

/** Something that cannot be done, in words for whoever asked. The API sends it as JSON, the dashboard as a page. */
export class Problem extends Error {
  readonly kind: ProblemKind;
  readonly issues: readonly PolicyIssue[] | undefined;
  /** Why the site could not be fetched, for a client that words the sentence itself. */
  reason?: string;

  constructor(kind: ProblemKind, message: string, issues?: readonly PolicyIssue[]) {
    super(message);
    this.kind = kind;
    this.issues = issues;
  }
}

export const STATUS_OF = {
  "bad-request": 400,
  "not-signed-in": 401,
  forbidden: 403,
  "not-found": 404,
  "stale-revision": 412,
  "too-large": 413,
  "invalid-policy": 422,
  // Not 502, since Cloudflare replaces the body of a 502 with its own page.
  "site-failed": 424,
  "no-revision": 428,
  fault: 500,
  unavailable: 503,
} as const;
export type ProblemKind = keyof typeof STATUS_OF;

/** Any other error is a fault, which is logged. */
export function problemFrom(error: unknown, path: string, log: Log): Problem {
  if (error instanceof Problem) return error;
  log("fault", { path, error: messageOf(error) });
  return new Problem("fault", "Something went wrong in crawlgate. The Worker's logs have the details.");
}

export function problemAsJson({ kind, message, issues, reason }: Problem): Response {
  const response = Response.json({ error: message, issues, reason }, { status: STATUS_OF[kind] });
  if (kind === "not-signed-in") response.headers.set("www-authenticate", "Bearer");
  if (kind === "unavailable") response.headers.set("retry-after", "60");
  return response;
}

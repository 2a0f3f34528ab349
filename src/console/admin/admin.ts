import type { Platform, Tasks } from "../../core/platform.ts";
import type { PolicyIssue } from "../../core/policy/input/validate.ts";
import type { Deployment } from "../../gate/config.ts";
import type { FeedStore } from "../../gate/feeds/store.ts";
import type { Upstream } from "../../gate/upstream.ts";
import type { Verifier } from "../../gate/verifier.ts";
import type { LedgerStores } from "../ledger/stores.ts";

/** What work in the ledger has at hand, whether the cron or an owner asked for it. */
export interface Installation {
  readonly platform: Platform;
  readonly ledger: LedgerStores;
  readonly feeds: FeedStore;
  readonly deployment: Deployment;
  readonly tasks: Tasks;
}

/** Someone whose credential the Worker has checked. */
export interface Caller {
  /** As History will name them. */
  readonly author: string;
  /** False for `READ_TOKEN`. */
  readonly mayChange: boolean;
  /** In a session: what the dashboard's forms hold, and whether this request must have it. */
  readonly formToken?: string;
  readonly needsFormToken?: boolean;
}

/** The installation as one signed-in owner reaches it. */
export interface Admin extends Installation {
  readonly caller: Caller;
  /** The origin at which they opened the dashboard or the API. */
  readonly openedAt: string;
  readonly upstream: Upstream;
  readonly verifier: Verifier;
}

export function requireRightToChange({ caller }: Pick<Admin, "caller">): void {
  if (!caller.mayChange)
    throw new Problem(
      "forbidden",
      "The read-only token cannot change anything. Use the admin token for that.",
    );
}

export type ProblemKind =
  | "bad-request"
  | "not-signed-in"
  | "forbidden"
  | "not-found"
  | "stale-revision"
  | "no-revision"
  | "too-large"
  | "invalid-policy"
  | "site-failed"
  | "unavailable"
  | "fault";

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

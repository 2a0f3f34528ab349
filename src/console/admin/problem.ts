import type { PolicyIssue } from "../../core/policy/input/validate.ts";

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

export interface Warning {
  readonly code:
    | "unread"
    | "resource-disallowed"
    | "xhr-disallowed"
    | "wildcard-group-reading"
    | "noindex-unseen"
    | "too-large"
    | "json-ld-unreadable"
    | "paywall-part-only"
    | "paywall-selector-unmatched"
    | "curly-quotes"
    | "directive-unreadable"
    | "directive-ignored"
    | "header-ambiguous"
    | "canonical-elsewhere"
    | "refresh-redirect"
    | "partial-nosnippet"
    | "signal-unreadable";
  readonly message: string;
}

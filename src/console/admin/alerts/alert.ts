/** Something that needs the owner's attention. Codes are public, and are never renamed. */
export interface Alert {
  readonly code:
    | "configuration"
    | "no-origin"
    | "workers-dev-copy"
    | "site-out-of-search"
    | "unpublished"
    | "proxy-in-front"
    | "search-errors"
    | "crawler-stopped"
    | "quota-near"
    | "feed-failing"
    | "feed-stale"
    | "feed-entries-skipped"
    | "robots-too-large"
    | "robots-unmerged"
    | "webhook-failing";
  /** Where several can have one code: the crawler, host or quota that this one is about. */
  readonly subject?: string;
  readonly message: string;
  readonly fix: string;
  /** Where it is mended: a path of the dashboard, or the URL of Cloudflare's. */
  readonly link: { readonly text: string; readonly to: string };
}

export const CLOUDFLARE: Alert["link"] = {
  text: "Open Cloudflare's dashboard",
  to: "https://dash.cloudflare.com/",
};

import { series } from "../../../core/words.ts";
import type { FeedStatus } from "../feeds.ts";
import { type Alert, CLOUDFLARE } from "./alert.ts";

const FEEDS_PAGE: Alert["link"] = { text: "See the address feeds", to: "/crawlers/feeds" };

export function* feedAlerts(feeds: readonly FeedStatus[]): Generator<Alert> {
  const names = (test: (feed: FeedStatus) => boolean): string =>
    series(feeds.filter(test).map(({ id }) => id));
  const failing = names(({ error }) => error !== undefined);
  if (failing) {
    yield {
      code: "feed-failing",
      message: `The last refresh failed for ${failing}. The last good list still verifies, but cannot prove a fake.`,
      fix: "Read the error. If a feed has moved, give its new URL in the settings.",
      link: FEEDS_PAGE,
    };
  }
  const stale = names(({ error, age, fresh }) => error === undefined && age !== null && !fresh);
  if (stale) {
    yield {
      code: "feed-stale",
      message: `There has been no refresh for over a day of ${stale}.`,
      fix: "Check that the Worker's cron trigger exists, and that its runs succeed.",
      link: CLOUDFLARE,
    };
  }
  const flawed = names(({ skipped }) => skipped.length > 0);
  if (flawed) {
    yield {
      code: "feed-entries-skipped",
      message: `Entries that are malformed or too wide were left out of ${flawed}.`,
      fix: "If real requests from them are refused, trust those addresses.",
      link: FEEDS_PAGE,
    };
  }
}

import { wholeSiteLosses } from "../../../analysis/lint/out-of-search.ts";
import { STILL_SERVED } from "../../../analysis/lint/site.ts";
import { additionsFor, servedRobots } from "../../../core/policy/robots-rules.ts";
import { DAY, SECOND } from "../../../core/time.ts";
import type { Installation } from "../admin.ts";
import type { Current } from "../revisions.ts";
import { type Alert, CLOUDFLARE } from "./alert.ts";

/** A save is given this long to reach KV before it counts as stuck. */
const PUBLISHING_MS = 15 * SECOND;

/** Ways in which the policy does more than an owner could want, or is not being served. */
export function* policyAlerts(
  { ledger, platform, deployment }: Installation,
  { revision, compiled }: Current,
): Generator<Alert> {
  // The cron has no request to take the site's host from. Without SITE, the public host is taken to be the shortest.
  const hosts = deployment.sites.length
    ? deployment.sites.map((site) => new URL(site).hostname)
    : [...ledger.robots.hosts.keys()].sort((a, b) => a.length - b.length);
  for (const { message, fix, rule = 0 } of wholeSiteLosses(compiled, hosts).slice(0, 1))
    yield {
      code: "site-out-of-search",
      message,
      fix,
      link: { text: `Edit rule ${rule + 1}`, to: `/rules/${rule + 1}` },
    };

  const publication = ledger.publisher.state;
  const [latest] = ledger.history.list(1);
  const isLate = publication.revision < revision && platform.now() - (latest?.savedAt ?? 0) > PUBLISHING_MS;
  if (isLate || publication.error) {
    yield {
      code: "unpublished",
      message: `Revision ${revision} is saved but not yet published${publication.error ? ` (${publication.error})` : ""}, so most requests still get an earlier policy.`,
      fix: "crawlgate keeps trying. If this stays, check the account's daily quota of KV writes.",
      link: CLOUDFLARE,
    };
  }

  for (const [host, { versions, seenAt, unmerged }] of ledger.robots.hosts) {
    if (unmerged && additionsFor(compiled, host, platform.now())) {
      yield {
        code: "robots-unmerged",
        subject: host,
        message: `Your rules are missing from the robots.txt of ${host}, because ${unmerged}.`,
        fix: "Have the site's server answer /robots.txt itself, whole and without compression.",
        link: { text: "See what is served", to: "/inspect/robots" },
      };
    }
    const newest = versions.at(-1);
    if (newest === undefined || platform.now() - seenAt > 7 * DAY) continue;
    // Merging the served file again adds just what was left out of it.
    const { leftOut } = servedRobots(compiled, host, ledger.robots.bytes(host, newest));
    if (!leftOut) continue;
    yield {
      code: "robots-too-large",
      subject: host,
      message: `With all of the policy's lines, the robots.txt of ${host} would pass 500 KiB. ${STILL_SERVED[leftOut]}`,
      fix: "Shorten the site's file, or use fewer paths in rules that disallow.",
      link: { text: "See what is served", to: "/inspect/robots" },
    };
  }
}

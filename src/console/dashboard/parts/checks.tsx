import type { FC } from "hono/jsx";
import { type Crawler, canBeDisproved } from "../../../core/crawlers/crawler.ts";

/** The ways in which a claim to be this crawler can be proved. */
export const Checks: FC<{ crawler: Crawler }> = ({ crawler }) => {
  const { feeds = [], hosts = [], ranges = [], signatureAgents = [], honestClients, robotsOnly } = crawler;
  if (robotsOnly) return <span class="aside">A robots.txt name only: it fetches nothing</span>;
  const checks = [
    feeds.length > 0 && "Address feed",
    ranges.length > 0 && "Fixed addresses",
    hosts.length > 0 && "Reverse DNS",
    signatureAgents.length > 0 && "Signature",
  ].filter(Boolean);
  if (checks.length === 0) return <span class="aside">No way to check: it stays unverified</span>;
  const remarks = [
    hosts.length > 2 ? `${hosts[0]} and ${hosts.length - 1} more` : hosts.join(", "),
    (honestClients === true || !canBeDisproved(crawler)) && "never refused as a fake",
  ];
  return (
    <div>
      {checks.join(" · ")}
      <p class="hint">{remarks.filter(Boolean).join(" · ")}</p>
    </div>
  );
};

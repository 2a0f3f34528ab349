import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { MAIN_CRAWLERS } from "../../../analysis/main-crawlers.ts";
import type { SiteRobots } from "../../../analysis/site-robots.ts";
import { type Crawler, canBeDisproved } from "../../../core/crawlers/crawler.ts";
import type { CompiledPolicy } from "../../../core/policy/compile.ts";
import { PURPOSE_WORDS } from "../../../core/policy/describe.ts";
import { count, figure } from "../../../core/words.ts";
import { companiesOver } from "../../admin/companies.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import { accessOnHost, accessOnSites, type HostAccess } from "../../admin/served-robots.ts";
import { robotsOfSites } from "../../admin/sites.ts";
import { crawlersSeen } from "../../admin/traffic.ts";
import { unquoted } from "../../admin/typed-url.ts";
import { pageOf } from "../../admin/urls.ts";
import type { AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { AccessChoice, Limits, ServedAccess } from "../parts/access.tsx";
import { Card, Empty, Notice } from "../parts/basics.tsx";
import { Button } from "../parts/buttons.tsx";
import { Companies } from "../parts/companies.tsx";
import { Input, Select } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";
import { usePolicy } from "../parts/page-context.tsx";
import { Cell, numeric, Pager, Table } from "../parts/table.tsx";
import { CrawlerLink } from "../parts/traffic.tsx";

const PAGE_SIZE = 25;
const COLUMNS = ["Crawler", "Verified by", "Served now", numeric("Access")];

export const crawlerRoutes = new Hono<AdminEnv>().get("/", async (c) => {
  const sites = await robotsOfSites(c.env);
  const current = currentPolicy(c.env);
  const { compiled } = current;
  const { q = "", purpose = "", page: asked = "", period = "30d" } = c.req.query();
  const seen = crawlersSeen(c.env);
  const found = crawlersToList(compiled, seen, unquoted(q).toLowerCase(), purpose);
  const { items, ...paging } = pageOf(found, PAGE_SIZE, asked);
  const accessOf = accessOnSites(compiled, sites);
  const query = { q, purpose, page: asked };
  const label = `Search ${count(compiled.catalogue.crawlers.size, "crawler")}`;
  return page(
    c,
    { title: "Crawlers", current, lead: "Who comes to your site, and what each may do." },
    <>
      <Caveats sites={sites} />
      {!q && !purpose && <Companies companies={companiesOver(c.env, sites, period)} period={period} />}
      <Card title="Access to the whole site" note="Disallow asks in robots.txt, and Block also answers 403.">
        <form method="get" action={to("/crawlers")} class="filters">
          <Input name="q" type="search" label={label} placeholder="A name or a company" />
          <Select name="purpose" label="Purpose" options={{ "": "Any", ...PURPOSE_WORDS }} />
          <Button>Search</Button>
        </form>
        <p class="hint">
          {q || purpose
            ? `${figure(found.length)} found.`
            : "Those seen on this site in 90 days come first, then those that a rule names, the best known and your own. Search finds the rest."}
        </p>
        {items.length === 0 ? (
          <Empty title="No crawler matches">
            Try its company's name, or <a href={to("/settings")}>add it as a crawler of your own</a>.
          </Empty>
        ) : (
          <Table columns={COLUMNS} stacks class="catalogue">
            {items.map((crawler) => (
              <CrawlerRow crawler={crawler} hosts={accessOf(crawler)} seen={seen} query={query} />
            ))}
          </Table>
        )}
        <Pager {...paging} label="Pages of crawlers" linkTo={(page) => to("/crawlers", { ...query, page })} />
      </Card>
    </>,
  );
});

/** With no search, the crawlers that matter to this site. With one, all that match, and those first. */
function crawlersToList(
  { catalogue, source }: CompiledPolicy,
  seen: readonly string[],
  text: string,
  purpose: string,
): Crawler[] {
  const { crawlers } = catalogue;
  // Besides the main ones, those that owners most often come here to shut out.
  const main = [...MAIN_CRAWLERS, "applebot-extended", "google-extended", "chatgpt-user", "ahrefsbot"];
  const named = source.rules?.flatMap((rule) => rule.crawlers ?? []) ?? [];
  const own = source.customCrawlers?.map(({ token }) => token.toLowerCase()) ?? [];
  const rest = text || purpose ? crawlers.keys() : [];
  const exact = [text.replaceAll(" ", ""), text.replaceAll(" ", "-")];
  return [...new Set([...exact, ...seen, ...named, ...main, ...own, ...rest])]
    .flatMap((id) => crawlers.get(id) ?? [])
    .filter((crawler) => (!purpose || crawler.purpose === purpose) && isFoundBy(text, crawler));
}

/** Each word of the text may be part of a name, as in `google bot`. Or it is a whole user agent that holds one. */
function isFoundBy(text: string, { id, aliases = [], operator, purpose }: Crawler): boolean {
  const words = [id, ...aliases, operator.name, purpose, PURPOSE_WORDS[purpose]].join("\n").toLowerCase();
  return text.split(/[\s_-]+/).every((word) => words.includes(word)) || text.includes(`${id}/`);
}

const Caveats: FC<{ sites: readonly SiteRobots[] }> = ({ sites }) => (
  <>
    {usePolicy().compiled.isMonitoring && (
      <Notice tone="warn">
        Monitor mode is on, so Block refuses nothing. It only asks in robots.txt, and counts what it would
        have refused. <a href={to("/")}>Start enforcing on the Overview.</a>
      </Notice>
    )}
    {sites.map(
      (site) =>
        "error" in site && (
          <Notice tone="warn">
            The robots.txt of {site.host} could not be fetched: {site.error}. What it disallows is missing
            below, and most crawlers stay away until it is back.{" "}
            <a href={to("/inspect/robots", { url: site.host })}>Try it again.</a>
          </Notice>
        ),
    )}
  </>
);

const CrawlerRow: FC<{
  crawler: Crawler;
  hosts: readonly HostAccess[];
  seen: readonly string[];
  query: Readonly<Record<string, string>>;
}> = ({ crawler, hosts, seen, query }) => {
  const { id, operator, purpose, ignoresRobots } = crawler;
  const { compiled } = usePolicy();
  const isRefused = !compiled.isMonitoring && hosts.every(({ access }) => access === "block");
  const traits = [seen.includes(id) && "seen here", ignoresRobots && "may ignore robots.txt"].filter(Boolean);
  return (
    <tr id={`crawler-${id}`}>
      <th scope="row">
        <CrawlerLink id={id} />
        <p class="hint">{[PURPOSE_WORDS[purpose], operator.name, ...traits].join(" · ")}</p>
      </th>
      <Cell label="Verified by">
        <Proofs crawler={crawler} />
      </Cell>
      <Cell label="Served now">
        <ServedAccess hosts={hosts} />
        <ServedAccess hosts={otherHosts(compiled, crawler, hosts)} namesHosts />
        {!isRefused && <Limits crawler={crawler} />}
      </Cell>
      <td>
        <AccessChoice crawler={crawler} hosts={hosts} query={query} />
      </td>
    </tr>
  );
};

/** The hosts that only a rule names, where that rule gives the crawler other access than it has in general. */
function otherHosts(policy: CompiledPolicy, crawler: Crawler, shown: readonly HostAccess[]): HostAccess[] {
  const general = accessOnHost(policy, "", crawler).access;
  return [...new Set(policy.rules.flatMap(({ source }) => source.host ?? []))]
    .filter((name) => !shown.some(({ host, rule }) => host === name || rule?.source.host === name))
    .map((name) => accessOnHost(policy, name, crawler))
    .filter(({ access }) => access !== general);
}

/** The ways in which a claim to be this crawler can be proved. */
const Proofs: FC<{ crawler: Crawler }> = ({ crawler }) => {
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
    <>
      {checks.join(" · ")}
      <p class="hint">{remarks.filter(Boolean).join(" · ")}</p>
    </>
  );
};

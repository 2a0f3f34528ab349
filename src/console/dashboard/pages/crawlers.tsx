import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { MAIN_CRAWLERS } from "../../../analysis/main-crawlers.ts";
import type { SiteRobots } from "../../../analysis/site-robots.ts";
import { type Crawler, canBeDisproved } from "../../../core/crawlers/crawler.ts";
import type { CompiledPolicy, CompiledRule } from "../../../core/policy/compile.ts";
import { PURPOSE_WORDS, placesOf, ruleName } from "../../../core/policy/describe.ts";
import { isForAllPaths } from "../../../core/policy/policy.ts";
import { limitingClauses } from "../../../core/policy/precedence.ts";
import { count, figure, series } from "../../../core/words.ts";
import { companiesOver } from "../../admin/companies.ts";
import { type Current, currentPolicy } from "../../admin/revisions.ts";
import { accessOnHost, accessOnSites, type HostAccess } from "../../admin/served-robots.ts";
import { robotsOfSites } from "../../admin/sites.ts";
import { crawlersSeen } from "../../admin/traffic.ts";
import { unquoted } from "../../admin/typed-url.ts";
import { pageOf } from "../../admin/urls.ts";
import type { AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { AccessChoice, CrawlerTabs, ServedAccess } from "../parts/access.tsx";
import { Card, Empty, Notice, Pager, Table } from "../parts/basics.tsx";
import { Companies } from "../parts/companies.tsx";
import { Input, Select } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";
import { crawlerPage } from "../parts/traffic.tsx";
import { crawlerAccessRoutes } from "./crawler-access.tsx";
import { feedRoutes } from "./feeds.tsx";

const PAGE_SIZE = 25;
const MAX_LIMITS = 3;

export const crawlerRoutes = new Hono<AdminEnv>()
  .route("/access", crawlerAccessRoutes)
  .route("/feeds", feedRoutes)
  .get("/", async (c) => {
    const sites = await robotsOfSites(c.env);
    const current = currentPolicy(c.env);
    const { compiled } = current;
    const { q = "", purpose = "", page: asked = "", period = "30d" } = c.req.query();
    const seen = crawlersSeen(c.env);
    const found = crawlersToList(compiled, seen, unquoted(q).toLowerCase(), purpose);
    const { items, ...pages } = pageOf(found, PAGE_SIZE, asked);
    const accessOf = accessOnSites(compiled, sites);
    const form = { values: new URLSearchParams({ q, purpose }) };
    const total = count(compiled.catalogue.crawlers.size, "crawler");
    return page(
      c,
      {
        title: "Crawlers",
        section: "Crawlers",
        lead: "Who comes to your site, and what each may do.",
        actions: <CrawlerTabs current="Crawlers" />,
      },
      <>
        <Caveats policy={compiled} sites={sites} />
        {!q && !purpose && (
          <Companies
            companies={companiesOver(c.env, sites, period)}
            period={period}
            policy={compiled}
            now={c.env.platform.now()}
          />
        )}
        <Card
          title="Access to the whole site"
          note="Disallow asks in robots.txt, and Block also answers 403."
        >
          <form method="get" action={to("/crawlers")} class="filters">
            <Input
              form={form}
              name="q"
              type="search"
              label={`Search ${total}`}
              placeholder="A name or a company"
            />
            <Select form={form} name="purpose" label="Purpose" options={{ "": "Any", ...PURPOSE_WORDS }} />
            <button type="submit">Search</button>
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
            <Table
              columns={["Crawler", "Verified by", "Served now", { label: "Access", isNumeric: true }]}
              stacks
              class="catalogue"
            >
              {items.map((crawler) => (
                <CrawlerRow
                  crawler={crawler}
                  hosts={accessOf(crawler)}
                  current={current}
                  now={c.env.platform.now()}
                  isSeen={seen.includes(crawler.id)}
                  query={{ q, purpose, page: asked }}
                />
              ))}
            </Table>
          )}
          <Pager
            {...pages}
            label="Pages of crawlers"
            linkTo={(page) => to("/crawlers", { q, purpose, page })}
          />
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
  return [
    ...new Set([
      text.replaceAll(" ", ""),
      text.replaceAll(" ", "-"),
      ...seen,
      ...named,
      ...main,
      ...own,
      ...rest,
    ]),
  ]
    .flatMap((id) => crawlers.get(id) ?? [])
    .filter((crawler) => (!purpose || crawler.purpose === purpose) && isFoundBy(text, crawler));
}

/** Each word of the text may be part of a name, as in `google bot`. Or it is a whole user agent that holds one. */
function isFoundBy(text: string, { id, aliases = [], operator, purpose }: Crawler): boolean {
  const words = [id, ...aliases, operator.name, purpose, PURPOSE_WORDS[purpose]].join("\n").toLowerCase();
  return text.split(/[\s_-]+/).every((word) => words.includes(word)) || text.includes(`${id}/`);
}

const Caveats: FC<{ policy: CompiledPolicy; sites: readonly SiteRobots[] }> = ({ policy, sites }) => (
  <>
    {policy.isMonitoring && (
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

export const CrawlerRow: FC<{
  crawler: Crawler;
  hosts: readonly HostAccess[];
  current: Current;
  now: number;
  isSeen: boolean;
  query: Readonly<Record<string, string>>;
}> = ({ crawler, hosts, current: { compiled, revision }, now, isSeen, query }) => {
  const { id, token, operator, purpose, ignoresRobots } = crawler;
  const { isMonitoring } = compiled;
  const isRefused = !isMonitoring && hosts.every(({ access }) => access === "block");
  const limits =
    isRefused || crawler.robotsOnly
      ? []
      : compiled.rules.filter(({ clauses }) => limitingClauses(clauses.slice(0, 1), id, now).length > 0);
  const remarks = [
    PURPOSE_WORDS[purpose],
    operator.name,
    isSeen && "seen here",
    ignoresRobots && "may ignore robots.txt",
  ];
  return (
    <tr id={`crawler-${id}`}>
      <th scope="row">
        <a href={crawlerPage(id)}>{token}</a>
        <p class="hint">{remarks.filter(Boolean).join(" · ")}</p>
      </th>
      <td data-label="Verified by">
        <Checks crawler={crawler} />
      </td>
      <td data-label="Served now">
        <div>
          <ServedAccess hosts={hosts} revision={revision} isMonitoring={isMonitoring} />
          <ServedAccess
            hosts={otherHosts(compiled, crawler, hosts)}
            revision={revision}
            isMonitoring={isMonitoring}
            namesHosts
          />
          {limits.slice(0, MAX_LIMITS).map((rule) => (
            <Limit rule={rule} revision={revision} isMonitoring={isMonitoring} />
          ))}
          {limits.length > MAX_LIMITS && (
            <p class="hint">and {count(limits.length - MAX_LIMITS, "more limit")}</p>
          )}
        </div>
      </td>
      <td>
        <AccessChoice crawler={crawler} hosts={hosts} revision={revision} query={query} />
      </td>
    </tr>
  );
};

const Limit: FC<{ rule: CompiledRule; revision: number; isMonitoring: boolean }> = ({
  rule,
  revision,
  isMonitoring,
}) => {
  const { rateLimit, host } = rule.source;
  return (
    <p>
      Slowed to {count(rateLimit?.perMinute ?? 0, "request")} a minute
      {(host || !isForAllPaths(rule.source)) && ` on ${series(placesOf(rule.source), 2)}`}
      {rateLimit?.until && ` until ${rateLimit.until}`} by{" "}
      <a href={to(`/rules/${rule.index + 1}`, { revision })}>{ruleName(rule)}</a>
      {isMonitoring && <span class="aside"> · no 429 in monitor mode</span>}
    </p>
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
const Checks: FC<{ crawler: Crawler }> = ({ crawler }) => {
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

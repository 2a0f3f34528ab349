import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { mainCrawlers } from "../../../analysis/main-crawlers.ts";
import type { SiteRobots } from "../../../analysis/site-robots.ts";
import type { Crawler } from "../../../core/crawlers/crawler.ts";
import type { CompiledPolicy } from "../../../core/policy/compile.ts";
import { PURPOSE_WORDS } from "../../../core/policy/describe.ts";
import { count, figure } from "../../../core/words.ts";
import { pageOf } from "../../admin/paging.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import { unquoted } from "../../admin/search.ts";
import { accessOnSites } from "../../admin/site-access.ts";
import { robotsOfSites } from "../../admin/sites.ts";
import { crawlersSeen } from "../../admin/traffic.ts";
import type { AdminEnv } from "../../api/context.ts";
import { Card, Empty, Notice, Table } from "../parts/basics.tsx";
import { CrawlerRow } from "../parts/crawler-row.tsx";
import { CrawlerTabs } from "../parts/crawler-tabs.tsx";
import { Input, Select } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";
import { to } from "../parts/links.ts";
import { Pager } from "../parts/pager.tsx";
import { crawlerAccessRoutes } from "./crawler-access.tsx";
import { feedRoutes } from "./feeds.tsx";

const PAGE_SIZE = 25;

export const crawlerRoutes = new Hono<AdminEnv>()
  .route("/access", crawlerAccessRoutes)
  .route("/feeds", feedRoutes)
  .get("/", async (c) => {
    const sites = await robotsOfSites(c.env);
    const current = currentPolicy(c.env);
    const { compiled } = current;
    const { q = "", purpose = "", page: asked = "" } = c.req.query();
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
        lead: "Access to the whole site. Disallow asks in robots.txt, and Block also answers 403.",
        actions: <CrawlerTabs current="Crawlers" />,
      },
      <>
        <Caveats policy={compiled} sites={sites} />
        <Card>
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
  const main = mainCrawlers(catalogue).flatMap(({ id, trainingTokens = [] }) => [id, ...trainingTokens]);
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

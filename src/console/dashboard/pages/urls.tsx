import { Hono } from "hono";
import type { FC } from "hono/jsx";
import type { Catalogue } from "../../../core/crawlers/catalogue.ts";
import { MAX_KNOWN_URLS } from "../../../core/known-url.ts";
import { readablePath } from "../../../core/policy/describe.ts";
import { clip, count, figure } from "../../../core/words.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import { continueSitemapImport, startSitemapImport } from "../../admin/sitemaps.ts";
import { findUrls, pageOf, type URL_FILTERS, type UrlReport } from "../../admin/urls.ts";
import type { AdminEnv } from "../../api/answers.ts";
import type { SitemapImport } from "../../ledger/stores.ts";
import { to } from "../document.ts";
import { Ago, Badge, Card, Empty, Notice, Pager, Table } from "../parts/basics.tsx";
import { Hidden, Input, PostForm, Select } from "../parts/fields.tsx";
import { UrlMarks, UsualMarks, usualMarks } from "../parts/inspection.tsx";
import { page } from "../parts/layout.tsx";

const FILTER_WORDS: Readonly<Record<keyof typeof URL_FILTERS | "", string>> = {
  "": "All URLs",
  pdf: "PDFs",
  image: "Images",
  "out-of-search": "Kept out of search",
  "sitemap-conflict": "In the sitemap, but noindex or disallowed",
  "never-fetched": "Never fetched",
  outdated: "Not fetched since a rule changed it",
};
const PAGE_SIZE = 50;
const MAX_FETCHES = 3;
/** Browsers follow 20 redirects. Past this many steps, the page offers a button to go on. */
const MAX_STEPS = 16;

export const urlRoutes = new Hono<AdminEnv>()
  .get("/", async (c) => {
    const { q, filter, rule } = c.req.query();
    const query = { q, filter, rule };
    const { known, isFull, urls } = await findUrls(c.env, query);
    const shown = pageOf(urls, PAGE_SIZE, c.req.query("page"));
    const [last, now] = [c.env.ledger.sitemapImport.read(), c.env.platform.now()];
    const { catalogue } = currentPolicy(c.env).compiled;
    const usual = usualMarks(shown.items);
    const lead = "What search and AI crawlers have fetched, and what your sitemaps list.";
    return page(
      c,
      { title: "URLs", section: "URLs", lead, actions: <SitemapButton last={last} /> },
      <>
        {last && (c.req.query("read") || last.pending.length > 0) && <SitemapResult last={last} now={now} />}
        {isFull && (
          <Notice tone="plain">
            The list is full, at {figure(MAX_KNOWN_URLS)} URLs. The sitemap's URLs and the recently fetched
            ones stay, and the rest make room.
          </Notice>
        )}
        <Card>
          {known > 0 && (
            <Filters values={new URL(c.req.url).searchParams} known={known} matching={urls.length} />
          )}
          <UsualMarks usual={usual} />
          {shown.items.length > 0 && (
            <Table columns={["URL", "Your rules send", "Last fetched"]} stacks class="urls">
              {shown.items.map((url) => (
                <UrlRow url={url} usual={usual} catalogue={catalogue} now={now} />
              ))}
            </Table>
          )}
          {known === 0 && (
            <Empty title="No URL is known yet">
              They appear as verified crawlers fetch them. Add the site's sitemaps to see them now.
            </Empty>
          )}
          {known > 0 && urls.length === 0 && (
            <Empty title="Nothing matches">
              <a href={to("/urls")}>Clear the filters</a>
            </Empty>
          )}
          <Pager label="Pages of URLs" {...shown} linkTo={(page) => to("/urls", { ...query, page })} />
        </Card>
      </>,
    );
  })
  // Each step is a request of its own, with its own 50 subrequests. A 307 has the browser send the form again.
  .post("/sitemaps", async (c) => {
    await startSitemapImport(c.env);
    return c.redirect(to("/urls/sitemaps/continue"), 307);
  })
  .post("/sitemaps/continue", async (c) => {
    const { pending } = await continueSitemapImport(c.env);
    const step = (Number(c.req.query("step")) || 0) + 1;
    return pending.length > 0 && step < MAX_STEPS
      ? c.redirect(to("/urls/sitemaps/continue", { step }), 307)
      : c.redirect(to("/urls", { read: "sitemaps" }), 303);
  });

const Filters: FC<{ values: URLSearchParams; known: number; matching: number }> = ({
  values,
  known,
  matching,
}) => {
  const rule = values.get("rule");
  return (
    <>
      <form method="get" action={to("/urls")} class="filters">
        <Hidden values={rule ? [["rule", rule]] : []} />
        <Input form={{ values }} name="q" type="search" label="URL or part of one" />
        <Select form={{ values }} name="filter" label="Show" options={FILTER_WORDS} />
        <button type="submit">Filter</button>
      </form>
      <p class="split">
        <span>
          {matching < known && `${figure(matching)} of `}
          {count(known, "known URL")}
          {rule && (
            <>
              , matched by rule {Number(rule) + 1}. <a href={to("/urls")}>Show all</a>
            </>
          )}
        </span>
        <a href={to("/api/urls.csv", Object.fromEntries(values))} download="urls.csv">
          Export as CSV
        </a>
      </p>
    </>
  );
};

const UrlRow: FC<{ url: UrlReport; usual: readonly string[]; catalogue: Catalogue; now: number }> = ({
  url,
  usual,
  catalogue,
  now,
}) => {
  const { mediaType, inSitemap } = url;
  const fetches = Object.entries(url.fetches).sort(
    ([, a], [, b]) => Number(a.isCurrent) - Number(b.isCurrent) || b.at - a.at,
  );
  const inspection = to("/inspect", { url: url.url });
  return (
    <tr>
      <th scope="row">
        <a href={inspection}>{clip(readablePath(url.url.replace(/^https?:\/\//, "")), 200)}</a>
        <p class="hint">{[mediaType, inSitemap && "in the sitemap"].filter(Boolean).join(" · ")}</p>
      </th>
      <td data-label="Sends">
        <UrlMarks url={url} usual={usual} />
      </td>
      <td data-label="Fetched">
        <div>
          {fetches.length === 0 && <span class="aside">Never</span>}
          {fetches.slice(0, MAX_FETCHES).map(([id, { at, status, isCurrent }]) => (
            <p>
              {catalogue.crawlers.get(id)?.token ?? id}{" "}
              <span class="aside">
                <Ago at={at} now={now} /> · {status}
              </span>{" "}
              {!isCurrent && <Badge tone="plain">Has not seen the latest rules</Badge>}
            </p>
          ))}
          {fetches.length > MAX_FETCHES && (
            <p class="hint">
              <a href={inspection}>and {count(fetches.length - MAX_FETCHES, "more crawler")}</a>
            </p>
          )}
        </div>
      </td>
    </tr>
  );
};

const SitemapButton: FC<{ last: SitemapImport | null }> = ({ last }) => (
  <PostForm action={to(last?.pending.length ? "/urls/sitemaps/continue" : "/urls/sitemaps")}>
    <button type="submit" class={last && last.pending.length === 0 ? undefined : "primary"}>
      {last
        ? last.pending.length
          ? "Continue reading sitemaps"
          : "Read sitemaps again"
        : "Add the site's sitemaps"}
    </button>
  </PostForm>
);

const SitemapResult: FC<{ last: SitemapImport; now: number }> = ({
  last: { startedAt, pending, read, listed, foreign, skipped, failed, failures },
  now,
}) => (
  <Notice tone={failures.length || pending.length ? "warn" : "good"}>
    <strong>
      {count(listed, "URL")} found in {count(read.length - failed, "sitemap")}
    </strong>
    , <Ago at={startedAt} now={now} />.
    {pending.length > 0 && ` There is more to read: ${count(pending.length, "sitemap")}.`}
    {foreign > 0 && ` Left out: ${count(foreign, "URL")} on other hosts.`}
    {skipped > 0 &&
      ` Left out: ${count(skipped, "entry that is not a whole URL", "entries that are not whole URLs")}.`}
    {failed > failures.length && ` ${count(failed, "sitemap")} could not be read. These are the first:`}
    {failures.length > 0 && (
      <ul>
        {failures.map(({ url, error }) => (
          <li>
            <code>{url}</code> was not read. {error}
          </li>
        ))}
      </ul>
    )}
    {listed === 0 && (
      <p>
        Sitemaps are found through lines such as <code>Sitemap: https://example.com/sitemap.xml</code> in the
        site's robots.txt.
      </p>
    )}
  </Notice>
);

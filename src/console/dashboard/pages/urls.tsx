import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { except } from "../../../core/collections.ts";
import { ENGINE_NAMES, ENGINES } from "../../../core/known-url.ts";
import { readablePath } from "../../../core/policy/describe.ts";
import { clip, count, figure } from "../../../core/words.ts";
import { requireRightToChange } from "../../admin/admin.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import {
  checkTypes,
  continueSitemapImport,
  FETCHES_PER_STEP,
  startSitemapImport,
} from "../../admin/sitemaps.ts";
import type { UrlFilter, UrlQuery, UrlReport } from "../../admin/urls.ts";
import { findUrls, isTypeUnknown, pageOf } from "../../admin/urls.ts";
import type { AdminContext, AdminEnv } from "../../api/answers.ts";
import type { SitemapImport } from "../../ledger/stores.ts";
import { to } from "../document.ts";
import { Ago, Badge, Card, Chips, Empty, Notice } from "../parts/basics.tsx";
import { Button, PostButton } from "../parts/buttons.tsx";
import { Input, Select } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";
import { useToken } from "../parts/page-context.tsx";
import { Cell, Pager, Table } from "../parts/table.tsx";

const FILTER_WORDS: Readonly<Record<UrlFilter | "", string>> = {
  "": "All URLs",
  pdf: "PDFs",
  image: "Images",
  "unknown-type": "Type not checked",
  "out-of-search": "Kept out of search",
  "sitemap-conflict": "In the sitemap, but noindex or disallowed",
  "never-fetched": "Never fetched",
  outdated: "Not fetched since a rule changed it",
};
const ENGINE_WORDS = {
  "": "Any crawler",
  ...Object.fromEntries(ENGINE_NAMES.map((engine) => [engine, ENGINES[engine].name])),
};
const PAGE_SIZE = 50;
const MAX_FETCHES = 3;
/** Browsers follow 20 redirects. Past this many steps, the page offers a button to go on. */
const MAX_STEPS = 16;

export const urlRoutes = new Hono<AdminEnv>()
  .get("/", async (c) => {
    const query = queryOf(c);
    const { known, isFull, urls, report } = await findUrls(c.env, query);
    const { items, ...paging } = pageOf(urls, PAGE_SIZE, c.req.query("page"));
    const shown = items.map(report);
    const untyped = urls.filter(isTypeUnknown).length;
    const unanswered = Number(c.req.query("unanswered"));
    const last = c.env.ledger.sitemapImport.read();
    const usual = usualMarks(shown);
    const lead = "What search and AI crawlers have fetched, and what your sitemaps and rules list.";
    return page(
      c,
      { title: "URLs", current: currentPolicy(c.env), lead, actions: <SitemapButton last={last} /> },
      <>
        {last && (c.req.query("read") || last.pending.length + last.failures.length > 0) && (
          <SitemapResult {...last} />
        )}
        {isFull && (
          <Notice tone="plain">
            The list is full. URLs that nobody has fetched make room for those that crawlers fetch.
          </Notice>
        )}
        {unanswered > 0 && (
          <Notice tone="warn">
            The site gave a redirect, an error or no answer for {count(unanswered, "URL")}.
          </Notice>
        )}
        <Card>
          {known > 0 && <Filters query={query} known={known} matching={urls.length} untyped={untyped} />}
          <UsualMarks usual={usual} />
          {shown.length > 0 && (
            <Table columns={["URL", "Your rules send", "Last fetched"]} stacks class="urls">
              {shown.map((url) => (
                <UrlRow url={url} usual={usual} />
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
          <Pager label="Pages of URLs" {...paging} linkTo={(page) => to("/urls", { ...query, page })} />
        </Card>
      </>,
    );
  })
  .use(async (c, next) => {
    if (c.req.method === "POST") requireRightToChange(c.env);
    await next();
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
  })
  .post("/types", async (c) => {
    const query = queryOf(c);
    const [step, before] = [Number(c.req.query("step")) || 0, Number(c.req.query("unanswered")) || 0];
    const { urls } = await findUrls(c.env, query);
    // A URL with a query is the likeliest to be a file. Those that the site has not answered stay at the front.
    const untyped = urls
      .filter(isTypeUnknown)
      .sort((a, b) => Number(b.target.includes("?")) - Number(a.target.includes("?")));
    const unanswered = before + (await checkTypes(c.env, untyped.slice(before, before + FETCHES_PER_STEP)));
    return untyped.length > before + FETCHES_PER_STEP && step + 1 < MAX_STEPS
      ? c.redirect(to("/urls/types", { ...query, step: step + 1, unanswered }), 307)
      : c.redirect(to("/urls", { ...query, unanswered }), 303);
  });

function queryOf(c: AdminContext): UrlQuery {
  const { q, filter, rule, engine } = c.req.query();
  return { q, filter, rule, engine };
}

type FiltersProps = Readonly<{ query: UrlQuery; known: number; matching: number; untyped: number }>;

const Filters: FC<FiltersProps> = ({ query, known, matching, untyped }) => (
  <>
    <form method="get" action={to("/urls")} class="filters">
      {query.rule && <input type="hidden" name="rule" value={query.rule} />}
      <Input name="q" type="search" label="URL or part of one" />
      <Select name="filter" label="Show" options={FILTER_WORDS} />
      <Select name="engine" label="Fetched by" options={ENGINE_WORDS} />
      <Button>Filter</Button>
    </form>
    <div class="split">
      <p>
        {matching < known && `${figure(matching)} of `}
        {count(known, "known URL")}
        {query.rule && `, matched by ${ruleWords(query.rule)}. `}
        {query.rule && <a href={to("/urls")}>Show all</a>}
      </p>
      <div class="row-actions">
        {untyped > 0 && (
          <PostButton action={to("/urls/types", query)} look="link">
            Check {count(Math.min(untyped, MAX_STEPS * FETCHES_PER_STEP), "unknown type")}
          </PostButton>
        )}
        <a href={to("/api/urls.txt", query)} download="urls.txt">
          Download as text
        </a>
        <a href={to("/api/urls.csv", query)} download="urls.csv">
          Export as CSV
        </a>
      </div>
    </div>
  </>
);

function ruleWords(key: string): string {
  if (/^\d+$/.test(key)) return `rule ${Number(key) + 1}`;
  return key === "canonicals" ? "the canonicals" : "a removed rule";
}

const UrlRow: FC<{ url: UrlReport; usual: readonly string[] }> = ({ url, usual }) => {
  const { mediaType, isTypeGuessed, inSitemap } = url;
  const type = !mediaType ? "Type not known yet" : isTypeGuessed ? `Probably ${mediaType}` : mediaType;
  const fetches = Object.entries(url.fetches).sort(
    ([, a], [, b]) => Number(a.isCurrent) - Number(b.isCurrent) || b.at - a.at,
  );
  const inspection = to("/inspect", { url: url.url });
  return (
    <tr>
      <th scope="row">
        <a href={inspection}>{clip(readablePath(url.url.replace(/^https?:\/\//, "")), 200)}</a>
        <p class="hint">{[type, inSitemap && "in the sitemap"].filter(Boolean).join(" · ")}</p>
      </th>
      <td data-label="Sends">
        <UrlMarks url={url} usual={usual} />
      </td>
      <Cell label="Fetched">
        {fetches.length === 0 && <span class="aside">Never</span>}
        {fetches.slice(0, MAX_FETCHES).map(([id, { at, status, isCurrent }]) => (
          <p>
            {useToken(id)}{" "}
            <span class="aside">
              <Ago at={at} /> · {status}
            </span>{" "}
            {!isCurrent && <Badge tone="plain">Has not seen the latest rules</Badge>}
          </p>
        ))}
        {fetches.length > MAX_FETCHES && (
          <p class="hint">
            <a href={inspection}>and {count(fetches.length - MAX_FETCHES, "more crawler")}</a>
          </p>
        )}
      </Cell>
    </tr>
  );
};

const SitemapButton: FC<{ last: SitemapImport | null }> = ({ last }) => {
  if (last?.pending.length === 0)
    return <PostButton action={to("/urls/sitemaps")}>Read sitemaps again</PostButton>;
  return (
    <PostButton action={to(last ? "/urls/sitemaps/continue" : "/urls/sitemaps")} look="primary">
      {last ? "Continue reading sitemaps" : "Add the site's sitemaps"}
    </PostButton>
  );
};

const SitemapResult: FC<SitemapImport> = (last) => {
  const { startedAt, pending, read, listed, foreign, skipped, failed, failures } = last;
  return (
    <Notice tone={failures.length || pending.length ? "warn" : "good"}>
      <strong>
        {count(listed, "URL")} found in {count(read.length - failed, "sitemap")}
      </strong>
      , <Ago at={startedAt} />.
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
      {failures.length > 0 && (
        <p>No URL is dropped from the list until each of them can be read, or has gone.</p>
      )}
      {listed === 0 && (
        <p>
          Sitemaps are found through lines such as <code>Sitemap: https://example.com/sitemap.xml</code> in
          the site's robots.txt.
        </p>
      )}
    </Notice>
  );
};

/** A shorter list is easier to read with everything in its rows. */
const FEWEST_URLS = 4;
const USUAL_SHARE = 0.75;

/** The marks that nearly all of these URLs get, which are said once and not in every row. */
function usualMarks(urls: readonly UrlReport[]): string[] {
  if (urls.length < FEWEST_URLS) return [];
  return [...new Set(urls.flatMap(({ marks }) => marks))].filter(
    (mark) => urls.filter(({ marks }) => marks.includes(mark)).length >= USUAL_SHARE * urls.length,
  );
}

const UsualMarks: FC<{ usual: readonly string[] }> = ({ usual }) =>
  usual.length === 0 ? null : (
    <p class="hint" id="usual">
      Unless its row says otherwise, each URL below is sent with <Chips texts={usual} />
    </p>
  );

/** What the policy does to one URL, and how its marks differ from the usual ones. */
const UrlMarks: FC<{ url: UrlReport; usual: readonly string[] }> = ({ url, usual }) => {
  const { marks, isKeptOutOfSearch, isDisallowed } = url;
  const [own, missing] = [except(marks, usual), except(usual, marks)];
  return (
    <div>
      {isKeptOutOfSearch && <Badge tone="warn">Out of search</Badge>}{" "}
      {isDisallowed && <Badge tone="warn">Disallowed</Badge>} <Chips texts={own} />
      {marks.length === 0 && <span class="aside">No headers</span>}
      {marks.length > 0 && own.length + missing.length === 0 && <span class="aside">The usual</span>}
      {marks.length > 0 && missing.length > 0 && (
        <p class="hint">
          Without <Chips texts={missing} />
        </p>
      )}
    </div>
  );
};

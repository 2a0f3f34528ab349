import { Hono } from "hono";
import { lint } from "../../analysis/lint/lint.ts";
import { type Crawler, hasCheck } from "../../core/crawlers/crawler.ts";
import { hrefOf } from "../../core/known-url.ts";
import { CompiledPolicy } from "../../core/policy/compile.ts";
import { readPolicyBytes } from "../../core/policy/input/policy-text.ts";
import { TOO_LARGE } from "../../core/policy/input/validate.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { Problem, requireRightToChange } from "../admin/admin.ts";
import { alertsFor, openAlerts } from "../admin/alerts.ts";
import { companiesOver } from "../admin/companies.ts";
import { currentFeedStatuses, directoryStatuses, refreshFeed } from "../admin/feeds.ts";
import { progressOf, trackerOf } from "../admin/progress.ts";
import { changesIn, currentPolicy, historyPage, revisionNumbered, savePolicy } from "../admin/revisions.ts";
import { sayWhetherMeant } from "../admin/site-watch.ts";
import { continueSitemapImport, startSitemapImport } from "../admin/sitemaps.ts";
import { inspection, previewOf, robotsOfSites, servedRobotsOf } from "../admin/sites.ts";
import { checksOf } from "../admin/status.ts";
import { activity, crawlerNamed, crawlerReport, trafficAsCsv, trafficOver } from "../admin/traffic.ts";
import { sitesOf } from "../admin/typed-url.ts";
import { findUrls, pageOf, URLS_PAGE, urlsAsCsv } from "../admin/urls.ts";
import { sendTest } from "../admin/webhook.ts";
import type { Save } from "../ledger/history.ts";
import type { AdminContext, AdminEnv } from "./answers.ts";

const TRIES_A_DRAFT = /\/api\/(?:inspect|lint|robots|preview)\/?$/;

/** The JSON API, as docs/api.md describes it. */
export const adminRoutes = new Hono<AdminEnv>()
  .use(async (c, next) => {
    if (!/^(?:GET|HEAD)$/.test(c.req.method) && !TRIES_A_DRAFT.test(c.req.path)) requireRightToChange(c.env);
    await next();
  })
  .get("/policy", async (c) => {
    const { policy, revision } = currentPolicy(c.env);
    return c.json(policy, { headers: { etag: `"${revision}"` } });
  })
  .put("/policy", async (c) => save(c, { basedOn: preconditionOf(c), policy: await policyIn(c) }))

  .get("/history", async (c) => c.json({ revisions: historyPage(c.env, c.req.query("before")) }))
  .get("/history/:revision", async (c) => {
    const revision = revisionNumbered(c.env, c.req.param("revision"));
    return c.json({ ...revision, changes: changesIn(c.env, revision) });
  })
  .post("/history/:revision/restore", async (c) => {
    const basedOn = preconditionOf(c);
    const { policy, revision } = revisionNumbered(c.env, c.req.param("revision"));
    return save(c, { basedOn, policy, restored: revision });
  })

  .on(["GET", "POST"], "/inspect", async (c) =>
    c.json(await inspection(c.env, await savedOrDraft(c), c.req.query("url") ?? "")),
  )
  .on(["GET", "POST"], "/lint", async (c) =>
    c.json({ findings: lint(await savedOrDraft(c), await robotsOfSites(c.env)) }),
  )
  .on(["GET", "POST"], "/robots", async (c) =>
    c.json(await servedRobotsOf(c.env, await savedOrDraft(c), c.req.query("url"))),
  )
  .post("/preview", async (c) => {
    const draft = await policyIn(c);
    return c.json(await previewOf(c.env, currentPolicy(c.env).compiled, draft, { url: c.req.query("url") }));
  })

  .get("/crawlers", (c) => {
    const { crawlers } = currentPolicy(c.env).compiled.catalogue;
    return c.json({ crawlers: Array.from(crawlers.values(), crawlerAsJson) });
  })
  .get("/feeds", async (c) => {
    const { catalogue } = currentPolicy(c.env).compiled;
    return c.json({
      feeds: await currentFeedStatuses(c.env, catalogue),
      directories: await directoryStatuses(c.env, catalogue),
    });
  })
  .post("/feeds/:id/refresh", async (c) =>
    c.json(await refreshFeed(c.env, currentPolicy(c.env).compiled.catalogue, c.req.param("id"))),
  )

  .get("/traffic", async (c) => c.json({ approximate: true, ...trafficOver(c.env, c.req.query("period")) }))
  .get("/traffic.csv", (c) =>
    download("traffic.csv", "text/csv", [...trafficAsCsv(c.env, c.req.query("period"))].values()),
  )
  .get("/companies", async (c) => {
    const companies = companiesOver(c.env, await robotsOfSites(c.env), c.req.query("period"));
    return c.json({ approximate: true, companies });
  })
  .get("/activity", async (c) => c.json({ activity: activity(c.env, c.req.query()) }))
  .get("/traffic/:crawler", async (c) => {
    const crawler = crawlerNamed(currentPolicy(c.env).compiled, c.req.param("crawler"));
    return c.json({ approximate: true, ...(await crawlerReport(c.env, crawler, c.req.query("period"))) });
  })

  .get("/progress", (c) => {
    const rules = progressOf(trackerOf(c.env), c.env.platform.now()).map((each) => {
      const { rule, isRemoved, key, matched, engines, isFinished } = each;
      return { rule: key, removed: isRemoved ? rule.source : undefined, matched, engines, isFinished };
    });
    return c.json({ rules });
  })
  .get("/urls", async (c) => {
    const { urls, report, ...list } = await findUrls(c.env, c.req.query());
    const { items, ...paging } = pageOf(urls, URLS_PAGE, c.req.query("page"));
    return c.json({ ...list, matching: urls.length, ...paging, urls: items.map(report) });
  })
  .get("/urls.csv", async (c) =>
    download("urls.csv", "text/csv", urlsAsCsv(await findUrls(c.env, c.req.query()))),
  )
  .get("/urls.txt", async (c) => {
    const { urls } = await findUrls(c.env, c.req.query());
    return download("urls.txt", "text/plain", urls.map((url) => `${hrefOf(url)}\n`).values());
  })
  .post("/sitemaps", async (c) => c.json(await startSitemapImport(c.env)))
  .post("/sitemaps/continue", async (c) => c.json(await continueSitemapImport(c.env)))

  .get("/alerts", async (c) => c.json({ alerts: await alertsFor(c.env) }))
  .get("/status", async (c) =>
    c.json({ sites: sitesOf(c.env), checks: await checksOf(c.env, await openAlerts(c.env)) }),
  )
  .post("/alerts/meant", (c) => {
    sayWhetherMeant(c.env, c.req.query("host") ?? "", c.req.query("undo") === undefined);
    return c.json({ hosts: c.env.ledger.meantClosed.read() });
  })
  .post("/alerts/test", async (c) => {
    await sendTest(c.env);
    return c.json({ delivered: true });
  });

function crawlerAsJson(crawler: Crawler): object {
  const { id, token, purpose, operator, fallback, variantOf, robotsOnly = false } = crawler;
  const { feeds = [], hosts = [], ranges = [], signatureAgents = [] } = crawler;
  const verifiable = hasCheck(crawler) || signatureAgents.length > 0;
  const identity = { id, token, purpose, operator: operator.name, page: operator.page, variantOf };
  const checks = { feeds, hosts, ranges, signatureAgents, verifiable };
  return { ...identity, ...checks, fallback, obeysRobots: !crawler.ignoresRobots, robotsOnly };
}

const LINES_OF_A_CHUNK = 200;

/** A file that is made only as fast as it is read. */
function download(name: string, mediaType: string, lines: Iterator<string>): Response {
  const body = new ReadableStream<Uint8Array>({
    pull(controller) {
      const chunk = Array.from({ length: LINES_OF_A_CHUNK }, () => lines.next().value ?? "").join("");
      if (chunk) controller.enqueue(new TextEncoder().encode(chunk));
      else controller.close();
    },
  });
  return new Response(body, {
    headers: {
      "content-type": `${mediaType}; charset=utf-8`,
      "content-disposition": `attachment; filename="${name}"`,
    },
  });
}

async function save(
  c: AdminContext,
  content: Pick<Save, "policy" | "basedOn" | "restored">,
): Promise<Response> {
  const revision = await savePolicy(c.env, {
    ...content,
    message: c.req.query("message"),
    via: c.req.query("via") === "push" ? "push" : "api",
    commit: /^[\da-f]{40,64}$/.exec(c.req.query("commit") ?? "")?.[0],
    committedAt: Number(/^\d{1,15}$/.exec(c.req.query("committedAt") ?? "")?.[0]) || undefined,
  });
  if (revision === undefined)
    throw new Problem("stale-revision", "The policy has changed since that revision. Read it again first.");
  return c.json(content.policy, { headers: { etag: `"${revision}"` } });
}

function preconditionOf(c: AdminContext): number | "any" {
  const tag = c.req.header("if-match")?.trim();
  if (!tag)
    throw new Problem(
      "no-revision",
      "Send If-Match with the ETag of the policy that you read, or * to overwrite.",
    );
  // Cloudflare weakens an ETag when it compresses, and shells eat quotation marks. Any other tag matches nothing.
  return tag === "*" ? "any" : Number(/^(?:W\/)?"?(\d{1,15})"?$/.exec(tag)?.[1] ?? -1);
}

async function policyIn(c: AdminContext): Promise<Policy> {
  const { policy, issues, isTooLarge } = readPolicyBytes(new Uint8Array(await c.req.arrayBuffer()));
  if (policy) return policy;
  if (isTooLarge) throw new Problem("too-large", TOO_LARGE, issues);
  throw new Problem("invalid-policy", "The policy is not valid. Nothing was changed.", issues);
}

async function savedOrDraft(c: AdminContext): Promise<CompiledPolicy> {
  return c.req.method === "POST" ? new CompiledPolicy(await policyIn(c)) : currentPolicy(c.env).compiled;
}

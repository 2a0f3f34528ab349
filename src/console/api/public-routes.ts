import { cors } from "hono/cors";
import { etag } from "hono/etag";
import { Hono } from "hono/tiny";
import { BUILT_IN, type Catalogue } from "../../core/crawlers/catalogue.ts";
import { isFresh, prefixesIn } from "../../core/feeds/copy.ts";
import { VERSION } from "../../core/platform.ts";
import { policyFrom } from "../../gate/policy-store.ts";
import { feedStatuses } from "../admin/feeds.ts";
import { Problem } from "../admin/problem.ts";
import type { WorkerContext, WorkerEnv } from "./context.ts";
import { serveCrawlerRanges } from "./crawler-ranges.ts";
import { prefixEntry } from "./range-formats.ts";
import { CAVEATS } from "./range-selection.ts";

const CAVEAT_HEADERS = Object.values(CAVEATS).map(({ header }) => header);
const withEtag = etag({ retainedHeaders: ["etag", "cache-control", "access-control-allow-origin"] });

export const publicRoutes = new Hono<WorkerEnv>()
  .use("/ranges/*", cors({ allowMethods: ["GET", "HEAD"], exposeHeaders: ["ETag", ...CAVEAT_HEADERS] }))

  .get("/ranges", async (c) => {
    const feeds = (await feedStatuses({ ...c.env, tasks: c.executionCtx }, await catalogueOf(c)))
      .filter(({ isCustom }) => !isCustom)
      // A mirror's query may hold a key.
      .map(({ id, source, prefixCount, age, fresh }) => ({
        id,
        source: source.split("?", 1)[0],
        prefixCount,
        age,
        fresh,
      }));
    return c.json({ feeds });
  })

  .get("/ranges/crawlers/:file", withEtag, async (c) =>
    serveCrawlerRanges(c, c.req.param("file"), await catalogueOf(c)),
  )

  .get("/ranges/:file", withEtag, async (c) => {
    const [, id = "", format] = /^(.*)\.(json|txt)$/.exec(c.req.param("file")) ?? [];
    const source = (await catalogueOf(c)).feeds.get(id);
    if (!source || source.isCustom)
      throw new Problem(
        "not-found",
        "There is no such feed. /_crawlgate/ranges lists them: add .json or .txt to an id. Lists by crawler or purpose are at /_crawlgate/ranges/crawlers/, as in googlebot.txt or search.txt.",
      );
    const copy = await c.env.feeds.get(source, c.executionCtx);
    // An empty list would have its readers shut out the real crawler.
    if (!copy?.list) throw new Problem("unavailable", "There is no copy of this feed yet.");
    c.header("cache-control", "public, max-age=300");
    if (format === "txt") return c.text(`${prefixesIn(copy).join("\n")}\n`);
    return c.json({
      creationTime: copy.creationTime ?? new Date(copy.lastChange?.at ?? copy.refreshedAt).toISOString(),
      prefixes: prefixesIn(copy).map(prefixEntry),
    });
  })

  .get("/health", async (c) => {
    const policy = await policyFrom(c.env.policies, c.executionCtx);
    const source = (policy?.catalogue ?? BUILT_IN).feeds.get("applebot");
    const copy = source && (await c.env.feeds.get(source, c.executionCtx));
    const problems = [
      ...(policy ? [] : ["The policy cannot be read."]),
      ...(isFresh(copy, c.env.platform.now()) ? [] : ["Applebot's feed is not fresh."]),
    ];
    const { feeds, platform } = c.env;
    const statuses = await feedStatuses(
      { feeds, platform, tasks: c.executionCtx },
      policy?.catalogue ?? BUILT_IN,
    );
    // One that was never tried is not stale: a new installation takes an hour to fetch them all.
    const stale = statuses.filter(({ fresh, age, error }) => !fresh && (age !== null || error !== undefined));
    // The names of an owner's own crawlers are not public.
    const staleFeeds = stale.map(({ id, isCustom }) => (isCustom ? "custom" : id));
    return c.json(
      { ok: problems.length === 0, version: VERSION, problems, staleFeeds },
      problems.length ? 503 : 200,
    );
  });

async function catalogueOf(c: WorkerContext): Promise<Catalogue> {
  return (await policyFrom(c.env.policies, c.executionCtx))?.catalogue ?? BUILT_IN;
}

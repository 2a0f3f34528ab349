import { cors } from "hono/cors";
import { etag } from "hono/etag";
import { Hono } from "hono/tiny";
import { BoundedMap, fingerprint } from "../../core/collections.ts";
import { BUILT_IN, type Catalogue } from "../../core/crawlers/catalogue.ts";
import { PURPOSES } from "../../core/crawlers/crawler.ts";
import { isFresh, prefixesIn } from "../../core/feeds/copy.ts";
import { VERSION } from "../../core/platform.ts";
import { nearest } from "../../core/policy/input/reading.ts";
import { collapse } from "../../core/prefix.ts";
import { quote, series } from "../../core/words.ts";
import { policyFrom } from "../../gate/policy-store.ts";
import { Problem } from "../admin/admin.ts";
import { feedStatuses } from "../admin/feeds.ts";
import type { WorkerContext, WorkerEnv } from "./answers.ts";
import {
  CAVEATS,
  caveatsIn,
  DEFAULT_TABLE,
  FAMILIES,
  familyOf,
  isRangeFormat,
  PUBLIC_CRAWLERS,
  prefixEntry,
  RANGE_FORMATS,
  type RangeFormat,
  type RangeList,
  type Selection,
  selectRanges,
  TABLE_NAME,
} from "./ranges.ts";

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

/** Collapsing a few thousand prefixes takes much of a request's CPU, so a file is kept until one of its feeds changes. */
const written = new BoundedMap<
  string,
  { lists: readonly (string | undefined)[]; body: string; etag: string }
>(32);

/** Answers `/ranges/crawlers/{names}.{format}`. */
export async function serveCrawlerRanges(
  c: WorkerContext,
  file: string,
  catalogue: Catalogue,
): Promise<Response> {
  const { selection, format } = readFileName(file, catalogue);
  const { families, table, mayBePartial } = readQuery(c.req.query());
  const copies = await Promise.all(selection.feeds.map((source) => c.env.feeds.get(source, c.executionCtx)));
  const lists = copies.map((copy) => copy?.list);
  const missingFeeds = selection.feeds.filter((_, index) => !lists[index]).map(({ id }) => id);
  // A firewall that loaded a short list would shut out the real crawler.
  const hasAny = lists.some(Boolean) || selection.fixedRanges.length > 0;
  if (missingFeeds.length && !(mayBePartial && hasAny)) {
    const rest = hasAny ? " Add partial=1 to have the rest." : "";
    throw new Problem(
      "unavailable",
      `There is no copy of these feeds yet: ${missingFeeds.join(", ")}.${rest}`,
    );
  }

  const key = [selection.names, format, families, table].join(" ");
  let known = written.get(key);
  if (!known?.lists.every((list, index) => list === lists[index])) {
    const all = [...selection.fixedRanges, ...copies.flatMap(prefixesIn)];
    const prefixes = collapse(all.filter((prefix) => families.includes(familyOf(prefix))));
    const body = RANGE_FORMATS[format].write({ ...selection, missingFeeds, prefixes, families, table });
    known = written.set(key, { lists, body, etag: `"${body.length}-${fingerprint(body)}"` });
  }
  for (const { header, ids } of caveatsIn({ ...selection, missingFeeds })) c.header(header, ids.join(", "));
  c.header("cache-control", "public, max-age=300");
  c.header("content-type", `${RANGE_FORMATS[format].mediaType}; charset=utf-8`);
  // Without one of its own, the middleware would stream the body through SHA-1.
  c.header("etag", known.etag);
  return c.body(known.body);
}

function readFileName(file: string, catalogue: Catalogue): { selection: Selection; format: RangeFormat } {
  const [, names = "", format = ""] = /^(.*)\.(\w+)$/.exec(file) ?? [];
  const selection = selectRanges(names.split(","), catalogue);
  if (!isRangeFormat(format) || selection.names.length === 0) {
    const endings = Object.keys(RANGE_FORMATS).join(", ");
    throw new Problem(
      "not-found",
      `Name crawlers or purposes and a format (${endings}), as in googlebot,ai-search.txt.`,
    );
  }
  const [unknown] = selection.unknownNames;
  if (unknown !== undefined) {
    const meant = nearest(unknown, [...PURPOSES, ...PUBLIC_CRAWLERS.map(({ id }) => id)]);
    const advice = meant
      ? `Did you mean "${meant}"?`
      : `The purposes are ${series(PURPOSES, PURPOSES.length)}.`;
    throw new Problem(
      "not-found",
      `${quote(unknown)} is neither a purpose nor a crawler that fetches pages. ${advice}`,
    );
  }
  if (selection.crawlers.length === 0) {
    const reasons = caveatsIn({ ...selection, missingFeeds: [] }).map(
      ({ words, ids }) => `${words}: ${ids.join(", ")}.`,
    );
    throw new Problem("not-found", `The list would be empty. ${reasons.join(" ")}`);
  }
  return { selection, format };
}

function readQuery({
  family,
  table = DEFAULT_TABLE,
  partial = "0",
}: Record<string, string | undefined>): Pick<RangeList, "families" | "table"> & { mayBePartial: boolean } {
  const families = FAMILIES.filter((each) => !family || each === family);
  if (families.length === 0) throw new Problem("bad-request", "family is 4 or 6. Leave it out to have both.");
  if (partial !== "0" && partial !== "1") throw new Problem("bad-request", "partial is 1 or 0.");
  if (!TABLE_NAME.test(table))
    throw new Problem(
      "bad-request",
      "table is the name of an nftables table: a letter, then letters, digits or _.",
    );
  return { families, table, mayBePartial: partial === "1" };
}

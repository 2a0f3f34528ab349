import { BoundedMap, fingerprint } from "../../core/collections.ts";
import { BUILT_IN, type Catalogue } from "../../core/crawlers/catalogue.ts";
import { PURPOSES } from "../../core/crawlers/crawler.ts";
import { isFresh, orderedPrefixesIn, prefixesIn } from "../../core/feeds/copy.ts";
import { type Tasks, VERSION } from "../../core/platform.ts";
import { nearest } from "../../core/policy/input/reading.ts";
import { collapse } from "../../core/prefix.ts";
import { MINUTE, SECOND, within } from "../../core/time.ts";
import { quote, series } from "../../core/words.ts";
import { BASE } from "../../gate/config.ts";
import { policyFrom } from "../../gate/policy-store.ts";
import type { Services } from "../../gate/services.ts";
import { Problem, problemAsJson, problemFrom } from "../admin/admin.ts";
import { feedStatuses } from "../admin/feeds.ts";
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

// The routes that need no sign-in. They do without Hono, since loading it would take half of a request's 10 ms.

/** A request to a public route. */
type Call = Services &
  Readonly<{ tasks: Tasks; catalogue: Catalogue; hasPolicy: boolean; file: string; query: URLSearchParams }>;

export const PUBLIC_ROUTES: Readonly<Record<string, (call: Call) => Promise<Response>>> = {
  "/health": health,
  "/ranges": listOfFeeds,
  "/ranges/:file": oneFeed,
  "/ranges/crawlers/:file": crawlerRanges,
};

const EXPOSED_HEADERS = ["ETag", ...Object.values(CAVEATS).map(({ header }) => header)].join();

/** Gives nothing if the request is for no public route. */
export async function servePublic(
  request: Request,
  services: Services,
  tasks: Tasks,
): Promise<Response | undefined> {
  const { pathname, searchParams: query } = new URL(request.url);
  const path = pathname.slice(BASE.length).replace(/\/$/, "");
  const [, folder, file = ""] = /^(\/ranges(?:\/crawlers)?)\/([^/]+)$/.exec(path) ?? [];
  const route = PUBLIC_ROUTES[folder ? `${folder}/:file` : path];
  if (!route || !["GET", "HEAD", "OPTIONS"].includes(request.method)) return undefined;

  const answer = async (): Promise<Response> => {
    if (request.method === "OPTIONS") return preflight(request);
    const policy = await policyFrom(services.policies, tasks);
    const call = { ...services, tasks, catalogue: policy?.catalogue ?? BUILT_IN, hasPolicy: !!policy, query };
    const name = file.replace(/%2C/gi, ",").replaceAll("%20", " ");
    return unlessCurrent(request, await route({ ...call, file: name }));
  };
  const response = await answer().catch((error: unknown) =>
    problemAsJson(problemFrom(error, pathname, services.log)),
  );
  const { headers } = response;
  headers.set("x-robots-tag", "noindex, nofollow");
  if (!headers.has("cache-control")) headers.set("cache-control", "no-store");
  if (route !== health) {
    headers.set("access-control-allow-origin", "*");
    headers.set("access-control-expose-headers", EXPOSED_HEADERS);
  }
  return response;
}

function preflight({ headers }: Request): Response {
  const allowed = {
    "access-control-allow-methods": "GET,HEAD",
    "access-control-allow-headers": headers.get("access-control-request-headers") ?? "",
  };
  return new Response(null, { status: 204, headers: allowed });
}

/** Cloudflare weakens an ETag when it compresses, so the tag is looked for anywhere in the header. */
function unlessCurrent(request: Request, response: Response): Response {
  const etag = response.headers.get("etag");
  if (!etag || !request.headers.get("if-none-match")?.includes(etag)) return response;
  return new Response(null, { status: 304, headers: { etag, "cache-control": CACHED } });
}

const CACHED = "public, max-age=300";

function list(body: string, mediaType: string, etag = etagOf(body)): Response {
  return new Response(body, {
    headers: { etag, "cache-control": CACHED, "content-type": `${mediaType}; charset=utf-8` },
  });
}

function etagOf(body: string): string {
  return `"${body.length}-${fingerprint(body)}"`;
}

async function health(call: Call): Promise<Response> {
  const { catalogue, hasPolicy, feeds, platform, tasks } = call;
  const source = catalogue.feeds.get("applebot");
  const copy = source && (await feeds.get(source, tasks));
  const problems = [
    ...(hasPolicy ? [] : ["The policy cannot be read."]),
    ...(isFresh(copy, platform.now()) ? [] : ["Applebot's feed is not fresh."]),
  ];
  const statuses = await feedStatuses(call, catalogue);
  // One that was never tried is not stale: a new installation takes an hour to fetch them all.
  const stale = statuses.filter(({ fresh, age, error }) => !fresh && (age !== null || error !== undefined));
  // The names of an owner's own crawlers are not public.
  const staleFeeds = stale.map(({ id, isCustom }) => (isCustom ? "custom" : id));
  const ok = problems.length === 0;
  const state = { ok, version: VERSION, problems, staleFeeds, lastCronAt: await lastCronAt(call) };
  return Response.json(state, { status: ok ? 200 : 503 });
}

/** Absent while the ledger does not answer. */
async function lastCronAt({ lastCron, ledger, platform }: Call): Promise<number | null | undefined> {
  if (platform.now() - lastCron.askedAt > MINUTE) {
    lastCron.askedAt = platform.now();
    lastCron.at = await within(2 * SECOND, () => ledger().lastCronAt()).catch(() => undefined);
  }
  return lastCron.at;
}

async function listOfFeeds(call: Call): Promise<Response> {
  const feeds = (await feedStatuses(call, call.catalogue))
    .filter(({ isCustom }) => !isCustom)
    .map(({ id, source, prefixCount, age, fresh }) => {
      // A mirror's query may hold a key.
      return { id, source: source.split("?", 1)[0], prefixCount, age, fresh };
    });
  return Response.json({ feeds });
}

async function oneFeed({ file, catalogue, feeds, tasks }: Call): Promise<Response> {
  const [, id = "", format] = /^(.*)\.(json|txt)$/.exec(file) ?? [];
  const source = catalogue.feeds.get(id);
  if (!source || source.isCustom)
    throw new Problem(
      "not-found",
      "There is no such feed. /_crawlgate/ranges lists them: add .json or .txt to an id. Lists by crawler or purpose are at /_crawlgate/ranges/crawlers/, as in googlebot.txt or search.txt.",
    );
  const copy = await feeds.get(source, tasks);
  // An empty list would have its readers shut out the real crawler.
  if (!copy?.list) throw new Problem("unavailable", "There is no copy of this feed yet.");
  if (format === "txt") return list(`${prefixesIn(copy).join("\n")}\n`, "text/plain");
  const creationTime = copy.creationTime ?? new Date(copy.lastChange?.at ?? copy.refreshedAt).toISOString();
  const prefixes = prefixesIn(copy).map(prefixEntry);
  return list(JSON.stringify({ creationTime, prefixes }), "application/json");
}

type WrittenFile = Readonly<{ lists: readonly (string | undefined)[]; body: string; etag: string }>;

/** Collapsing a few thousand prefixes takes much of a request's CPU, so a file is kept until one of its feeds changes. */
const written = new BoundedMap<string, WrittenFile>(32);

async function crawlerRanges({ file, query, catalogue, feeds, tasks }: Call): Promise<Response> {
  const { selection, format } = readFileName(file, catalogue);
  const { families, table, mayBePartial } = readQuery(query);
  const copies = await Promise.all(selection.feeds.map((source) => feeds.get(source, tasks)));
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
    const all = [...selection.fixedRanges, ...copies.flatMap(orderedPrefixesIn)];
    const prefixes = collapse(all.filter((prefix) => families.includes(familyOf(prefix))));
    const body = RANGE_FORMATS[format].write({ ...selection, missingFeeds, prefixes, families, table });
    known = written.set(key, { lists, body, etag: etagOf(body) });
  }
  const response = list(known.body, RANGE_FORMATS[format].mediaType, known.etag);
  for (const { header, ids } of caveatsIn({ ...selection, missingFeeds }))
    response.headers.set(header, ids.join(", "));
  return response;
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

function readQuery(
  query: URLSearchParams,
): Pick<RangeList, "families" | "table"> & { mayBePartial: boolean } {
  const { family, table = DEFAULT_TABLE, partial = "0" } = Object.fromEntries(query);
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

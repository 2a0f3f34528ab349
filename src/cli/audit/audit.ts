import { type Inspection, judge } from "../../analysis/inspect/inspect.ts";
import { type InspectedSite, inspectedUrlOf, siteUnder } from "../../analysis/inspect/inspected-url.ts";
import type { Page } from "../../analysis/inspect/page.ts";
import { NO_TDM_FILE } from "../../analysis/inspect/signals.ts";
import { type FetchedRobots, fetchSiteFiles, type SiteFiles } from "../../analysis/inspect/site.ts";
import { mainCrawlers } from "../../analysis/main-crawlers.ts";
import { remember } from "../../core/collections.ts";
import { evaluate } from "../../core/engine.ts";
import { hostNameIn, locationOf } from "../../core/location.ts";
import { messageOf } from "../../core/platform.ts";
import { canonicalLinks, linkTo } from "../../core/policy/canonicals.ts";
import { CompiledPolicy } from "../../core/policy/compile.ts";
import { DEFAULT_POLICY } from "../../core/policy/policy.ts";
import { SECOND } from "../../core/time.ts";
import { PAYWALL_JSON_LD } from "../../gate/paywall/markup.ts";
import { Failure } from "../command.ts";
import { fieldsOf, type GateClient } from "../gate-client.ts";
import { appliesTo, type Expectation, failureOf } from "./expectation.ts";
import { PacedFetcher, send, WEB } from "./web.ts";

export type AuditedUrl = Readonly<{
  url: string;
  /** Absent when the URL could not be fetched, and `error` says why. */
  inspection?: Inspection;
  error?: string;
  /** The response lacked the live policy's marks, so they could not be taken off. */
  isStale?: boolean;
  /** For each expectation whose pattern matches, why the URL fails it, or `undefined` if it is met. */
  failures: ReadonlyMap<Expectation, string | undefined>;
}>;

export async function auditUrl(
  url: URL,
  { site, live, basis, fetcher }: AuditedSite,
  expectations: readonly Expectation[],
): Promise<AuditedUrl> {
  const { href } = url;
  const failuresBy = (check: (expectation: Expectation) => string | undefined): AuditedUrl["failures"] =>
    new Map(
      expectations
        .filter((each) => appliesTo(each, href))
        .map((each) => [each, structuredClone(check(each))]),
    );
  let served: Page;
  try {
    served = await fetcher.fetch(url);
  } catch (cause) {
    const error = messageOf(cause);
    return { url: href, error, failures: failuresBy(() => `it could not be fetched: ${error}`) };
  }
  const own = live ? withoutMarks(url, served, site, live) : { page: served, site };
  const inspected = inspectedUrlOf(url, own?.page ?? served, own?.site ?? site);
  return {
    url: href,
    // Copied, since a string cut from a page keeps the whole page in memory.
    inspection: structuredClone(judge(inspected, mainCrawlers(site.policy.catalogue))),
    isStale: !own,
    failures: failuresBy((each) => failureOf(each, inspected, basis === "draft-on-live" || !own)),
  };
}

/** An origin's robots.txt and tdmrep.json as the public gets them, fetched once. */
export type PublicFiles = (origin: string) => Promise<SiteFiles>;

export function publicFiles(): PublicFiles {
  const known = new Map<string, Promise<SiteFiles>>();
  return (origin) => remember(known, origin, () => fetchSiteFiles(origin, WEB));
}

/** What the answers for an origin rest on. */
export const BASES = {
  served: "as it is served now",
  draft: "with the draft applied. No gate was found, so all that it sends is taken to be its own",
  "draft-for-live": "with the draft in place of its gate's policy, whose marks were taken off first",
  "draft-on-live":
    "with the draft ON TOP OF what its gate already adds, so a mark that the draft removes still shows. To replace the gate's policy instead, give --url and --token",
} as const;

export type AuditedSite = Readonly<{
  origin: string;
  basis: keyof typeof BASES;
  site: InspectedSite;
  /** The policy whose marks are taken off each response. */
  live?: CompiledPolicy;
  fetcher: PacedFetcher;
}>;

export type AuditedDraft = Readonly<{
  policy: CompiledPolicy;
  /** The gate whose policy it would replace. */
  gate?: Readonly<{ client: GateClient; policy: CompiledPolicy }>;
}>;

export async function prepareSite(
  origin: string,
  filesOf: PublicFiles,
  draft: AuditedDraft | undefined,
): Promise<AuditedSite> {
  const files = await filesOf(origin);
  const now = Date.now();
  const common = { origin, fetcher: new PacedFetcher() };
  if (!draft)
    return { ...common, basis: "served", site: siteUnder(new CompiledPolicy(DEFAULT_POLICY), files, now) };
  const { policy, gate } = draft;
  const robots = gate && (await robotsBehind(gate.client, origin));
  if (robots)
    return {
      ...common,
      basis: "draft-for-live",
      site: siteUnder(policy, { ...files, robots }, now),
      live: gate.policy,
    };
  const basis = (await hasGate(origin, files)) ? "draft-on-live" : "draft";
  return { ...common, basis, site: siteUnder(policy, files, now) };
}

// A draft replaces the policy of the gate that is already in front of a site. What that gate adds has to come off
// each response first, or a `noindex` that the draft removes would still be counted.

/** Whether a site shows that it is behind a gate, by its robots.txt or its health check. */
async function hasGate(origin: string, { robots }: SiteFiles): Promise<boolean> {
  if ("bytes" in robots && /#.* by crawlgate/.test(new TextDecoder().decode(robots.bytes))) return true;
  const health = await send(`${origin}/_crawlgate/health`, {
    redirect: "manual",
    signal: AbortSignal.timeout(10 * SECOND),
  })
    .then(fieldsOf)
    .catch(() => undefined);
  return typeof health?.version === "string" && Array.isArray(health.problems);
}

/** A site's own robots.txt, which is what its gate would serve with no rules. `undefined` if it is not that gate's. */
async function robotsBehind(gate: GateClient, origin: string): Promise<FetchedRobots | undefined> {
  const response = await gate.send(
    "POST",
    `/robots?${new URLSearchParams({ url: origin })}`,
    {},
    DEFAULT_POLICY,
  );
  const { lines, reason, error } = await fieldsOf(response);
  const host = hostNameIn(new URL(origin).host);
  if (response.status === 400) return undefined;
  if (response.status === 424) return { host, error: String(reason ?? error) };
  if (!Array.isArray(lines))
    throw new Failure(
      `${gate.origin} answered ${response.status} when asked for the robots.txt of ${origin}.`,
    );
  return { host, bytes: new TextEncoder().encode(lines.map(({ text }) => text).join("\n")) };
}

/**
 * A page and its site as they were before a gate with this policy marked them. The gate appends its lines, so exactly
 * those come off the header's end, and the site's own stay even if they say the same.
 * `undefined` if they are not there: the response is from a cache, or from before the last save.
 */
function withoutMarks(
  url: URL,
  page: Page,
  site: InspectedSite,
  live: CompiledPolicy,
): { page: Page; site: InspectedSite } | undefined {
  const marks = evaluate(live, locationOf(url.href)).marksOn(page, page.takesMarkup);
  const sent = `, ${page.headers.get("x-robots-tag") ?? ""}`;
  const added = marks.lines.map(({ text }) => `, ${text}`).join("");
  if (!sent.endsWith(added)) return undefined;
  const headers = new Headers(page.headers);
  headers.set("x-robots-tag", sent.slice(", ".length, sent.length - added.length));
  if (marks.canonical) {
    if (canonicalLinks(page).length === 0) return undefined;
    const [links, link] = [headers.get("link") ?? "", linkTo(marks.canonical)];
    if (links.endsWith(link)) headers.set("link", links.slice(0, -link.length));
  }
  const jsonLd = marks.hasMarkup ? page.jsonLd.filter((script) => script !== PAYWALL_JSON_LD) : page.jsonLd;
  // Where the gate reserves a URL, it replaces the site's TDMRep header and file entry, which cannot be had back.
  for (const [name] of marks.headers) headers.delete(name);
  const tdmFile = marks.headers.length > 0 ? NO_TDM_FILE : site.tdmFile;
  return { page: { ...page, headers, jsonLd }, site: { ...site, tdmFile } };
}

import { headerItems } from "../../analysis/inspect/directives.ts";
import { type Inspection, judge } from "../../analysis/inspect/inspect.ts";
import { type InspectedSite, inspectedUrlOf, siteUnder } from "../../analysis/inspect/inspected-url.ts";
import type { Page } from "../../analysis/inspect/page.ts";
import { NO_TDM_FILE } from "../../analysis/inspect/signals.ts";
import type { FetchedRobots, SiteFiles } from "../../analysis/inspect/site.ts";
import { mainCrawlers } from "../../analysis/main-crawlers.ts";
import { evaluate } from "../../core/engine.ts";
import { hostNameIn, locationOf } from "../../core/location.ts";
import { messageOf } from "../../core/platform.ts";
import { canonicalLinks, linkTo } from "../../core/policy/canonicals.ts";
import { CompiledPolicy } from "../../core/policy/compile.ts";
import { DEFAULT_POLICY } from "../../core/policy/policy.ts";
import { readTagHeader } from "../../core/policy/tag-header.ts";
import { SECOND } from "../../core/time.ts";
import { PAYWALL_JSON_LD } from "../../gate/paywall/markup.ts";
import { Failure } from "../command.ts";
import { fieldsIn, type GateClient } from "../gate-client.ts";
import { type Expectation, failureOf } from "./expectation.ts";
import { PacedFetcher, publicFilesOf, send } from "./web.ts";

export type AuditedUrl = Readonly<{
  url: string;
  /** Absent when the URL could not be fetched, and `error` says why. */
  inspection?: Inspection;
  error?: string;
  /** The response lacked the live policy's marks, so they could not be taken off. */
  isStale?: boolean;
  whyFails: (expectation: Expectation) => string | undefined;
}>;

export async function auditUrl(
  url: string,
  { site, live, basis, fetcher }: AuditedSite,
): Promise<AuditedUrl> {
  const parsed = new URL(url);
  const served = await fetcher.fetch(parsed).catch(messageOf);
  if (typeof served === "string")
    return { url, error: served, whyFails: () => `it could not be fetched: ${served}` };
  const own = live ? withoutMarks(parsed, served, site, live) : { page: served, site };
  const page = withLinesApart(own?.page ?? served, served.tagLines);
  const inspected = inspectedUrlOf(parsed, page, own?.site ?? site);
  return {
    url,
    inspection: judge(inspected, mainCrawlers(site.policy.catalogue)),
    isStale: !own,
    whyFails: (expectation) => failureOf(expectation, inspected, basis === "draft-on-live" || !own),
  };
}

/** Rewrites `X-Robots-Tag` to say in one line what its lines said: first what is for all, then each item with its name. */
function withLinesApart(page: Page, tagLines: readonly string[] | undefined): Page {
  if (!tagLines || !headerItems(page).some(({ mayBeForAll }) => mayBeForAll)) return page;
  // A gate's lines may have come off the end. This separator is as long as the one that joined them.
  const kept = tagLines.join(",\n").slice(0, page.headers.get("x-robots-tag")?.length).split(",\n");
  const items = kept
    .flatMap((line) => readTagHeader(line))
    .sort((a, b) => Number(!b.crawler) - Number(!a.crawler))
    .map(({ crawler, text }) => (crawler ? `${crawler}: ${text}` : text));
  const headers = new Headers(page.headers);
  headers.set("x-robots-tag", items.join(", "));
  return { ...page, headers };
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
  /** The policy whose marks come off each response, or a `noindex` that the draft removes would still count. */
  live?: CompiledPolicy;
  fetcher: PacedFetcher;
}>;

export type AuditedDraft = Readonly<{
  policy: CompiledPolicy;
  /** The gate whose policy it would replace. */
  gate?: Readonly<{ client: GateClient; policy: CompiledPolicy }>;
}>;

export async function prepareSite(origin: string, draft: AuditedDraft | undefined): Promise<AuditedSite> {
  const files = await publicFilesOf(origin);
  const siteWith = (basis: AuditedSite["basis"], robots = files.robots): AuditedSite => ({
    origin,
    basis,
    site: siteUnder(draft?.policy ?? new CompiledPolicy(DEFAULT_POLICY), { ...files, robots }, Date.now()),
    fetcher: new PacedFetcher(origin, files.robots),
  });
  if (!draft) return siteWith("served");
  const robots = draft.gate && (await robotsBehind(draft.gate.client, origin));
  if (robots) return { ...siteWith("draft-for-live", robots), live: draft.gate?.policy };
  return siteWith((await hasGate(origin, files)) ? "draft-on-live" : "draft");
}

/** Whether a site shows that it is behind a gate, by its robots.txt or its health check. */
async function hasGate(origin: string, { robots }: SiteFiles): Promise<boolean> {
  if ("bytes" in robots && /#.* by crawlgate/.test(new TextDecoder().decode(robots.bytes))) return true;
  const health = await send(`${origin}/_crawlgate/health`, {
    redirect: "manual",
    signal: AbortSignal.timeout(10 * SECOND),
  })
    .then(fieldsIn)
    .catch(() => undefined);
  return typeof health?.version === "string" && Array.isArray(health.problems);
}

/** A site's own robots.txt, which is what its gate would serve with no rules. `undefined` if it is not that gate's. */
async function robotsBehind(gate: GateClient, origin: string): Promise<FetchedRobots | undefined> {
  const query = new URLSearchParams({ url: origin });
  const { status, fields } = await gate.send("POST", `/robots?${query}`, DEFAULT_POLICY);
  const { lines, reason, error } = fields;
  const host = hostNameIn(new URL(origin).host);
  if (status === 400) return undefined;
  if (status === 424) return { host, error: String(reason ?? error) };
  if (!Array.isArray(lines))
    throw new Failure(`${gate.origin} answered ${status} when asked for the robots.txt of ${origin}.`);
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

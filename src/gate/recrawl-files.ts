import type { Engine } from "../core/known-url.ts";
import { engineOf } from "../core/known-url.ts";
import type { Location } from "../core/location.ts";
import { pathOf } from "../core/location.ts";
import type { CompiledPolicy } from "../core/policy/compile.ts";
import { RECRAWL_SITEMAP } from "../core/policy/policy.ts";
import { SECOND, within } from "../core/time.ts";
import type { Verdict } from "../core/verify/verdict.ts";
import type { SiteFacts } from "./policy-store.ts";

// The two files by which search engines are asked to look again: the sitemap of changed URLs, and IndexNow's key.

/** What only the Worker has, since it takes the ledger. */
export type RecrawlSitemap = (engine: Engine, origin: string) => Promise<string>;

const KEY_FILE = /^\/[\da-f]{32}\.txt$/;
const TIME_LIMIT_MS = 20 * SECOND;
const PRIVATE = { "cache-control": "no-store", "x-robots-tag": "noindex" };

export function isRecrawlSitemap({ source }: CompiledPolicy, location: Location): boolean {
  return source.recrawl?.includes("sitemap") === true && pathOf(location) === RECRAWL_SITEMAP;
}

/** The site may have a key file of its own, so the name alone does not tell. */
export function mayBeKeyFile({ source }: CompiledPolicy, location: Location): boolean {
  return source.recrawl?.includes("indexnow") === true && KEY_FILE.test(pathOf(location));
}

/** The list is as sensitive as the files. For all but a verified search engine it does not exist, and costs nothing. */
export async function serveSitemap(
  { url }: Request,
  verdict: Verdict | undefined,
  sitemapFor: RecrawlSitemap | undefined,
): Promise<Response> {
  const engine = verdict?.kind === "verified" && engineOf(verdict.crawler.id);
  if (!engine || !sitemapFor) return new Response("Not found\n", { status: 404, headers: PRIVATE });
  return within(TIME_LIMIT_MS, () => sitemapFor(engine, new URL(url).origin)).then(
    sitemapResponse,
    () => new Response("Try again later.\n", { status: 503, headers: { ...PRIVATE, "retry-after": "600" } }),
  );
}

export function sitemapResponse(xml: string): Response {
  return new Response(xml, { headers: { ...PRIVATE, "content-type": "application/xml; charset=utf-8" } });
}

export async function serveKeyFile(
  location: Location,
  { indexNowSecret }: SiteFacts,
): Promise<Response | undefined> {
  const key = indexNowSecret && (await indexNowKey(indexNowSecret, location.host));
  return key && pathOf(location) === `/${key}.txt` ? new Response(key, { headers: PRIVATE }) : undefined;
}

/** Each host needs a key of its own. */
export async function indexNowKey(secret: string, host: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(`${secret} ${host}`));
  return Array.from(new Uint8Array(digest, 0, 16), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

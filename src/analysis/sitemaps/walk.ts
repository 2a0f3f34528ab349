import { RECRAWL_SITEMAP } from "../../core/policy/policy.ts";
import { ROBOTS_LIMIT } from "../../core/robots/pattern.ts";
import { absoluteUrl, type Sitemap } from "./sitemap.ts";

/** A `#` starts a comment. Google also accepts the spelling `site-map`. */
const SITEMAP_LINE = /^[ \t]*site-?map[ \t]*:([^#\r\n]*)/gim;

/** The site's own sitemaps that a robots.txt names, each once. Crawlers ignore a line that has no whole URL. */
export function sitemapsIn(robots: Uint8Array): string[] {
  const lines = new TextDecoder().decode(robots.subarray(0, ROBOTS_LIMIT)).matchAll(SITEMAP_LINE);
  const urls = [...lines].flatMap(([, value = ""]) => absoluteUrl(value.trim()) ?? []);
  return [...new Set(urls.filter(({ pathname }) => pathname !== RECRAWL_SITEMAP).map(({ href }) => href))];
}

/** Where a walk of a site's sitemaps starts. If its robots.txt names none, /sitemap.xml is tried. */
export function firstSitemaps(origin: string, robots: Uint8Array): string[] {
  const named = sitemapsIn(robots);
  return named.length > 0 ? named : [`${origin}/sitemap.xml`];
}

/** How far a walk has come. It is plain data, so one request can store it and the next go on. */
export type WalkProgress = Readonly<{ read: readonly string[]; pending: readonly string[] }>;

export type SitemapVisit = Readonly<{
  name: string;
  /** The indexes that led here, the outermost first. */
  indexes: readonly string[];
  /** Absent when it could not be read, and `error` says why. */
  sitemap?: Sitemap;
  error?: unknown;
  /** It names more sitemaps than the walk has room for. */
  isCutShort: boolean;
  progress: WalkProgress;
}>;

/** Reads the pending sitemaps and those that they name: depth first, each once, and only as the caller asks for them. */
export async function* walkSitemaps(
  from: WalkProgress,
  maxSitemaps: number,
  open: (name: string) => Promise<Sitemap>,
): AsyncGenerator<SitemapVisit> {
  const indexesOf = new Map<string, readonly string[]>();
  let progress = from;
  while (progress.pending.length > 0) {
    const [name = "", ...others] = progress.pending;
    const indexes = indexesOf.get(name) ?? [];
    const result: Pick<SitemapVisit, "sitemap" | "error"> = await open(name).then(
      (sitemap) => ({ sitemap }),
      (error: unknown) => ({ error }),
    );
    const children = result.sitemap?.sitemaps.slice(0, maxSitemaps + 1) ?? [];
    for (const child of children) indexesOf.set(child, [...indexes, name]);
    const read = [...progress.read, name];
    const all = [...new Set([...read, ...children, ...others])];
    progress = { read, pending: all.slice(read.length, maxSitemaps) };
    yield { name, indexes, ...result, isCutShort: all.length > maxSitemaps, progress };
  }
}

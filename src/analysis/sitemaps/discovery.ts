import { ROBOTS_LIMIT } from "../../core/robots/pattern.ts";
import { absoluteUrl } from "./entries.ts";

/** A `#` starts a comment. Google also accepts the spelling `site-map`. */
const SITEMAP_LINE = /^[ \t]*site-?map[ \t]*:([^#\r\n]*)/gim;

/** The sitemaps that a robots.txt names, each once. Crawlers ignore a line that has no whole URL. */
export function sitemapsIn(robots: Uint8Array): string[] {
  const lines = new TextDecoder().decode(robots.subarray(0, ROBOTS_LIMIT)).matchAll(SITEMAP_LINE);
  return [...new Set([...lines].flatMap(([, value = ""]) => absoluteUrl(value.trim()) ?? []))];
}

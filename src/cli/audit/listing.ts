import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { Readable } from "node:stream";
import { readSitemap, type Sitemap, type TakeUrl } from "../../analysis/sitemaps/sitemap.ts";
import { firstSitemaps, type SitemapVisit, walkSitemaps } from "../../analysis/sitemaps/walk.ts";
import { messageOf } from "../../core/platform.ts";
import { MINUTE } from "../../core/time.ts";
import { count, figure } from "../../core/words.ts";
import { Failure, fileFailure, WrongUsage } from "../command.ts";
import { showProgress } from "../terminal.ts";
import { publicFilesOf, send } from "./web.ts";

/** Every URL that a sitemap leads to. */
export type Listing = Readonly<{
  sitemaps: readonly string[];
  urls: readonly string[];
  notes: readonly string[];
  /** Why each sitemap that could not be read could not. Its URLs are missing from the audit. */
  sitemapErrors: readonly string[];
}>;

const MAX_URLS = 50_000;
const MAX_SITEMAPS = 2000;
const MAX_DEPTH = 5;
const IS_URL = /^https?:\/\//i;

/** Reads a sitemap and those that it names. `source` is a URL, a file, `-`, or a site whose robots.txt names them. */
export async function listUrls(source: string, limit: number | undefined): Promise<Listing> {
  const [sitemaps, pages, images] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const notes: string[] = [];
  const errors: unknown[] = [];
  const most = limit ?? MAX_URLS;

  const start = { read: [], pending: await sitemapsNamedBy(source) };
  const openNext = (name: string): Promise<Sitemap> => {
    showProgress(`Reading sitemap ${figure(sitemaps.add(name).size)}`);
    return open(name, ({ href }, isImage) => (isImage ? images : pages).add(href));
  };
  // An index of too many sitemaps is fine if --limit stops the walk early, so the walk has room for one too many.
  for await (const visit of walkSitemaps(start, MAX_SITEMAPS + 1, openNext)) {
    const { name, sitemap } = visit;
    if (!sitemap && visit.progress.read.length === 1 && visit.progress.pending.length === 0)
      throw visit.error;
    if (!sitemap) errors.push(visit.error);
    if (sitemap?.skipped)
      notes.push(
        `${name}: left out ${count(sitemap.skipped, "entry that is", "entries that are")} no whole URL, such as ${sitemap.firstSkipped}.`,
      );
    refuseIfEndless(source, visit);
    if (pages.size > most) break;
  }

  const origins = new Set(Array.from(pages, (url) => new URL(url).origin));
  const ownImages = [...images].filter((url) => origins.has(new URL(url).origin));
  if (ownImages.length < images.size)
    notes.push(
      `Left out ${count(images.size - ownImages.length, "image")} on hosts that have none of the pages.`,
    );
  const urls = [...new Set([...pages, ...ownImages])];
  if (urls.length === 0) throw errors[0] ?? new Failure(`${source} lists no URLs.`);
  if (urls.length > most) {
    if (limit === undefined)
      throw new Failure(
        `${source} leads to more than ${figure(most)} URLs. Audit one of its sitemaps, or say how many to fetch with --limit.`,
      );
    notes.push(`There are more URLs, but --limit stopped the audit at ${figure(limit)}.`);
  }
  return { sitemaps: [...sitemaps], urls: urls.slice(0, most), notes, sitemapErrors: errors.map(messageOf) };
}

function refuseIfEndless(source: string, { name, indexes, sitemap, progress }: SitemapVisit): void {
  const path = [...indexes, name];
  const again = sitemap?.sitemaps.find((child) => path.includes(child));
  if (again) {
    const loop = [...path.slice(path.indexOf(again)), again];
    throw new Failure(`The sitemap indexes form a loop: ${loop.join(" names ")}`);
  }
  if (indexes.length > MAX_DEPTH)
    throw new Failure(
      `${name}: The sitemap indexes are nested more than ${MAX_DEPTH} deep, and may form a loop.`,
    );
  if (progress.read.length > MAX_SITEMAPS)
    throw new Failure(
      `${source} leads to more than ${figure(MAX_SITEMAPS)} sitemaps. Audit some of them at a time.`,
    );
}

async function sitemapsNamedBy(source: string): Promise<string[]> {
  if (!IS_URL.test(source)) return [source];
  if (!URL.canParse(source)) throw new WrongUsage(`"${source}" is not a valid URL.`);
  const { origin, pathname, search, href } = new URL(source);
  if (!["/", "/robots.txt"].includes(pathname + search)) return [href];
  const { robots } = await publicFilesOf(origin);
  if ("error" in robots) throw new Failure(`${origin}/robots.txt could not be fetched: ${robots.error}.`);
  return firstSitemaps(origin, robots.bytes);
}

async function open(name: string, take: TakeUrl): Promise<Sitemap> {
  const response = IS_URL.test(name)
    ? await send(name, { signal: AbortSignal.timeout(2 * MINUTE) }).catch((error: unknown) => {
        throw new Failure(`${name} could not be fetched: ${messageOf(error)}.`);
      })
    : await openFile(name);
  return readSitemap(response, take).catch((error: unknown) => {
    throw new Failure(`${name}: ${messageOf(error)}`);
  });
}

async function openFile(file: string): Promise<Response> {
  if (file === "-") return new Response(Readable.toWeb(process.stdin));
  const stats = await stat(file).catch((error: unknown) => {
    const { message } = fileFailure(file, error);
    const looksLikeUrl =
      /^(?:[\w-]+\.[\w.-]+\/|[\w.-]+:\d|www\.|[\w.-]+\.(?!xml|txt|gz|csv|rss)[a-z]+$)/i.test(file);
    throw new Failure(looksLikeUrl ? `${message}. If it is a URL, start it with https://.` : message);
  });
  if (stats.isDirectory()) throw fileFailure(file, { code: "EISDIR" });
  return new Response(Readable.toWeb(createReadStream(file)));
}

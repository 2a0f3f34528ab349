import { figure, quote } from "../../core/words.ts";

/** What one sitemap lists: absolute http(s) URLs without fragments, each once, in the file's order. */
export interface Sitemap {
  readonly urls: string[];
  readonly images: string[];
  /** The further sitemaps that an index names. */
  readonly sitemaps: string[];
  /** The entries that are not such URLs, quoted and cut short. */
  readonly skipped: string[];
}

export type EntryKind = "urls" | "images" | "sitemaps";

/** Reads one format of sitemap, a piece of text at a time. Both functions throw when the file is unusable. */
export interface Parser {
  write(text: string): void;
  close(): void;
}

/** The limits of sitemaps.org. */
const MOST_ENTRIES = 50_000;
export const LONGEST_URL = 2048;

/** Collects a sitemap's entries, whatever its format. */
export class Entries {
  readonly #found = { urls: new Set<string>(), images: new Set<string>(), sitemaps: new Set<string>() };
  readonly #skipped: string[] = [];
  #count = 0;

  add(kind: EntryKind, text: string): void {
    const written = text.trim();
    if (!written) return;
    const url = absoluteUrl(written);
    if ((kind !== "images" || !url) && ++this.#count > MOST_ENTRIES)
      throw new Error(
        `The sitemap lists more than ${figure(MOST_ENTRIES)} URLs, which is the most that crawlers read. Split it, and name the parts in a sitemap index.`,
      );
    if (url) this.#found[kind].add(url);
    else this.#skipped.push(quote(written));
  }

  toSitemap(): Sitemap {
    const { urls, images, sitemaps } = this.#found;
    const skipped = this.#skipped;
    if (skipped.length > 0 && urls.size + images.size + sitemaps.size === 0)
      throw new Error(
        `The sitemap has no whole URL, such as https://example.com/page, in UTF-8 text. Its first entry is ${skipped[0]}.`,
      );
    return { urls: [...urls], images: [...images], sitemaps: [...sitemaps], skipped };
  }
}

/** U+FFFD stands for a byte that was not UTF-8, so the URL that was meant is unknown. */
export function absoluteUrl(text: string): string | undefined {
  if (text.length > LONGEST_URL || !/^https?:\/\/[^\uFFFD]+$/i.test(text) || !URL.canParse(text))
    return undefined;
  const url = new URL(text);
  url.hash = url.username = url.password = "";
  return url.href;
}

import { remember } from "../../core/collections.ts";
import type { KnownUrl, LastFetch } from "../../core/known-url.ts";

// How the known URLs are written in the ledger's rows. Thousands of them share each origin, type and set of marks, so
// a row has such texts once, and its URLs refer to them by their place.

/** Rows are filled to about this many characters. One holds 2 MB. */
export const ROW_LENGTH = 400_000;
const FETCH_LENGTH = 30;

type Row = Readonly<{ texts: string[]; urls: PackedUrl[] }>;
type PackedUrl = [
  origin: number,
  host: number,
  target: string,
  mediaType: number,
  details: Omit<KnownUrl, "origin" | "host" | "target" | "mediaType" | "fetches">,
  ...fetches: PackedFetch[],
];
type PackedFetch = [
  crawler: number,
  at: number,
  status: number,
  marks: number | null,
  details?: Partial<Pick<LastFetch, "notTheFile" | "changedAt" | "copyDigest">>,
];

export function* packed(all: readonly KnownUrl[]): Generator<string> {
  for (let next = 0; next < all.length; ) {
    const places = new Map<string, number>();
    const urls: PackedUrl[] = [];
    let length = 0;
    const placeOf = (text: string): number =>
      remember(places, text, () => {
        length += text.length;
        return places.size;
      });
    const packFetch = (last: LastFetch): PackedFetch => {
      const { crawler, at, status, marks, notTheFile, changedAt, copyDigest } = last;
      const fetch: PackedFetch = [placeOf(crawler), at, status, marks === undefined ? null : placeOf(marks)];
      if (notTheFile || changedAt || copyDigest) fetch.push({ notTheFile, changedAt, copyDigest });
      return fetch;
    };
    while (next < all.length && length < ROW_LENGTH) {
      const { origin, host, target, mediaType, fetches, ...details } = all[next++] as KnownUrl;
      urls.push([
        placeOf(origin),
        placeOf(host),
        target,
        placeOf(mediaType),
        details,
        ...fetches.map(packFetch),
      ]);
      length += target.length + FETCH_LENGTH * (fetches.length + 2);
    }
    yield JSON.stringify({ texts: [...places.keys()], urls } satisfies Row);
  }
}

export function unpacked(text: string): KnownUrl[] {
  const { texts, urls }: Row = JSON.parse(text);
  const textAt = (place: number): string => texts[place] ?? "";
  return urls.map(([origin, host, target, mediaType, details, ...fetches]) => ({
    origin: textAt(origin),
    host: textAt(host),
    target,
    mediaType: textAt(mediaType),
    ...details,
    fetches: fetches.map(([crawler, at, status, marks, more]) => ({
      crawler: textAt(crawler),
      at,
      status,
      marks: marks === null ? undefined : textAt(marks),
      notTheFile: more?.notTheFile,
      changedAt: more?.changedAt,
      copyDigest: more?.copyDigest,
    })),
  }));
}

/** A line of `url_snapshot`, where format 2 kept the URLs. */
export type UrlOfFormat2 = Omit<KnownUrl, "fetches"> &
  Readonly<{ fetches: Record<string, Omit<LastFetch, "crawler" | "changedAt"> & { marks: string }> }>;

/** Format 2 let an error page's marks replace the file's, so nothing says which the crawler has. */
export function fromFormat2(url: UrlOfFormat2, shared: (text: string) => string): KnownUrl {
  const fetches = Object.entries(url.fetches).map(
    ([crawler, { at, status, marks, notTheFile }]): LastFetch => {
      const isGood = isGoodAnswer(notTheFile?.status ?? 200);
      return {
        crawler,
        at,
        status,
        marks: isGood ? shared(marks) : undefined,
        notTheFile: isGood ? notTheFile : undefined,
        changedAt: undefined,
        copyDigest: undefined,
      };
    },
  );
  return {
    ...url,
    ...(fetches.length === 0 && { isTypeGuessed: true }),
    fetches: fetches.sort((a, b) => a.at - b.at),
  };
}

/** Whether a status tells a crawler what has become of a URL. After any other, it keeps the copy that it had. */
export function isGoodAnswer(status: number): boolean {
  return status < 400 || status === 404 || status === 410;
}

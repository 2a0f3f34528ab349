import type { IncomingMessage, ServerResponse } from "node:http";
import { sampleSite } from "./site.ts";

function numbered(length: number, pathOf: (number: number) => string): string[] {
  return Array.from({ length }, (_, index) => pathOf(index + 1));
}

export const REPORTS = numbered(48, (number) => `/reports/week-${number}.pdf`);
export const ESSAYS = numbered(30, (number) => `/essays/letter-${number}`);
export const IMAGES = numbered(12, (number) => `/images/boat-${number}.svg`);
export const DRAFTS = numbered(6, (number) => `/drafts/note-${number}`);
export const BROKEN = "/essays/lost";

/** Each of the archive's paths is answered with one of the sample site's own files. */
const STAND_INS = new Map([
  ...REPORTS.map((path) => [path, "/reports/q3.pdf"] as const),
  ...[...ESSAYS, ...DRAFTS].map((path) => [path, "/essays/tides"] as const),
  ...IMAGES.map((path) => [path, "/images/harbour.svg"] as const),
]);
const IN_SITEMAP = [
  "/",
  "/members/almanac",
  "/search",
  "/reports/public/annual.pdf",
  "/brochures/moorings.pdf",
  ...REPORTS,
  ...ESSAYS,
  ...IMAGES,
];

/** The sample site with an archive and a sitemap, so that there are enough URLs to fill the dashboard. */
export function siteWithArchive(request: IncomingMessage, response: ServerResponse): void {
  const { url = "/", headers } = request;
  if (url === "/sitemap.xml") {
    const origin = `${headers["x-forwarded-proto"]}://${headers["x-forwarded-host"]}`;
    const entries = IN_SITEMAP.map((path) => `<url><loc>${origin}${path}</loc></url>\n`).join("");
    response
      .writeHead(200, { "content-type": "application/xml" })
      .end(`<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n${entries}</urlset>\n`);
  } else if (url === BROKEN) {
    response.writeHead(500, { "content-type": "text/plain" }).end("The sample site fails here on purpose.\n");
  } else {
    request.url = STAND_INS.get(url) ?? url;
    sampleSite(request, response);
  }
}

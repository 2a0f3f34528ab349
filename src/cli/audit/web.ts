import { isHtml, type Page, pageFromHeaders, readPage } from "../../analysis/inspect/page.ts";
import { fetchPage, PHONE } from "../../analysis/inspect/site.ts";
import { discard } from "../../core/body.ts";
import { messageOf, VERSION } from "../../core/platform.ts";
import { mediaTypeByName } from "../../core/policy/file-type.ts";
import type { Upstream } from "../../gate/upstream.ts";

/** It gets the page that a phone would, and the site's log shows who asked. It claims no crawler. */
const HEADERS = {
  "user-agent": `${PHONE} crawlgate-audit/${VERSION}`,
  accept: "text/html,*/*",
  "accept-encoding": "gzip, br",
};

/** Node says only "fetch failed", and keeps the reason in the error's cause. */
export function send(url: string, init: RequestInit): Promise<Response> {
  return fetch(url, { ...init, headers: HEADERS }).catch((error: unknown) => {
    const cause = Object(error).cause ?? error;
    throw new Error(messageOf(cause) || Object(cause).code);
  });
}

function get({ url, signal }: Request): Promise<Response> {
  return send(url, { signal, redirect: "manual" });
}

/** Any site, as the public reaches it. */
export const WEB: Upstream = { next: get, follow: get };

/** Only HTML is downloaded, since the headers of any other file are all that it says to crawlers. */
export function fetchHeadersFirst(url: URL): Promise<Page> {
  return fetchPage(url, { ...WEB, next: headOrGet }, async (response, signal) => {
    if (isHtml(response)) return readPage(response, signal);
    discard(response);
    return pageFromHeaders(response);
  });
}

/** A URL whose name does not show a file gets GET at once, so that a page costs its server one request. */
async function headOrGet(request: Request): Promise<Response> {
  const { url, signal } = request;
  if (/html/.test(mediaTypeByName(new URL(url).pathname) ?? "html")) return get(request);
  const head = await send(url, { method: "HEAD", signal, redirect: "manual" });
  // Many servers answer HEAD with an error that GET does not get.
  const isEnough = head.status < 400 ? !isHtml(head) : head.status === 429 || head.headers.has("retry-after");
  return isEnough ? head : get(request);
}

import { discard, readAtMost } from "../core/body.ts";
import { isSameSite } from "../core/location.ts";
import { VERSION } from "../core/platform.ts";
import { ROBOTS_LIMIT } from "../core/robots/pattern.ts";
import { quote } from "../core/words.ts";
import { badGateway } from "./refusal.ts";
import { CONDITIONS, type Upstream, withoutHeaders } from "./upstream.ts";

export type FetchedFile = Readonly<{
  /** The answer to pass on if the file is not merged, still unread. */
  response: Response;
  /** The file, read one byte past the limit at most. Empty when there is none, absent when the site could not say. */
  bytes?: Uint8Array;
  /** The headers of the site's own last answer. Those of another host that it redirects to say nothing of the site. */
  siteHeaders?: Headers;
  /** Why there are no `bytes`, where that is not simply an outage of the site. It follows "because". */
  unmerged?: string;
}>;

const MAX_REDIRECTS = 5;
const BODY_HEADERS = ["content-length", "transfer-encoding"];
/** Any other label, such as `none` or `UTF-8`, is a server's slip, and browsers read the body as it is. */
const COMPRESSION = /gzip|br|deflate|zstd|compress|dc[bz]/i;
/** Only in lower case. */
const DECODED_BY_RUNTIME = ["gzip", "br"];
/** Another host may refuse a crawler's name from an address that is not the crawler's. */
const OWN_USER_AGENT = `crawlgate/${VERSION}`;

/** Fetches the site's own robots.txt or tdmrep.json whole, and reads the answer as crawlers do (RFC 9309, 2.3.1). */
export async function fetchSiteFile(request: Request, { next, follow }: Upstream): Promise<FetchedFile> {
  const site = new URL(request.url);
  const whole = withoutHeaders(request, [...CONDITIONS, ...BODY_HEADERS], {
    method: "GET",
    body: null,
    redirect: "manual",
  });
  whole.headers.set("accept-encoding", "identity");
  const first = await next(whole);
  // `own` is the last answer before the chain leaves the site.
  let last: Hop = { url: site, response: first };
  let own = last;
  const responses = [first];
  const keepingOnly = (file: FetchedFile): FetchedFile => {
    for (const response of responses) if (response !== file.response) discard(response);
    return file;
  };
  while (responses.length <= MAX_REDIRECTS) {
    const url = destinationOf(last.response, last.url);
    if (!url) break;
    const isOwn = last === own && isSameSite(url, site);
    // Only a user agent goes along: cookies and credentials were meant for the first URL.
    const userAgent = (isOwn && request.headers.get("user-agent")) || OWN_USER_AGENT;
    const headers = { "user-agent": userAgent, "accept-encoding": "identity" };
    const response = await follow(new Request(url, { headers, redirect: "manual" }), site);
    if (!response)
      return keepingOnly({
        response: own.response,
        unmerged: "it redirects to another of the app's own URLs",
      });
    responses.push(response);
    last = { url, response };
    if (isOwn) own = last;
  }

  const isOtherHost = last !== own || last.url.host !== site.host;
  const file = await readAnswer(last.response, isOtherHost);
  // What another host would not give us, the crawler may still get by following the redirect itself.
  const response = isOtherHost && !file.bytes ? first : file.response;
  return keepingOnly({ ...file, response, siteHeaders: own.response.headers });
}

type Hop = Readonly<{ url: URL; response: Response }>;

async function readAnswer(response: Response, isOtherHost: boolean): Promise<FetchedFile> {
  const { status } = response;
  // A permissive file served during an outage would open the whole site. So would one served for a refusal of us.
  // A firewall's challenge page comes with 202.
  const isRefused = isOtherHost && (status === 202 || (status >= 400 && status !== 404 && status !== 410));
  const hasFailed = status === 429 || status >= 500;
  if (isOtherHost && (isRefused || hasFailed))
    return { response, unmerged: `it redirects to another host, which answered ${status}` };
  if (hasFailed) return { response };
  if (status >= 300) return { response, bytes: new Uint8Array() };
  const encoding = response.headers.get("content-encoding") ?? "";
  if (COMPRESSION.test(encoding) && !DECODED_BY_RUNTIME.includes(encoding))
    return {
      response,
      unmerged: `the server compresses it as ${quote(encoding)}, though it is asked not to`,
    };
  try {
    return { response, bytes: (await readAtMost(response.clone(), ROBOTS_LIMIT + 1)).bytes };
  } catch {
    return {
      response: badGateway(),
      unmerged: "the server's answer broke off or could not be decompressed, so crawlers get a 502",
    };
  }
}

function destinationOf({ status, headers }: Response, from: URL): URL | undefined {
  const location = status >= 300 && status < 400 ? headers.get("location") : null;
  if (location === null || !URL.canParse(location, from.href)) return undefined;
  const url = new URL(location, from);
  url.username = "";
  url.password = "";
  return /^https?:$/.test(url.protocol) ? url : undefined;
}

import { discard } from "../../platform/discard.ts";
import { mediaTypeByName } from "../../policy/file-type.ts";
import { responseOf } from "../../traffic/known-url.ts";
import type { Outcome } from "../engine.ts";
import { pathOf } from "../location.ts";
import type { Upstream } from "../upstream.ts";
import { withoutHeaders } from "../upstream.ts";

/** Answers a request with a `Range`. A page that takes markup is sent whole, since its part would be of other bytes. */
export async function wholeIfMarked(
  request: Request,
  outcome: Outcome,
  { next, isAskedOnce }: Upstream,
): Promise<Response> {
  const whole = (): Promise<Response> => next(withoutHeaders(request, ["range", "if-range"]));
  if (isAskedOnce) return looksLikeMarkedPage(request, outcome) ? whole() : next(request);
  const response = await next(request);
  if (!isPartOfMarkedPage(response, outcome)) return response;
  discard(response);
  return whole();
}

export function isPartOfMarkedPage({ status, headers }: Response, outcome: Outcome): boolean {
  if (status !== 206) return false;
  const isOfSeveral = headers.get("content-type")?.startsWith("multipart/byteranges");
  const get = (name: string): string | null =>
    isOfSeveral && name === "content-type" ? typeByName(outcome) : headers.get(name);
  return outcome.marksOn({ status: 200, headers: { get } }).hasMarkup;
}

/** A guess, for where the answer cannot be seen first. A player is left alone, since it cannot seek without ranges. */
function looksLikeMarkedPage({ headers }: Request, outcome: Outcome): boolean {
  const isPlayer =
    /^(?:audio|video)$/.test(headers.get("sec-fetch-dest") ?? "") || headers.has("x-playback-session-id");
  const mediaType = headers.get("accept")?.startsWith("text/html") ? "text/html" : typeByName(outcome);
  return !isPlayer && outcome.marksOn(responseOf({ mediaType })).hasMarkup;
}

function typeByName({ location }: Outcome): string {
  return mediaTypeByName(pathOf(location)) ?? "text/html";
}

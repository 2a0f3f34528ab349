import { discard } from "../core/body.ts";
import type { Outcome } from "../core/engine.ts";
import { responseOf } from "../core/known-url.ts";
import { pathOf } from "../core/location.ts";
import { type Log, messageOf } from "../core/platform.ts";
import { addedLink } from "../core/policy/canonicals.ts";
import { mediaTypeByName } from "../core/policy/file-type.ts";
import type { Marks } from "../core/policy/marks.ts";
import { badGateway } from "./refusal.ts";
import { canBeCopied, type Upstream, withoutHeaders } from "./upstream.ts";

export type Marked = Readonly<{
  response: Response;
  marks: Marks;
}>;

/** Adds the policy's marks to a response. With nothing to add, the response is the very same one. */
export function mark(response: Response, outcome: Outcome, log: Log): Marked | Promise<Marked> {
  const marks = outcome.marksOn(response);
  if (marks.hasMarkup) return markPage(response, outcome, log);
  if (marks.lines.length === 0 && marks.headers.length === 0 && !marks.canonical) return { response, marks };
  if (!canBeCopied(response)) return { response, marks };
  return withHeaders(new Response(response.body, response), marks);
}

async function markPage(page: Response, outcome: Outcome, log: Log): Promise<Marked> {
  try {
    const { withPaywallMarkup } = await import("./paywall/markup.ts");
    const { response, hasMarkup } = await withPaywallMarkup(page);
    return withHeaders(response, outcome.marksOn(page, hasMarkup));
  } catch (error) {
    const marks = outcome.marksOn(page, false);
    log(page.bodyUsed ? "origin-unreachable" : "fault", { error: messageOf(error) });
    if (page.bodyUsed) return { response: badGateway("The site's server broke off its answer."), marks };
    return withHeaders(new Response(page.body, page), marks);
  }
}

/** The origin's own lines are never read back and rewritten: joining two of them changes what they mean. */
function withHeaders(response: Response, marks: Marks): Marked {
  const { headers } = response;
  for (const { text } of marks.lines) headers.append("x-robots-tag", text);
  for (const [name, value] of marks.headers) headers.set(name, value);
  const link = addedLink(marks, response);
  if (link) headers.append("link", link);
  return { response, marks };
}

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

import { isDecoded, joinBytes } from "../../core/body.ts";
import { mayTakeMarkup } from "../../core/engine.ts";
import { messageOf } from "../../core/platform.ts";
import type { ResponseHead } from "../../core/policy/file-type.ts";
import { withPaywallMarkup } from "../../gate/paywall/markup.ts";
import { type Markup, readMarkup } from "./markup.ts";

/** What the site sends for a URL, before crawlgate has marked it. */
export interface Page extends ResponseHead, Markup {
  readonly headers: Headers;
  /** Its size uncompressed, or as much as was seen of it. */
  readonly size: number;
  /** The markup as text, for looking up what its scripts mention. */
  readonly html: string;
  /** Whether crawlgate could put paywall markup into it. */
  readonly takesMarkup: boolean;
  /** Why the HTML was not read to its end, if it was not. */
  readonly unread?: string;
}

/** A little more than Googlebot reads of a page, which is enough to tell that it is too long. */
const MOST_BYTES = 2 * 1024 * 1024 + 1;

export function isHtml({ status, headers }: ResponseHead): boolean {
  return status >= 200 && status < 300 && /html/i.test(headers.get("content-type") ?? "");
}

/** A page that is known by its headers alone. */
export function pageFromHeaders({ status, headers }: Pick<Page, "status" | "headers">): Page {
  const size = Number(headers.get("content-length")) || 0;
  return { status, headers, size, html: "", takesMarkup: false, ...readMarkup("") };
}

/** Reads a response until `signal` says to stop waiting. What has arrived by then still counts. */
export async function readPage(response: Response, signal: AbortSignal): Promise<Page> {
  const head = pageFromHeaders(response);
  const { bytes, unread } = await readBody(response, signal);
  const size = bytes.length < MOST_BYTES && !unread ? bytes.length : Math.max(bytes.length, head.size);
  if (!isHtml(head)) return { ...head, size };
  if (!isDecoded(head))
    return {
      ...head,
      size,
      unread: "it came in an encoding other than gzip or br, which crawlgate cannot read",
    };
  const html = new TextDecoder().decode(bytes);
  const takesMarkup = mayTakeMarkup(head) && (await canTakeMarkup(bytes, head.headers));
  return { ...head, ...readMarkup(html), size, html, takesMarkup, unread };
}

async function readBody(
  { body }: Response,
  signal: AbortSignal,
): Promise<{ bytes: Uint8Array; unread?: string }> {
  const chunks: Uint8Array[] = [];
  const reader = body?.getReader();
  const hangUp = (): void => void reader?.cancel().catch(() => {});
  signal.addEventListener("abort", hangUp);
  let unread: string | undefined;
  try {
    for (let size = 0; reader && size < MOST_BYTES && !signal.aborted; ) {
      const { done, value } = await reader.read();
      if (done) break;
      chunks.push(value);
      size += value.length;
    }
  } catch (error) {
    unread = `it broke off (${messageOf(error)})`;
  }
  if (signal.aborted) unread = "crawlgate stopped waiting for the rest, at its own time limit";
  hangUp();
  return { bytes: (await joinBytes(chunks)).subarray(0, MOST_BYTES), unread };
}

async function canTakeMarkup(bytes: Uint8Array, headers: Headers): Promise<boolean> {
  const copy = new Response(bytes as Uint8Array<ArrayBuffer>, { headers });
  const { response, hasMarkup } = await withPaywallMarkup(copy);
  await response.body?.cancel();
  return hasMarkup;
}

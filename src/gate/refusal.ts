import type { Decision } from "../core/engine.ts";
import { SECOND } from "../core/time.ts";
import { reasonOf } from "../core/verify/explain.ts";

const RETRY_AFTER_SECONDS = "60";

/** The answer to a request that is not let through. */
export function refusalFor({ verdict, action, rule, waitMs = 0 }: Decision): Response | undefined {
  switch (action) {
    case "pass":
      return undefined;
    case "defer":
      return unavailable(reasonOf(verdict), verdict.kind);
    case "throttle":
      return plain(429, `Too many requests. This site asks ${verdict.crawler.token} to slow down.`, {
        "crawlgate-verdict": verdict.kind,
        "retry-after": String(Math.ceil(waitMs / SECOND)),
      });
    case "block": {
      const { token } = verdict.crawler;
      const reason =
        rule && verdict.kind !== "spoofed"
          ? `This site's policy does not admit ${token} here.`
          : `This request claims to be ${token}. ${reasonOf(verdict)}`;
      return plain(403, `Forbidden. ${reason}`, { "crawlgate-verdict": verdict.kind });
    }
    default:
      return action satisfies never;
  }
}

/** Without the policy, a crawler might index a page that should have had its `noindex`. */
export function noPolicy(verdict: "visitor" | "unverified"): Response {
  return unavailable("The site's crawler policy cannot be read at the moment.", verdict);
}

export function badRequest(reason: string): Response {
  return plain(400, `Bad request. ${reason}`, {});
}

export function badGateway(reason = "The site's server could not be reached."): Response {
  return plain(502, `Bad gateway. ${reason}`, {});
}

function unavailable(reason: string, verdict: string): Response {
  return plain(503, `Try again later. ${reason}`, {
    "crawlgate-verdict": verdict,
    "retry-after": RETRY_AFTER_SECONDS,
  });
}

function plain(status: number, text: string, headers: Record<string, string>): Response {
  headers["content-type"] = "text/plain; charset=utf-8";
  headers["cache-control"] = "no-store";
  return new Response(`${text}\n`, { status, headers });
}

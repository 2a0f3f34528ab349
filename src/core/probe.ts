// What `crawlgate status` and the Worker share. Anyone may ask whether a page came through the gate: it gives nothing away.

import { MINUTE } from "./time.ts";

/** A cron that has not run for so long is missing. */
export const MAX_CRON_GAP_MS = 30 * MINUTE;

/** Ends the user agent of such a request. */
export const WANTS_PROOF = " crawlgate-status";

/** Two lines that restrict nothing, for a crawler that does not exist. They show whether lines are joined on the way. */
export const PROBE_TAGS = ["crawlgate-status: all", "crawlgate-status: index"];

/** In the answer when the request shows signs of another proxy in front of Cloudflare. */
export const PROXIED = "crawlgate-proxied";

/** Whether a request is from `status` or `audit`, which are the owner's own and no bots. */
export function isFromCommand(userAgent: string): boolean {
  return userAgent.includes(" crawlgate-");
}

export function addProof(answer: Headers, asked: Headers): void {
  answer.set("crawlgate-verdict", "visitor");
  for (const line of PROBE_TAGS) answer.append("x-robots-tag", line);
  // Cloudflare itself names only the address that it was called from.
  const hops = asked.get("x-forwarded-for")?.split(",") ?? [];
  const isForwarded = hops.some((hop) => hop.trim() !== asked.get("cf-connecting-ip"));
  if (isForwarded || asked.has("forwarded") || asked.has("via")) answer.set(PROXIED, "1");
}

/** One line of a deployment's checklist. What cannot be seen is `unknown`, and a failure's `detail` ends with its remedy. */
export type Check = Readonly<{ name: string; result: "ok" | "failed" | "unknown"; detail: string }>;

export const ok = (name: string, detail: string): Check => ({ name, result: "ok", detail });
export const failed = (name: string, detail: string): Check => ({ name, result: "failed", detail });
export const unseen = (name: string, detail: string): Check => ({ name, result: "unknown", detail });

import { clientAddress } from "../core/address.ts";
import type { Decision } from "../core/engine.ts";
import { evaluate } from "../core/engine.ts";
import { parseFeedRecord } from "../core/feeds/record.ts";
import { locationOf } from "../core/location.ts";
import { nativePlatform } from "../core/platform.ts";
import { CompiledPolicy } from "../core/policy/compile.ts";
import type { Marks } from "../core/policy/marks.ts";
import type { Policy } from "../core/policy/policy.ts";
import { collapse } from "../core/prefix.ts";
import { claimOf, verify } from "../core/verify/verify.ts";
import { mark } from "./mark.ts";
import { parsePublished, publishedTextOf } from "./policy-store.ts";
import { Revalidation } from "./revalidation.ts";
import { createServices } from "./services.ts";

const POLICY: Policy = {
  version: 1,
  rules: [
    { types: ["pdf"], directives: ["noindex"] },
    { path: ["/a/", "/*.pdf$"], crawlers: ["applebot"], directives: ["nosnippet"] },
  ],
};
const KV = { get: async () => null, put: async () => {} };
const FEEDS = `{"format":1,"writtenAt":0,"feeds":{
"google-common":{"list":"192.0.2.0/24 2001:db8::/64","url":"","skipped":[],"departed":{},"triedAt":0,"refreshedAt":0}
}}`;

/**
 * Judges and marks one made-up crawler's request at start-up, and keeps nothing.
 *
 * V8 compiles a function when it is first called. Start-up may take a second, while a request on the free plan has 10 ms,
 * which a crawler's first would pass without this. More rehearsal would only make every person wait longer.
 */
export async function rehearse(): Promise<{ decision?: Decision; marks: Marks }> {
  const headers = {
    "user-agent": "Mozilla/5.0 (compatible; Googlebot/2.1)",
    "cf-connecting-ip": "192.0.2.1",
  };
  const request = new Request("https://example.com/a/b.pdf", { headers });
  createServices({ KV, LEDGER: { getByName: () => ({}) } }, nativePlatform);
  const policy = new CompiledPolicy(parsePublished(publishedTextOf({ revision: 1, policy: POLICY })).policy);
  const outcome = evaluate(policy, locationOf(request.url));
  const claim = claimOf(request, policy.catalogue);
  const sources = { feed: parseFeedRecord(FEEDS).copyOf, trustedIps: undefined, now: () => 0 };
  const verdict = claim && (await verify(claim, clientAddress(request.headers), sources));
  collapse(["192.0.2.0/25", "192.0.2.128/25", "2001:db8::/64"]);
  const response = new Response(null, { headers: { "content-type": "application/pdf", etag: '"1"' } });
  const marked = await mark(response, outcome, () => {});
  new Revalidation(outcome).answer(response, marked);
  return { decision: verdict && outcome.decide(verdict), marks: marked.marks };
}

import { parseAddress } from "../../core/address.ts";
import { type Action, evaluate } from "../../core/engine.ts";
import { responseOf } from "../../core/known-url.ts";
import { locationOf, pathOf } from "../../core/location.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { mediaTypeByName } from "../../core/policy/file-type.ts";
import type { EvidenceStep } from "../../core/verify/explain.ts";
import { stepsFor } from "../../core/verify/explain.ts";
import type { Verdict } from "../../core/verify/verdict.ts";
import { claimOf } from "../../core/verify/verify.ts";
import { quote } from "../../core/words.ts";
import { type Admin, Problem } from "./admin.ts";
import { parseUrl } from "./typed-url.ts";

export type Verification = Readonly<{
  verdict: Verdict["kind"] | "visitor";
  crawler: string | null;
  action: Action;
  /** What enforce mode does, which differs from `action` only in monitor mode. */
  enforcedAction: Action;
  /** A block by type or header, which the site's answer decides. The actions then go by the URL's extension. */
  dependsOnRule?: number;
  evidence: readonly EvidenceStep[];
}>;

type Question = Readonly<{
  ip?: string;
  ua?: string;
  /** Rules that block are applied for this URL, or for the site's home page. */
  url?: string;
  /** What a signature may cover besides the URL. The default is GET. */
  method?: string;
  headers?: Headers;
}>;

/** What the gate would make of a request, found by the gate's own functions. */
export async function verification(
  admin: Pick<Admin, "verifier" | "deployment" | "openedAt" | "tasks" | "platform">,
  policy: CompiledPolicy,
  { ip = "", ua, url, method = "GET", headers = new Headers() }: Question,
): Promise<Verification> {
  const typed = ip.trim().replace(/^\[(.*)\]$/, "$1");
  const address = parseAddress(typed);
  if (typed && !address) throw new Problem("bad-request", `${quote(typed)} is not an IP address.`);
  if (ua === undefined) throw new Problem("bad-request", "Give the user agent as ua.");
  const { href } = parseUrl(admin, url || "/");
  const location = locationOf(href);
  if (!/^(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/.test(method))
    throw new Problem("bad-request", `${quote(method)} is not a method such as GET or POST.`);

  const userAgent = ua.replace(/^\s*user-agent:/i, "").trim();
  const claim = claimOf(new Request(href, { method, headers }), policy.catalogue, userAgent);
  if (!claim) {
    const detail = "The user agent claims no known crawler, so nothing is checked.";
    const evidence: EvidenceStep[] = [{ check: "claim", result: "no", detail }];
    return { verdict: "visitor", crawler: null, action: "pass", enforcedAction: "pass", evidence };
  }
  const verdict = await admin.verifier(claim, address, policy, admin.tasks);
  const outcome = evaluate(policy, location);
  const byUrl = outcome.decide(verdict);
  const likelyAnswer = responseOf({ mediaType: mediaTypeByName(pathOf(location)) ?? "" });
  const { action, enforcedAction, rule } = outcome.decideOn(likelyAnswer, byUrl);
  const pendingRule = byUrl.pendingRule && (rule ?? byUrl.pendingRule);
  const slowing = outcome.rulesThatSlow(verdict.crawler.id, admin.platform.now());
  return {
    verdict: verdict.kind,
    crawler: verdict.crawler.id,
    action,
    enforcedAction,
    dependsOnRule: pendingRule?.index,
    evidence: stepsFor({ ...byUrl, action, enforcedAction, pendingRule }, slowing),
  };
}

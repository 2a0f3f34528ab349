import { fetchSiteFiles, type SiteFiles } from "../../analysis/inspect/site.ts";
import { type Site, siteUnder } from "../../analysis/inspect/situation.ts";
import { remember } from "../../core/collections.ts";
import { CompiledPolicy } from "../../core/policy/compile.ts";
import { DEFAULT_POLICY } from "../../core/policy/policy.ts";
import type { GateClient } from "../gate-client.ts";
import { hasGate, robotsBehind } from "./live-gate.ts";
import { PacedFetcher } from "./pacing.ts";
import { WEB } from "./web.ts";

/** An origin's robots.txt and tdmrep.json as the public gets them, fetched once. */
export type PublicFiles = (origin: string) => Promise<SiteFiles>;

export function publicFiles(): PublicFiles {
  const known = new Map<string, Promise<SiteFiles>>();
  return (origin) => remember(known, origin, () => fetchSiteFiles(origin, WEB));
}

/** What the answers for an origin rest on. */
export const BASES = {
  served: "as it is served now",
  draft: "with the draft applied. No gate was found, so all that it sends is taken to be its own",
  "draft-for-live": "with the draft in place of its gate's policy, whose marks were taken off first",
  "draft-on-live":
    "with the draft ON TOP OF what its gate already adds, so a mark that the draft removes still shows. To replace the gate's policy instead, give --url and --token",
} as const;

export interface AuditedSite {
  readonly origin: string;
  readonly basis: keyof typeof BASES;
  readonly site: Site;
  /** The policy whose marks are taken off each response. */
  readonly live?: CompiledPolicy;
  readonly fetcher: PacedFetcher;
}

export interface Draft {
  readonly policy: CompiledPolicy;
  /** The gate whose policy it would replace. */
  readonly gate?: { readonly client: GateClient; readonly policy: CompiledPolicy };
}

export async function prepareSite(
  origin: string,
  filesOf: PublicFiles,
  draft: Draft | undefined,
): Promise<AuditedSite> {
  const files = await filesOf(origin);
  const now = Date.now();
  const common = { origin, fetcher: new PacedFetcher() };
  if (!draft)
    return { ...common, basis: "served", site: siteUnder(new CompiledPolicy(DEFAULT_POLICY), files, now) };
  const { policy, gate } = draft;
  const robots = gate && (await robotsBehind(gate.client, origin));
  if (robots)
    return {
      ...common,
      basis: "draft-for-live",
      site: siteUnder(policy, { ...files, robots }, now),
      live: gate.policy,
    };
  const basis = (await hasGate(origin, files)) ? "draft-on-live" : "draft";
  return { ...common, basis, site: siteUnder(policy, files, now) };
}

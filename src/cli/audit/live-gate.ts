import type { Page } from "../../analysis/inspect/page.ts";
import { NO_TDM_FILE } from "../../analysis/inspect/signals/tdmrep.ts";
import type { FetchedRobots, SiteFiles } from "../../analysis/inspect/site.ts";
import type { Site } from "../../analysis/inspect/situation.ts";
import { evaluate } from "../../core/engine.ts";
import { hostNameIn, locationOf } from "../../core/location.ts";
import type { CompiledPolicy } from "../../core/policy/compile.ts";
import { DEFAULT_POLICY } from "../../core/policy/policy.ts";
import { SECOND } from "../../core/time.ts";
import { PAYWALL_JSON_LD } from "../../gate/paywall/markup.ts";
import { Failure } from "../command.ts";
import type { GateClient } from "../gate-client.ts";
import { fieldsOf } from "../gate-client.ts";
import { send } from "./web.ts";

// A draft replaces the policy of the gate that is already in front of a site. What that gate adds has to come off
// each response first, or a `noindex` that the draft removes would still be counted.

/** Whether a site shows that it is behind a gate, by its robots.txt or its health check. */
export async function hasGate(origin: string, { robots }: SiteFiles): Promise<boolean> {
  if ("bytes" in robots && /#.* by crawlgate/.test(new TextDecoder().decode(robots.bytes))) return true;
  const health = await send(`${origin}/_crawlgate/health`, {
    redirect: "manual",
    signal: AbortSignal.timeout(10 * SECOND),
  })
    .then(fieldsOf)
    .catch(() => undefined);
  return typeof health?.version === "string" && Array.isArray(health.problems);
}

/** A site's own robots.txt, which is what its gate would serve with no rules. `undefined` if it is not that gate's. */
export async function robotsBehind(gate: GateClient, origin: string): Promise<FetchedRobots | undefined> {
  const response = await gate.send(
    "POST",
    `/robots?${new URLSearchParams({ url: origin })}`,
    {},
    DEFAULT_POLICY,
  );
  const { lines, reason, error } = await fieldsOf(response);
  const host = hostNameIn(new URL(origin).host);
  if (response.status === 400) return undefined;
  if (response.status === 424) return { host, error: String(reason ?? error) };
  if (!Array.isArray(lines))
    throw new Failure(
      `${gate.origin} answered ${response.status} when asked for the robots.txt of ${origin}.`,
    );
  return { host, bytes: new TextEncoder().encode(lines.map(({ text }) => text).join("\n")) };
}

/**
 * A page and its site as they were before a gate with this policy marked them. The gate appends its lines, so exactly
 * those come off the header's end, and the site's own stay even if they say the same.
 * `undefined` if they are not there: the response is from a cache, or from before the last save.
 */
export function withoutMarks(
  url: URL,
  page: Page,
  site: Site,
  live: CompiledPolicy,
): { page: Page; site: Site } | undefined {
  const marks = evaluate(live, locationOf(url.href)).marksOn(page, page.takesMarkup);
  const sent = `, ${page.headers.get("x-robots-tag") ?? ""}`;
  const added = marks.lines.map(({ text }) => `, ${text}`).join("");
  if (!sent.endsWith(added)) return undefined;
  const headers = new Headers(page.headers);
  headers.set("x-robots-tag", sent.slice(", ".length, sent.length - added.length));
  const jsonLd = marks.hasMarkup ? page.jsonLd.filter((script) => script !== PAYWALL_JSON_LD) : page.jsonLd;
  // Where the gate reserves a URL, it replaces the site's TDMRep header and file entry, which cannot be had back.
  for (const [name] of marks.headers) headers.delete(name);
  const tdmFile = marks.headers.length > 0 ? NO_TDM_FILE : site.tdmFile;
  return { page: { ...page, headers, jsonLd }, site: { ...site, tdmFile } };
}

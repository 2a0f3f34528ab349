import { quote } from "../../core/words.ts";
import { isCrawlgates, urlOf } from "../../gate/config.ts";
import type { Admin } from "./admin.ts";
import { Problem } from "./problem.ts";
import { unquoted } from "./search.ts";

/** The site's public origins: the only ones that may be fetched. */
export function sitesOf({ deployment, openedAt }: Pick<Admin, "deployment" | "openedAt">): readonly string[] {
  const isSitesOwn = deployment.adminHost === undefined && !isCrawlgates(`${openedAt}/`, deployment);
  return deployment.sites.length === 0 && isSitesOwn ? [openedAt] : deployment.sites;
}

/** A URL as an owner types it: whole, without its scheme, or only the path. */
export function parseUrl(admin: Pick<Admin, "deployment" | "openedAt">, typed: string): URL {
  const text = unquoted(typed);
  const [first = admin.openedAt] = sitesOf(admin);
  const site = sitesOf(admin).find((origin) => `${text}/`.startsWith(`${new URL(origin).host}/`));
  const isPath = /^(?:\/|[^./:]+\/)/.test(text);
  const url = urlOf(
    site ? `${new URL(site).protocol}//${text}` : isPath ? `${first}/${text.replace(/^\//, "")}` : text,
  );
  if (!url)
    throw new Problem(
      "bad-request",
      text ? `${quote(text)} is not a URL or a path.` : "Give a URL or a path as url.",
    );
  url.hash = "";
  return url;
}

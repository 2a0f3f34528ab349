import { locationOf, pathStartOf } from "../core/location.ts";
import type { KeyValueStore } from "../core/platform.ts";
import type { OriginSettings, SiteBinding } from "./origin.ts";

/** What the Worker's variables say about the site. It is plain data, since it travels to the ledger with each call. */
export type Deployment = Readonly<{
  /** The site's public origins, as `SITE` lists them. */
  sites: readonly string[];
  /** The site is somewhere that the Worker has been told of. On a Route it is not, and need not be. */
  hasOwnOrigin: boolean;
  /** The one host name that serves the dashboard. One that could not be read matches no request. */
  adminHost?: string;
  /** The host name that serves none of the site. */
  siteFreeHost?: string;
  /** Where alerts and saves are posted. It is a secret, so it is never stored, shown or logged. */
  webhook?: string;
  /** What is wrong with the variables, for the owner to read. A slip here must never take the site down. */
  problems: readonly string[];
}>;

export const BASE = "/_crawlgate";

/** Whether a URL is crawlgate's own. Every other one belongs to the site. */
export function isCrawlgates(url: string, { siteFreeHost, hasOwnOrigin }: Deployment): boolean {
  const pathStart = pathStartOf(url);
  if (url.startsWith(BASE, pathStart) && "/?".includes(url.charAt(pathStart + BASE.length))) return true;
  // With no origin there is no site behind a workers.dev address, and fetching it would only call this Worker.
  if (!hasOwnOrigin && url.endsWith(".workers.dev", pathStart)) return true;
  return siteFreeHost !== undefined && locationOf(url).host === siteFreeHost;
}

/** Whether only the hosts that are seen can tell if the workers.dev address is the site, or a copy of it. */
export function goesByHostsSeen({ hasOwnOrigin, sites }: Deployment): boolean {
  return hasOwnOrigin && sites.length === 0;
}

/** People leave out the scheme. */
export function urlOf(text: string): URL | undefined {
  const whole = text.includes("://") ? text : `https://${text}`;
  const url = URL.canParse(whole) ? new URL(whole) : undefined;
  return url && /^https?:$/.test(url.protocol) && !url.username && !url.password ? url : undefined;
}

/** The Worker's bindings and variables. docs/deploy.md describes each. */
export interface Env {
  readonly KV: KeyValueStore;
  readonly LEDGER: { getByName(name: string): unknown };
  readonly ADMIN_TOKEN?: string;
  readonly READ_TOKEN?: string;
  readonly ORIGIN?: string;
  readonly ORIGIN_SERVICE?: SiteBinding;
  readonly ASSETS?: SiteBinding;
  readonly ORIGIN_SECRET?: string;
  readonly ALERT_WEBHOOK?: string;
  readonly SITE?: string;
  readonly ADMIN_HOST?: string;
  readonly ACCESS_TEAM_DOMAIN?: string;
  readonly ACCESS_AUD?: string;
}

export type Token = Readonly<{
  secret: string;
  /** What History calls it. */
  name: "admin token" | "read-only token";
  mayChange: boolean;
}>;

export type AccessApplication = Readonly<{
  issuer: string;
  audience: string;
}>;

/** The ways to sign in that the Worker's variables allow. */
export type Credentials = Readonly<{
  tokens: readonly Token[];
  access?: AccessApplication;
}>;

export type Config = Readonly<{
  site: OriginSettings;
  deployment: Deployment;
  credentials: Credentials;
}>;

const TOKENS = [
  { variable: "ADMIN_TOKEN", name: "admin token", mayChange: true },
  { variable: "READ_TOKEN", name: "read-only token", mayChange: false },
] as const;
const MIN_TOKEN_LENGTH = 24;

/** Reads variables as people paste them, and notes what is wrong with them instead of throwing. */
class Variables {
  readonly problems: string[] = [];
  readonly #env: Env;

  constructor(env: Env) {
    this.#env = env;
  }

  text(name: keyof Env): string {
    return String(this.#env[name] ?? "").trim();
  }

  url(name: keyof Env, text = this.text(name)): URL | undefined {
    const url = text ? urlOf(text) : undefined;
    const what = name === "SITE" ? "An entry of SITE" : name;
    if (text && !url) this.problems.push(`${what} is not an http or https URL.`);
    return url;
  }

  binding(name: "ORIGIN_SERVICE" | "ASSETS"): SiteBinding | undefined {
    const binding = this.#env[name];
    if (typeof binding?.fetch === "function") return binding;
    if (binding !== undefined)
      this.problems.push(`${name} is ignored, as it is a variable and not a binding.`);
    return undefined;
  }
}

export function readConfig(env: Env): Config {
  const variables = new Variables(env);
  const origin = originIn(variables);
  const urls = variables
    .text("SITE")
    .split(/[\s,]+/)
    .flatMap((site) => variables.url("SITE", site) ?? []);
  const sites = [...new Set(urls.map((site) => site.origin))];
  return {
    site: { origin, sites, secret: secretIn(variables) },
    credentials: { tokens: tokensIn(variables), access: accessIn(variables) },
    deployment: {
      sites,
      hasOwnOrigin: origin !== undefined,
      ...adminHostIn(variables, urls),
      webhook: variables.url("ALERT_WEBHOOK")?.href,
      problems: variables.problems,
    },
  };
}

function originIn(variables: Variables): OriginSettings["origin"] {
  if (!variables.text("ORIGIN")) return variables.binding("ORIGIN_SERVICE") ?? variables.binding("ASSETS");
  const url = variables.url("ORIGIN");
  // Loopback is left alone, since it works in local development.
  if (url && /^(?!127\.|\[::1\])(?:[\d.]+|\[.*\])$/.test(url.hostname))
    variables.problems.push(
      "ORIGIN is an IP address, which a Worker cannot fetch. Give the server a DNS name, and use that.",
    );
  return url ?? "invalid";
}

function secretIn(variables: Variables): string | undefined {
  const secret = variables.text("ORIGIN_SECRET");
  if (/^[ -~]*$/.test(secret)) return secret || undefined;
  variables.problems.push(
    "ORIGIN_SECRET is ignored, as it has a line break or a character that is not ASCII.",
  );
  return undefined;
}

function adminHostIn(
  variables: Variables,
  sites: readonly URL[],
): Pick<Deployment, "adminHost" | "siteFreeHost"> {
  const { problems } = variables;

  const adminHost = variables.text("ADMIN_HOST") ? (variables.url("ADMIN_HOST")?.hostname ?? "") : undefined;
  const isAlsoSite = sites.some(({ hostname }) => hostname === adminHost);
  if (adminHost && sites.length === 0)
    problems.push(
      "ADMIN_HOST needs SITE, the site's public origins. Until then the site is served there too.",
    );
  if (isAlsoSite)
    problems.push(
      "ADMIN_HOST is one of the hosts in SITE, so the site's scripts can still reach the dashboard.",
    );
  return { adminHost, siteFreeHost: isAlsoSite || sites.length === 0 ? undefined : adminHost };
}

function tokensIn(variables: Variables): Token[] {
  const { problems } = variables;
  const tokens = TOKENS.flatMap(({ variable, name, mayChange }) => {
    const secret = variables.text(variable);
    if (secret.length >= MIN_TOKEN_LENGTH) return [{ secret, name, mayChange }];
    if (secret)
      problems.push(`${variable} is ignored, as it is shorter than ${MIN_TOKEN_LENGTH} characters.`);
    return [];
  });
  if (tokens[1] && tokens[1].secret === tokens[0]?.secret)
    problems.push("READ_TOKEN is the same as ADMIN_TOKEN, so whoever has it can change the policy.");
  return tokens;
}

function accessIn(variables: Variables): AccessApplication | undefined {
  const [team, audience] = [variables.text("ACCESS_TEAM_DOMAIN"), variables.text("ACCESS_AUD")];
  const issuer = variables.url(
    "ACCESS_TEAM_DOMAIN",
    /^[\w-]+$/.test(team) ? `${team}.cloudflareaccess.com` : team,
  )?.host;
  if (Boolean(team) !== Boolean(audience))
    variables.problems.push("Access needs both ACCESS_TEAM_DOMAIN and ACCESS_AUD.");
  return issuer && audience ? { issuer: `https://${issuer}`, audience } : undefined;
}

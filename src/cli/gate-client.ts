import type { Preview } from "../analysis/inspect/preview.ts";
import { fieldsOf } from "../core/collections.ts";
import type { Policy } from "../core/policy/policy.ts";
import type { Check } from "../core/probe.ts";
import type { ServedLine } from "../core/robots/merge/merge.ts";
import { SECOND } from "../core/time.ts";
import type { Revision } from "../gate/policy-store.ts";
import { Failure, type Flags, valued, WrongUsage, whyFetchFailed } from "./command.ts";
import type { Commit } from "./git.ts";

export const CONNECTION = {
  url: valued("URL", "the gate, or CRAWLGATE_URL"),
  token: valued("TOKEN", "its ADMIN_TOKEN or READ_TOKEN, or CRAWLGATE_TOKEN"),
  "access-client-id": valued("ID", "a Cloudflare Access service token, or CF_ACCESS_CLIENT_ID"),
  "access-client-secret": valued("SECRET", "its other half, or CF_ACCESS_CLIENT_SECRET"),
};

export type Connection = Flags<typeof CONNECTION>;

/** Revisions that the first release saved have no `via`. */
type HistoryEntry = Readonly<{
  revision: number;
  author: string;
  summary: string;
  via?: string;
  commit?: string;
  committedAt?: number;
}>;

type Push = Readonly<{
  policy: Policy;
  basedOn: number;
  /** A later push replaces a `push` freely, and an `api` save only once it has been pulled. */
  via: "push" | "api";
  message?: string;
  commit?: Commit;
}>;

type Status = Readonly<{ sites: string[]; checks: Check[] }>;

/** `fields` are those of its JSON object. Any other body has none. */
type Answer = Readonly<{ status: number; headers: Headers; fields: Record<string, unknown> }>;

/** A running gate's policy, over its admin API. */
export class GateClient {
  readonly origin: string;
  readonly isAnonymous: boolean;
  readonly #credentials: Readonly<Record<string, string>>;

  constructor(flags: Connection, { mayBeAnonymous = false } = {}) {
    const url = setting(flags.url, "CRAWLGATE_URL");
    if (!url) throw new WrongUsage("Give the gate's URL with --url or CRAWLGATE_URL.");
    this.#credentials = credentialsIn(flags);
    this.isAnonymous = Object.keys(this.#credentials).length === 0;
    if (this.isAnonymous && !mayBeAnonymous)
      throw new WrongUsage("Give the admin token with --token or CRAWLGATE_TOKEN.");
    this.origin = originOf(url);
  }

  async get(): Promise<Revision> {
    return this.#revisionIn(await this.send("GET", "/policy"));
  }

  /** Gives nothing if someone else has saved since `basedOn`. */
  async put({ policy, basedOn, via, message, commit }: Push): Promise<Revision | undefined> {
    const query = new URLSearchParams({
      via,
      ...(message && { message }),
      ...(commit && { commit: commit.hash, committedAt: String(commit.committedAt) }),
    });
    const answer = await this.send("PUT", `/policy?${query}`, policy, { "if-match": `"${basedOn}"` });
    return answer.status === 412 ? undefined : this.#revisionIn(answer);
  }

  /** The latest revisions, newest first. */
  async history(): Promise<HistoryEntry[]> {
    return this.#read<{ revisions: HistoryEntry[] }>(await this.send("GET", "/history"), "revisions")
      .revisions;
  }

  async policyAt(revision: number): Promise<Policy> {
    return this.#read<Revision>(await this.send("GET", `/history/${revision}`), "policy").policy;
  }

  /** What saving would do, judged with the site's own robots.txt. */
  async preview(policy: Policy): Promise<Preview> {
    return this.#read<Preview>(await this.send("POST", "/preview", policy), "findings");
  }

  /** The site's origins, and the checks that are seen from inside. */
  async status(): Promise<Status> {
    return this.#read<Status>(await this.send("GET", "/status"), "checks");
  }

  /** The lines of a site's robots.txt, as the policy merges it. */
  async robots(site: string): Promise<string[]> {
    const answer = await this.send("GET", `/robots?${new URLSearchParams({ url: site })}`);
    return this.#read<{ lines: ServedLine[] }>(answer, "lines").lines.map(({ text }) => text);
  }

  /** One request to a path of the admin API. It fails only if the gate is out of reach or refuses the token. */
  async send(method: string, path: string, policy?: Policy, headers: object = {}): Promise<Answer> {
    const response = await fetch(`${this.origin}/_crawlgate/api${path}`, {
      method,
      body: JSON.stringify(policy),
      headers: { ...headers, "content-type": "application/json", ...this.#credentials },
      // The credentials are for this host alone.
      redirect: "manual",
      signal: AbortSignal.timeout(30 * SECOND),
    }).catch((error: unknown) => {
      throw new Failure(`${this.origin} could not be reached: ${whyFetchFailed(error)}`);
    });
    if (response.headers.get("cf-mitigated") === "challenge") throw new Failure(challengeAt(this.origin));
    if (isFromAccess(response)) {
      throw new Failure(
        this.#credentials["cf-access-client-id"]
          ? `Cloudflare Access refused the service token at ${this.origin}. The application needs a policy for it with the action Service Auth.`
          : `${this.origin} is behind Cloudflare Access. Give a service token in CF_ACCESS_CLIENT_ID and CF_ACCESS_CLIENT_SECRET.`,
      );
    }
    if (response.status !== 401)
      return { status: response.status, headers: response.headers, fields: await fieldsIn(response) };
    throw new Failure(
      this.#credentials.authorization
        ? `${this.origin} refused the admin token.`
        : `${this.origin} did not accept the service token alone. Set ACCESS_TEAM_DOMAIN and ACCESS_AUD on the Worker, or give --token too.`,
    );
  }

  #revisionIn(answer: Answer): Revision {
    const policy = this.#read<Policy>(answer, "version");
    const revision = /"(\d+)"/.exec(answer.headers.get("etag") ?? "")?.[1];
    if (!revision) throw this.#foreign(answer);
    return { revision: Number(revision), policy };
  }

  /** One key tells the gate's answer from another server's. The gate may be of another release, so no more is asked. */
  #read<T>(answer: Answer, key: keyof T): T {
    const { status, fields } = answer;
    if (typeof fields.error === "string") {
      const issues = Array.isArray(fields.issues) ? ` ${JSON.stringify(fields.issues)}` : "";
      throw new Failure(`${this.origin} answered ${status}: ${fields.error}${issues}`);
    }
    if (status !== 200 || !(key in fields)) throw this.#foreign(answer);
    return fields as T;
  }

  #foreign({ status, headers }: Answer): Failure {
    const redirect = headers.has("location") ? `, a redirect to ${headers.get("location")}` : "";
    return new Failure(`${this.origin} answered ${status}${redirect}, and not as crawlgate's API does.`);
  }
}

/** People leave out the scheme. */
export function originOf(url: string): string {
  const isLocal = /^(?:localhost|127\.0\.0\.1|\[::1\])(?:[:/]|$)/.test(url);
  const whole = url.includes("://") ? url : `${isLocal ? "http" : "https"}://${url}`;
  if (!/^https?:/i.test(whole) || !URL.canParse(whole))
    throw new WrongUsage(`"${url}" is not an http or https URL.`);
  return new URL(whole).origin;
}

export function challengeAt(origin: string): string {
  return `Cloudflare answered for ${origin} with a challenge, which a command cannot solve. Turn off Bot Fight Mode, or have the WAF rule skip this computer. The API also answers at the Worker's workers.dev address, which is outside the zone.`;
}

export function fieldsIn(response: Response): Promise<Record<string, unknown>> {
  return response.text().then(fieldsOf, () => ({}));
}

function setting(flag: string | undefined, variable: string): string {
  return (flag ?? process.env[variable] ?? "").trim();
}

/** Cloudflare's dashboard shows each half of a service token with its header's name before it, and copies that too. */
const HEADER_NAME = /^cf-access-client-\w+:\s*/i;

function credentialsIn(flags: Connection): Record<string, string> {
  const token = setting(flags.token, "CRAWLGATE_TOKEN");
  const id = setting(flags["access-client-id"], "CF_ACCESS_CLIENT_ID").replace(HEADER_NAME, "");
  const secret = setting(flags["access-client-secret"], "CF_ACCESS_CLIENT_SECRET").replace(HEADER_NAME, "");
  if (!id !== !secret)
    throw new WrongUsage(
      "A service token has two halves. Give both CF_ACCESS_CLIENT_ID and CF_ACCESS_CLIENT_SECRET, or both flags.",
    );
  for (const [name, text] of Object.entries({ "admin token": token, "service token": id + secret })) {
    if (/[^ -~]/.test(text))
      throw new WrongUsage(`The ${name} has a character that is not ASCII, perhaps a curly quotation mark.`);
  }
  return {
    ...(token && { authorization: `Bearer ${token}` }),
    ...(id && secret && { "cf-access-client-id": id, "cf-access-client-secret": secret }),
  };
}

/** Access sends a stranger to its login page or, where it takes service tokens only, refuses under its own headers. */
function isFromAccess({ status, headers }: Response): boolean {
  if (headers.get("location")?.includes("/cdn-cgi/access/login")) return true;
  return (status === 401 || status === 403) && headers.has("cf-access-aud");
}

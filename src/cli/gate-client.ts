import type { ParseArgsOptionsConfig } from "node:util";
import * as v from "valibot";
import type { Check } from "../analysis/check.ts";
import type { Preview } from "../analysis/inspect/preview.ts";
import { isObject } from "../core/collections.ts";
import type { Policy } from "../core/policy/policy.ts";
import { SECOND } from "../core/time.ts";
import type { Revision } from "../gate/policy-store.ts";
import { EXIT, Failure, type Flags, textFlag, whyFetchFailed } from "./command.ts";
import type { Commit } from "./git.ts";

export const CONNECTION = {
  url: { type: "string" },
  token: { type: "string" },
  "access-client-id": { type: "string" },
  "access-client-secret": { type: "string" },
} as const satisfies ParseArgsOptionsConfig;

export const CONNECTION_HELP = `  --url URL       the gate, or CRAWLGATE_URL
  --token TOKEN   its ADMIN_TOKEN or READ_TOKEN, or CRAWLGATE_TOKEN
  --access-client-id ID, --access-client-secret SECRET
                  a Cloudflare Access service token, or CF_ACCESS_CLIENT_ID and CF_ACCESS_CLIENT_SECRET`;

/** Revisions that the first release saved have no `via`. */
const HistoryPage = v.object({
  revisions: v.array(
    v.object({
      revision: v.number(),
      author: v.string(),
      summary: v.string(),
      via: v.optional(v.string()),
      commit: v.optional(v.string()),
      committedAt: v.optional(v.number()),
    }),
  ),
});

export type HistoryEntry = v.InferOutput<typeof HistoryPage>["revisions"][number];

export type Push = Readonly<{
  policy: Policy;
  basedOn: number;
  /** A later push replaces a `push` freely, and an `api` save only once it has been pulled. */
  via: "push" | "api";
  message?: string;
  commit?: Commit;
}>;

type Status = Readonly<{ sites: string[]; checks: Check[] }>;

/** A running gate's policy, over its admin API. */
export class GateClient {
  readonly origin: string;
  readonly isAnonymous: boolean;
  readonly #credentials: Readonly<Record<string, string>>;

  constructor(flags: Flags, { mayBeAnonymous = false } = {}) {
    const url = setting(flags, "url", "CRAWLGATE_URL");
    if (!url) throw new Failure("Give the gate's URL with --url or CRAWLGATE_URL.", EXIT.usage);
    this.#credentials = credentialsIn(flags);
    this.isAnonymous = Object.keys(this.#credentials).length === 0;
    if (this.isAnonymous && !mayBeAnonymous)
      throw new Failure("Give the admin token with --token or CRAWLGATE_TOKEN.", EXIT.usage);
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
    const response = await this.send("PUT", `/policy?${query}`, { "if-match": `"${basedOn}"` }, policy);
    return response.status === 412 ? undefined : this.#revisionIn(response);
  }

  /** The latest revisions, newest first. */
  async history(): Promise<HistoryEntry[]> {
    return (await this.#read(await this.send("GET", "/history"), HistoryPage)).revisions;
  }

  async policyAt(revision: number): Promise<Policy> {
    const response = await this.send("GET", `/history/${revision}`);
    return (await this.#read(response, v.object({ policy: having<Policy>("version") }))).policy;
  }

  /** What saving would do, judged with the site's own robots.txt. */
  async preview(policy: Policy): Promise<Preview> {
    return this.#read(await this.send("POST", "/preview", {}, policy), having<Preview>("findings"));
  }

  /** The site's origins, and the checks that are seen from inside. */
  async status(): Promise<Status> {
    return this.#read(await this.send("GET", "/status"), having<Status>("checks"));
  }

  /** The lines of a site's robots.txt, as the policy merges it. */
  async robots(site: string): Promise<string[]> {
    const response = await this.send("GET", `/robots?${new URLSearchParams({ url: site })}`);
    const { lines } = await this.#read(
      response,
      v.object({ lines: v.array(v.object({ text: v.string() })) }),
    );
    return lines.map(({ text }) => text);
  }

  /** One request to a path of the admin API. It fails only if the gate is out of reach or refuses the token. */
  async send(
    method: string,
    path: string,
    headers: Record<string, string> = {},
    policy?: Policy,
  ): Promise<Response> {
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
    if (response.status !== 401) return response;
    throw new Failure(
      this.#credentials.authorization
        ? `${this.origin} refused the admin token.`
        : `${this.origin} did not accept the service token alone. Set ACCESS_TEAM_DOMAIN and ACCESS_AUD on the Worker, or give --token too.`,
    );
  }

  async #revisionIn(response: Response): Promise<Revision> {
    const policy = await this.#read(response, having<Policy>("version"));
    const revision = /"(\d+)"/.exec(response.headers.get("etag") ?? "")?.[1];
    if (!revision) throw this.#foreign(response);
    return { revision: Number(revision), policy };
  }

  async #read<T>(response: Response, schema: v.GenericSchema<unknown, T>): Promise<T> {
    const answer = await fieldsOf(response);
    if (typeof answer.error === "string") {
      const issues = Array.isArray(answer.issues) ? ` ${JSON.stringify(answer.issues)}` : "";
      throw new Failure(`${this.origin} answered ${response.status}: ${answer.error}${issues}`);
    }
    const result = v.safeParse(schema, answer);
    if (response.status !== 200 || !result.success) throw this.#foreign(response);
    return result.output;
  }

  #foreign({ status, headers }: Response): Failure {
    const redirect = headers.has("location") ? `, a redirect to ${headers.get("location")}` : "";
    return new Failure(`${this.origin} answered ${status}${redirect}, and not as crawlgate's API does.`);
  }
}

/** People leave out the scheme. */
export function originOf(url: string): string {
  const isLocal = /^(?:localhost|127\.0\.0\.1|\[::1\])(?:[:/]|$)/.test(url);
  const whole = url.includes("://") ? url : `${isLocal ? "http" : "https"}://${url}`;
  if (!/^https?:/i.test(whole) || !URL.canParse(whole))
    throw new Failure(`"${url}" is not an http or https URL.`, EXIT.usage);
  return new URL(whole).origin;
}

export function challengeAt(origin: string): string {
  return `Cloudflare answered for ${origin} with a challenge, which a command cannot solve. Turn off Bot Fight Mode, or have the WAF rule skip this computer. The API also answers at the Worker's workers.dev address, which is outside the zone.`;
}

/** An answer's JSON object. Any other body has no fields. */
export async function fieldsOf(response: Response): Promise<Record<string, unknown>> {
  const answer: unknown = await response.json().catch(() => undefined);
  return isObject(answer) ? answer : {};
}

function setting(flags: Flags, flag: string, variable: string): string {
  return (textFlag(flags, flag) ?? process.env[variable] ?? "").trim();
}

function credentialsIn(flags: Flags): Record<string, string> {
  const token = setting(flags, "token", "CRAWLGATE_TOKEN");
  // Cloudflare's dashboard shows each half with its header's name before it, and copies that too.
  const [id, secret] = ["id", "secret"].map((half) =>
    setting(flags, `access-client-${half}`, `CF_ACCESS_CLIENT_${half.toUpperCase()}`).replace(
      /^cf-access-client-\w+:\s*/i,
      "",
    ),
  );
  if (!id !== !secret)
    throw new Failure(
      "A service token has two halves. Give both CF_ACCESS_CLIENT_ID and CF_ACCESS_CLIENT_SECRET, or both flags.",
      EXIT.usage,
    );
  for (const [name, text] of [
    ["admin token", token],
    ["service token", `${id}${secret}`],
  ] as const) {
    if (/[^ -~]/.test(text))
      throw new Failure(
        `The ${name} has a character that is not ASCII, perhaps a curly quotation mark.`,
        EXIT.usage,
      );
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

/** Tells the gate's answer from another server's. The gate may be of another release, so no more is asked. */
function having<T>(key: keyof T & string): v.GenericSchema<unknown, T> {
  return v.custom<T>((answer) => isObject(answer) && key in answer);
}

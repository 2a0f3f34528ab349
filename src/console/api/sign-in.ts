import type { MiddlewareHandler } from "hono";
import { deleteCookie, getSignedCookie, setSignedCookie } from "hono/cookie";
import { csrf } from "hono/csrf";
import { timingSafeEqual } from "hono/utils/buffer";
import { HOUR, SECOND } from "../../core/time.ts";
import { clip } from "../../core/words.ts";
import { BASE, type Credentials, type Token } from "../../gate/config.ts";
import { isRead } from "../../gate/upstream.ts";
import { type Caller, Problem } from "../admin/admin.ts";
import { askLedger } from "../hand-over.ts";
import type { Session } from "../ledger/sessions.ts";
import type { WorkerContext, WorkerEnv } from "./answers.ts";
import { isFromBrowser, isNavigation, keepFromScripts, NOT_FROM_DASHBOARD } from "./site-scripts.ts";

const COOKIE = "crawlgate_session";
const SESSION_MS = 12 * HOUR;
/** Cloudflare's limit on a secret. Anything longer is refused without being compared. */
const MAX_TOKEN_LENGTH = 5 * 1024;
const MAX_NAME_LENGTH = 60;

/** A caller, with their session unless they sent a Bearer token. */
type Credential = Readonly<{ caller: Caller; session?: Session }>;

export const requireCaller: MiddlewareHandler<WorkerEnv> = async (c, next) => {
  const credential = await credentialOf(c);
  const caller = credential && (await callerWith(c, credential));
  if (!caller) {
    const advice = shutReason(c.env.credentials) ?? "Send the admin token as Authorization: Bearer.";
    throw new Problem("not-signed-in", advice);
  }
  c.set("caller", caller);
  await next();
  if (credential?.session) keepFromScripts(c);
};

/**
 * A browser sends the session with whatever the site's own scripts ask for. So it counts only for a page that is
 * opened, or beside the token that the dashboard's forms hold, which the ledger looks for.
 */
async function callerWith(c: WorkerContext, { caller, session }: Credential): Promise<Caller | undefined> {
  if (!session) return caller;
  if (isRead(c.req.raw) && isFromBrowser(c) && !isNavigation(c)) return undefined;
  const formToken = await askLedger(c.env, (ledger) => ledger.formTokenOf(session));
  return formToken
    ? { ...caller, formToken, needsFormToken: !isRead(c.req.raw) && isFromBrowser(c) }
    : undefined;
}

const sameOrigin = csrf();

/** A browser adds cookies by itself, but never a Bearer token: a call that has one cannot be forged. */
export const refuseForgery: MiddlewareHandler<WorkerEnv> = (c, next) =>
  bearerOf(c) === undefined ? sameOrigin(c, next) : next();

/** Why nobody can sign in, if that is so. */
export function shutReason({ tokens, access }: Credentials): string | undefined {
  if (tokens.length > 0 || access) return undefined;
  return "The dashboard and the API are shut until the ADMIN_TOKEN secret is set to 24 characters or more.";
}

/** Starts a session if the token is right. The cookie is signed with the token, so changing that voids it. */
export async function signIn(c: WorkerContext, typedToken: string, typedName: string): Promise<boolean> {
  const token = await tokenLike(typedToken.trim(), c.env.credentials);
  if (!token) return false;
  const name = clip(typedName.replace(/[\s\p{C}]+/gu, " ").trim(), MAX_NAME_LENGTH).toWellFormed();
  const session = `${c.env.platform.now() + SESSION_MS} ${crypto.randomUUID()} ${name}`.trim();
  await setSignedCookie(c, COOKIE, session, token.secret, {
    path: BASE,
    httpOnly: true,
    sameSite: "Strict",
    secure: c.req.url.startsWith("https:"),
    maxAge: SESSION_MS / SECOND,
  });
  return true;
}

/** Ends the session. Under Cloudflare Access, it gives the path that ends Access's session too. */
export async function signOut(c: WorkerContext): Promise<string | undefined> {
  if (isFromBrowser(c) && !isNavigation(c)) throw new Problem("forbidden", NOT_FROM_DASHBOARD);
  const session = (await cookieOf(c))?.session;
  deleteCookie(c, COOKIE, { path: BASE });
  // The browser keeps pages with forms, so that Back can restore them.
  c.header("clear-site-data", '"cache"');
  if (session) await askLedger(c.env, (ledger) => ledger.endSession(session));
  return c.env.credentials.access && jwtOf(c) ? "/cdn-cgi/access/logout" : undefined;
}

async function credentialOf(c: WorkerContext): Promise<Credential | undefined> {
  const { credentials } = c.env;
  const bearer = bearerOf(c);
  const token = bearer === undefined ? undefined : await tokenLike(bearer, credentials);
  // A wrong token is refused whatever else comes with it, since its presence waives the check for forgery.
  if (bearer !== undefined && !token) return undefined;
  const jwt = jwtOf(c);
  const identity =
    credentials.access && jwt
      ? await (await import("./access.ts")).identityIn(jwt, credentials.access)
      : undefined;
  if (token) return { caller: { author: identity ?? `API (${token.name})`, mayChange: token.mayChange } };
  const cookie = await cookieOf(c);
  if (!identity) return cookie;
  return {
    caller: { author: identity, mayChange: cookie?.caller.mayChange ?? true },
    session: { ...cookie?.session, holder: identity },
  };
}

async function cookieOf(c: WorkerContext): Promise<Credential | undefined> {
  for (const { secret, name: holder, mayChange } of c.env.credentials.tokens) {
    const value = (await getSignedCookie(c, secret, COOKIE)) || "";
    const [, expiresAt, id, name = "Dashboard"] = /^(\d+) ([\da-f-]{36})(?: (.+))?$/.exec(value) ?? [];
    if (Number(expiresAt) > c.env.platform.now())
      return {
        caller: { author: `${name} (${holder})`, mayChange },
        session: { holder, id, expiresAt: Number(expiresAt) },
      };
  }
  return undefined;
}

async function tokenLike(given: string, { tokens }: Credentials): Promise<Token | undefined> {
  if (given.length > MAX_TOKEN_LENGTH) return undefined;
  for (const token of tokens) if (await timingSafeEqual(token.secret, given)) return token;
  return undefined;
}

function bearerOf(c: WorkerContext): string | undefined {
  return /^Bearer +(.+)$/i.exec(c.req.header("authorization") ?? "")?.[1];
}

function jwtOf(c: WorkerContext): string | undefined {
  return c.req.header("cf-access-jwt-assertion");
}

import type { Context, MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";
import { timingSafeEqual } from "hono/utils/buffer";
import { Problem } from "../admin/admin.ts";
import type { AdminEnv } from "./answers.ts";

// The dashboard shares an origin with the site's scripts, and does not trust them. They cannot read its answers, frame
// its pages, keep a handle on them or send its forms.

export const FORM_TOKEN = "form-token";
export const NOT_FROM_DASHBOARD = "This request did not come from the dashboard, so it was refused.";

/** Browsers say what each request is for, in headers that no script can set. Programs do not. */
export function isFromBrowser(c: Context): boolean {
  return c.req.header("sec-fetch-site") !== undefined || c.req.header("sec-fetch-dest") !== undefined;
}

/** The destination is `empty` for a download, and for a page that a service worker has passed on. */
export function isNavigation(c: Context): boolean {
  const destination = c.req.header("sec-fetch-dest");
  return (
    c.req.header("sec-fetch-mode") === "navigate" && (destination === "document" || destination === "empty")
  );
}

/**
 * A script can read the browser's cache with `fetch`, unless the answer varies by what it was asked for as. It can also
 * read whatever the site's service worker has stored, and that cannot store an answer with `Vary: *`.
 */
export function keepFromScripts(c: Context): void {
  const mayBeStored =
    c.req.header("sec-fetch-dest") === "empty" || c.req.header("service-worker-navigation-preload");
  c.header("vary", mayBeStored ? "*" : "Sec-Fetch-Dest");
}

/** A page of the site can send a form from the same origin, but cannot know the token. */
export const requireFormToken: MiddlewareHandler<AdminEnv> = async (c, next) => {
  const { formToken = "", needsFormToken } = c.env.caller;
  if (needsFormToken) {
    const sent = (await c.req.formData().catch(() => undefined))?.get(FORM_TOKEN);
    if (typeof sent !== "string" || !(await timingSafeEqual(formToken, sent)))
      throw new Problem("forbidden", NOT_FROM_DASHBOARD);
  }
  await next();
};

/** Browsers say nothing of a request over plain http, so one that offers to use https is sent there. */
export const preferHttps: MiddlewareHandler = async (c, next) => {
  const url = new URL(c.req.url);
  const isPlain = url.protocol === "http:" && url.port === "" && !isFromBrowser(c);
  if (!isPlain || c.req.header("upgrade-insecure-requests") !== "1") return next();
  return c.redirect(url.href.replace("http:", "https:"), 307);
};

/** Cuts the link to a page of the site that opened this one. */
export const withoutOpener: MiddlewareHandler = async (c, next) => {
  await next();
  const isKnown = knowsNoopener(c.req.header("user-agent") ?? "");
  // A browser that does not know the value ignores the header. There, the link is cut unless the site's page sends
  // both of these too.
  c.header("cross-origin-opener-policy", isKnown ? "noopener-allow-popups" : "same-origin");
  if (!isKnown) c.header("cross-origin-embedder-policy", "require-corp");
};

/** Chromium does from 131, Safari from 18.4, and Firefox does not. Every browser on an iPhone is its system's Safari. */
function knowsNoopener(userAgent: string): boolean {
  const chromium = /Chrome\/(\d+)/.exec(userAgent);
  if (chromium) return Number(chromium[1]) >= 131;
  const safari = /(?:Version\/|(?:iPhone|CPU) OS )(\d+)[._](\d+)/.exec(userAgent);
  if (safari) return Number(safari[1]) * 100 + Number(safari[2]) >= 1804;
  return !userAgent.includes("Firefox/");
}

export const neverCachedOrIndexed: MiddlewareHandler = async (c, next) => {
  await next();
  c.header("x-robots-tag", "noindex, nofollow");
  if (!c.res.headers.has("cache-control")) c.header("cache-control", "no-store");
};

export const strictHeaders = secureHeaders({
  // It would bind the owner's whole domain, with its subdomains.
  strictTransportSecurity: false,
  // With none at all, browsers send `Origin: null` with a form, which the check for forgery refuses.
  referrerPolicy: "same-origin",
  xFrameOptions: "DENY",
  crossOriginOpenerPolicy: false,
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'"],
    imgSrc: ["'self'"],
    connectSrc: ["'self'"],
    formAction: ["'self'"],
    baseUri: ["'none'"],
    frameAncestors: ["'none'"],
  },
});

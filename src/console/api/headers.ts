import type { MiddlewareHandler } from "hono";
import { secureHeaders } from "hono/secure-headers";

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

import type { Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import { html } from "hono/html";
import { Hono } from "hono/tiny";
import type { Credentials } from "../../gate/config.ts";
import type { WorkerContext, WorkerEnv } from "../api/answers.ts";
import { shutReason, signIn, signOut } from "../api/sign-in.ts";
import { isFromBrowser, isNavigation } from "../api/site-scripts.ts";
import { documentOf, type Html, logo, to } from "./document.ts";

const smallBody = bodyLimit({
  maxSize: 8 * 1024,
  onError: (c: WorkerContext) => showSignIn(c, c.env.credentials, new URLSearchParams()),
});
/** The page to return to after signing in has to fit in that body, with each character escaped as three. */
const MAX_NEXT_LENGTH = 2000;

export const signInRoutes = new Hono<WorkerEnv>()
  .post("/sign-in", smallBody, async (c) => {
    const values = new URLSearchParams(await c.req.text());
    const next = values.get("next") ?? "";
    if (!(await signIn(c, values.get("token") ?? "", values.get("name") ?? "")))
      return showSignIn(c, c.env.credentials, values);
    return c.redirect(/^\/_crawlgate\/(?!sign-in)[!-~]*$/.test(next) ? next : to("/"), 303);
  })
  .on("GET", ["/sign-in", "/sign-out"], (c) => c.redirect(to("/")))
  .post("/sign-out", async (c) => {
    const accessLogout = await signOut(c);
    if (!accessLogout) return c.redirect(to("/"), 303);
    // Access sends the browser on to its own domain, which the CSP forbids for the redirects of a form.
    c.header("refresh", `0; url=${accessLogout}`);
    return c.html(door("Signing out", html`<a href="${accessLogout}">Sign out of Cloudflare Access</a>`));
  });

/** Shown in place of whatever page was asked for, which follows once the token is right. */
export function showSignIn(
  c: Context,
  credentials: Credentials,
  refused?: URLSearchParams,
): Response | Promise<Response> {
  const { pathname, search } = new URL(c.req.url);
  const asked = pathname + search;
  const next = refused?.get("next") ?? (asked.length > MAX_NEXT_LENGTH ? to("/") : asked);
  if (c.req.method !== "GET" && !refused) return c.html(door("Sign in", resend()), 401);
  const content =
    credentials.tokens.length > 0
      ? signInForm(next, refused)
      : html`<p>${shutReason(credentials) ?? "Sign in through Cloudflare Access, which has not vouched for this request."}</p>`;
  // The site's service worker may have asked in the browser's place. The script steps round it, and opens the page again.
  const reopens = !refused && isFromBrowser(c) && !isNavigation(c);
  return c.html(door("Sign in", reopens ? html`<div data-reopens>${content}</div>` : content), 401);
}

function door(title: string, content: Html): Html {
  return documentOf(
    title,
    html`<main class="door">${logo()}<section class="card"><h1>${title}</h1>${content}</section></main>`,
  );
}

function signInForm(next: string, refused: URLSearchParams | undefined): Html {
  return html`<form method="post" action="${to("/sign-in")}">
  <input type="hidden" name="next" value="${next}">
  <div class="field">
    <label for="token">Admin token</label>
    <input id="token" name="token" type="password" autocomplete="current-password"
      aria-invalid="${String(refused !== undefined)}" aria-describedby="token-hint${refused && " token-error"}">
    <p class="hint" id="token-hint">
      The Worker's <code>ADMIN_TOKEN</code> secret. With <code>READ_TOKEN</code> you can look, but not change.
    </p>
    ${refused && html`<p class="error" id="token-error">That is not the admin token.</p>`}
  </div>
  <div class="field">
    <label for="name">Your name</label>
    <input id="name" name="name" type="text" value="${refused?.get("name")}" aria-describedby="name-hint" spellcheck="false">
    <p class="hint" id="name-hint">Optional. History shows it beside your changes.</p>
  </div>
  <button type="submit" class="primary">Sign in</button>
</form>`;
}

/** This tab still holds the form that was sent, so signing in must not happen in it. */
function resend(): Html {
  return html`<div class="notice warn">
  Your session has ended, and your edit is not saved yet.
  <a href="${to("/")}" target="_blank" rel="noopener">Sign in from a new tab</a>, then reload this one to send it again,
  or go Back to the form.
</div>`;
}

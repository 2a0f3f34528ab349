import type { Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { Child, FC } from "hono/jsx";
import { Hono } from "hono/tiny";
import type { Credentials } from "../../../gate/config.ts";
import type { WorkerContext, WorkerEnv } from "../../api/context.ts";
import { shutReason, signIn, signOut } from "../../api/sign-in.ts";
import { isFromBrowser, isNavigation } from "../../api/site-scripts.ts";
import { Card, Notice } from "../parts/basics.tsx";
import { type Form, Hidden, Input } from "../parts/fields.tsx";
import { Document, Logo } from "../parts/layout.tsx";
import { to } from "../parts/links.ts";

const smallBody = bodyLimit({
  maxSize: 8 * 1024,
  onError: (c: WorkerContext) => showSignIn(c, c.env.credentials, new URLSearchParams()),
});
/** The page to return to after signing in has to fit in that body, with each character escaped as three. */
const LONGEST_NEXT = 2000;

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
    return c.html(
      <Door title="Signing out">
        <a href={accessLogout}>Sign out of Cloudflare Access</a>
      </Door>,
    );
  });

/** Shown in place of whatever page was asked for, which follows once the token is right. */
export function showSignIn(
  c: Context,
  credentials: Credentials,
  refused?: URLSearchParams,
): Response | Promise<Response> {
  const { pathname, search } = new URL(c.req.url);
  const asked = pathname + search;
  const next = refused?.get("next") ?? (asked.length > LONGEST_NEXT ? to("/") : asked);
  const form = {
    values: new URLSearchParams({ name: refused?.get("name") ?? "" }),
    errors: new Map(refused ? [["token", ["That is not the admin token."]]] : []),
  };
  const content =
    c.req.method === "GET" || refused ? (
      <SignIn credentials={credentials} form={form} next={next} />
    ) : (
      <Resend />
    );
  // The site's service worker may have asked in the browser's place. The script steps round it, and opens the page again.
  const reopens = c.req.method === "GET" && isFromBrowser(c) && !isNavigation(c);
  return c.html(<Door title="Sign in">{reopens ? <div data-reopens>{content}</div> : content}</Door>, 401);
}

const Door: FC<{ title: string; children: Child }> = ({ title, children }) => (
  <Document title={title}>
    <main class="door">
      <Logo />
      <Card>
        <h1>{title}</h1>
        {children}
      </Card>
    </main>
  </Document>
);

const SignIn: FC<{ credentials: Credentials; form: Form; next: string }> = ({ credentials, form, next }) =>
  credentials.tokens.length > 0 ? (
    <form method="post" action={to("/sign-in")}>
      <Hidden values={[["next", next]]} />
      <Input
        form={form}
        name="token"
        type="password"
        autocomplete="current-password"
        label="Admin token"
        hint={
          <>
            The Worker's <code>ADMIN_TOKEN</code> secret. With <code>READ_TOKEN</code> you can look, but not
            change.
          </>
        }
      />
      <Input
        form={form}
        name="name"
        label="Your name"
        hint="Optional. History shows it beside your changes."
      />
      <button type="submit" class="primary">
        Sign in
      </button>
    </form>
  ) : (
    <p>
      {shutReason(credentials) ??
        "Sign in through Cloudflare Access, which has not vouched for this request."}
    </p>
  );

/** This tab still holds the form that was sent, so signing in must not happen in it. */
const Resend: FC = () => (
  <Notice tone="warn">
    Your session has ended, and your edit is not saved yet.{" "}
    <a href={to("/")} target="_blank" rel="noopener">
      Sign in from a new tab
    </a>
    , then reload this one to send it again, or go Back to the form.
  </Notice>
);

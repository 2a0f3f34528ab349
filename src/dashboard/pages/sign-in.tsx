import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { FC } from "hono/jsx";
import type { Config } from "../../api/config.ts";
import { Problem } from "../../api/problem.ts";
import type { AppContext, AppEnv } from "../../api/services.ts";
import { shutReason, signIn, signOut } from "../../api/sign-in.ts";
import { valuesOf } from "../editing/edit.tsx";
import { Card, Notice } from "../parts/basics.tsx";
import { type Form, Hidden, Input } from "../parts/fields.tsx";
import { Document, Logo } from "../parts/layout.tsx";
import { to } from "../parts/links.ts";

const smallBody = bodyLimit({
  maxSize: 32 * 1024,
  onError: () => {
    throw new Problem(401, "That is far too long to be a token.");
  },
});

export const signInRoutes = new Hono<AppEnv>()
  .post("/sign-in", smallBody, async (c) => {
    const values = await valuesOf(c);
    const next = values.get("next") ?? "";
    if (!(await signIn(c, values.get("token") ?? "")))
      return showSignIn(c, next, "That is not the admin token.");
    return c.redirect(/^\/_crawlgate\/(?!sign-in)[!-~]*$/.test(next) ? next : to("/"), 303);
  })
  .post("/sign-out", (c) => {
    signOut(c);
    return c.redirect(to("/"), 303);
  });

/** Shown in place of whatever page was asked for, which follows once the token is right. */
export function showSignIn(c: AppContext, next?: string, error?: string): Response | Promise<Response> {
  const { config } = c.env;
  const { pathname, search } = new URL(c.req.url);
  const isRead = c.req.method === "GET";
  const form = { values: new URLSearchParams(), errors: new Map(error ? [["token", [error]]] : []) };
  const body = (
    <Document title="Sign in">
      <main class="door">
        <Logo />
        <Card>
          <h1>Sign in</h1>
          {isRead || error ? (
            <SignIn config={config} form={form} next={next ?? pathname + search} />
          ) : (
            <Resend />
          )}
        </Card>
      </main>
    </Document>
  );
  return c.html(body, 401);
}

const SignIn: FC<{ config: Config; form: Form; next: string }> = ({ config, form, next }) =>
  config.adminToken ? (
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
            The Worker's <code>ADMIN_TOKEN</code> secret.
          </>
        }
      />
      <button type="submit" class="primary">
        Sign in
      </button>
    </form>
  ) : (
    <p>
      {shutReason(config) ?? "Sign in through Cloudflare Access, which has not vouched for this request."}
    </p>
  );

/** This tab still holds the form that was sent, so signing in must not happen in it. */
const Resend: FC = () => (
  <Notice tone="warn">
    Your session has ended, and your edit is not saved yet.{" "}
    <a href={to("/")} target="_blank" rel="noopener">
      Sign in from a new tab
    </a>
    , then reload this one to send it again.
  </Notice>
);

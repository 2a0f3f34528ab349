import type { Context, Env, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { messageOf, type Platform } from "../../core/platform.ts";
import type { Services } from "../../gate/services.ts";
import { type Admin, type Caller, Problem, type ProblemKind } from "../admin/admin.ts";
import { NOT_FROM_DASHBOARD } from "./site-scripts.ts";

/** The routes behind the sign-in run in the ledger, and get the owner's `Admin` as their bindings. */
export type AdminEnv = { Bindings: Admin };
export type AdminContext = Context<AdminEnv>;

/** The routes that stay in the Worker, which are the public ones and the sign-in, get the isolate's services. */
export type WorkerEnv = { Bindings: Services; Variables: { caller: Caller } };
export type WorkerContext = Context<WorkerEnv>;

export const STATUS_OF: Readonly<Record<ProblemKind, ContentfulStatusCode>> = {
  "bad-request": 400,
  "not-signed-in": 401,
  forbidden: 403,
  "not-found": 404,
  "stale-revision": 412,
  "too-large": 413,
  "invalid-policy": 422,
  // Not 502, since Cloudflare replaces the body of a 502 with its own page.
  "site-failed": 424,
  "no-revision": 428,
  fault: 500,
  unavailable: 503,
};

const JSON_ROUTE = /^\/_crawlgate\/(?:api|ranges|health)(?:\/|$)/;

/** Has an app answer every failure: as JSON on the API's routes, and on the others with `showPage`. */
export function answerProblems<E extends Env & { Bindings: { readonly platform: Platform } }>(
  app: Hono<E>,
  showPage: (c: Context<E>, problem: Problem) => Response | Promise<Response>,
): void {
  const answer = (c: Context<E>, problem: Problem): Response | Promise<Response> => {
    if (!JSON_ROUTE.test(c.req.path)) return showPage(c, problem);
    if (problem.kind === "not-signed-in") c.header("www-authenticate", "Bearer");
    if (problem.kind === "unavailable") c.header("retry-after", "60");
    return c.json(
      { error: problem.message, issues: problem.issues, reason: problem.reason },
      STATUS_OF[problem.kind],
    );
  };
  app.notFound((c) => answer(c, new Problem("not-found", "There is nothing here.")));
  app.onError((error, c) => {
    if (error instanceof Problem) return answer(c, error);
    if (error instanceof HTTPException && error.status === 403)
      return answer(c, new Problem("forbidden", NOT_FROM_DASHBOARD));
    c.env.platform.log("fault", { path: c.req.path, error: messageOf(error) });
    return answer(
      c,
      new Problem("fault", "Something went wrong in crawlgate. The Worker's logs have the details."),
    );
  });
}

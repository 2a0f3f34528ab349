import type { Context, Env, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import type { Platform } from "../../core/platform.ts";
import type { Services } from "../../gate/services.ts";
import { type Admin, type Caller, Problem, problemAsJson, problemFrom } from "../admin/admin.ts";
import { NOT_FROM_DASHBOARD } from "./site-scripts.ts";

/** The routes behind the sign-in run in the ledger, and get the owner's `Admin` as their bindings. */
export type AdminEnv = { Bindings: Admin };
export type AdminContext = Context<AdminEnv>;

/** The routes that stay in the Worker, which are the public ones and the sign-in, get the isolate's services. */
export type WorkerEnv = { Bindings: Services; Variables: { caller: Caller } };
export type WorkerContext = Context<WorkerEnv>;

const JSON_ROUTE = /^\/_crawlgate\/(?:api|ranges|health)(?:\/|$)/;

/** Has an app answer every failure: as JSON on the API's routes, and on the others with `showPage`. */
export function answerProblems<E extends Env & { Bindings: { readonly platform: Platform } }>(
  app: Hono<E>,
  showPage: (c: Context<E>, problem: Problem) => Response | Promise<Response>,
): void {
  const answer = (c: Context<E>, problem: Problem): Response | Promise<Response> =>
    JSON_ROUTE.test(c.req.path) ? problemAsJson(problem) : showPage(c, problem);
  app.notFound((c) => answer(c, new Problem("not-found", "There is nothing here.")));
  app.onError((error, c) => {
    const isForgery = error instanceof HTTPException && error.status === 403;
    if (isForgery) return answer(c, new Problem("forbidden", NOT_FROM_DASHBOARD));
    return answer(c, problemFrom(error, c.req.path, c.env.platform.log));
  });
}

import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { BASE } from "../admin/deployment.ts";
import { Problem } from "../admin/problem.ts";
import { adminRoutes } from "../api/admin-routes.ts";
import type { AdminEnv } from "../api/context.ts";
import { answerProblems } from "../api/problems.ts";
import { requireFormToken } from "../api/site-scripts.ts";
import { pages } from "../dashboard/dashboard.tsx";
import { showProblem } from "../dashboard/pages/problem.tsx";
import { LARGEST_TEXT } from "../policy/input/policy-text.ts";
import { TOO_LARGE } from "../policy/input/validate.ts";

/** A form may carry a whole policy, with each byte escaped as three. */
const LARGEST_BODY = 3 * LARGEST_TEXT;

/** The ledger's part of /_crawlgate: the admin API and the dashboard. */
export function createLedgerApp(): Hono<AdminEnv> {
  const tooLarge = (): never => {
    throw new Problem("too-large", TOO_LARGE);
  };
  const app = new Hono<AdminEnv>({ strict: false });
  app.use(bodyLimit({ maxSize: LARGEST_BODY, onError: tooLarge }), requireFormToken);
  app.route(`${BASE}/api`, adminRoutes);
  app.route(BASE, pages);
  answerProblems(app, showProblem);
  return app;
}

import { Hono } from "hono/tiny";
import { locationOf } from "../core/location.ts";
import { BASE } from "../gate/config.ts";
import { answerProblems, type WorkerEnv } from "./api/answers.ts";
import { refuseForgery, requireCaller } from "./api/sign-in.ts";
import { neverCachedOrIndexed, preferHttps, strictHeaders, withoutOpener } from "./api/site-scripts.ts";
import { verifyRoute } from "./api/verify-route.ts";
import { assetRoutes } from "./dashboard/document.ts";
import { showSignIn, signInRoutes } from "./dashboard/sign-in-page.ts";
import { handOver } from "./hand-over.ts";

/**
 * The Worker's part of /_crawlgate: the sign-in. Routes run in order, so only a request
 * with a valid credential gets past `requireCaller` to the ledger, and a stranger never spends its quota.
 */
export const app = new Hono<WorkerEnv>({ strict: false });
app.use(neverCachedOrIndexed);
app.use(async (c, next) => {
  const { adminHost } = c.env.deployment;
  const isElsewhere = adminHost !== undefined && locationOf(c.req.url).host !== adminHost;
  return isElsewhere ? c.text("Not found\n", 404) : next();
});
app.use(preferHttps, strictHeaders, withoutOpener, refuseForgery);
app.get("/", (c) => c.redirect(`${BASE}/`));
app.route(BASE, assetRoutes);
app.route(BASE, signInRoutes);
app.use(`${BASE}/*`, requireCaller);
app.route(`${BASE}/api`, verifyRoute);
app.all(`${BASE}/*`, (c) => handOver(c.req.raw, c.get("caller"), c.env));
answerProblems(app, async (c, problem) =>
  problem.kind === "not-signed-in"
    ? showSignIn(c, c.env.credentials)
    : (await import("./dashboard/pages/problem.tsx")).showProblem(c, problem),
);

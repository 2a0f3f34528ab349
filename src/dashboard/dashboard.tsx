import { Hono } from "hono";
import type { Dashboard } from "../api/app.ts";
import type { AppEnv } from "../api/services.ts";
import { assetRoutes } from "./assets.ts";
import { activityRoutes } from "./pages/activity.tsx";
import { crawlerRoutes } from "./pages/crawlers.tsx";
import { historyRoutes } from "./pages/history.tsx";
import { inspectRoutes } from "./pages/inspect.tsx";
import { overviewRoutes } from "./pages/overview.tsx";
import { ruleEditorRoutes } from "./pages/rule-editor.tsx";
import { ruleListRoutes } from "./pages/rules.tsx";
import { settingsRoutes } from "./pages/settings.tsx";
import { showSignIn, signInRoutes } from "./pages/sign-in.tsx";
import { transferRoutes } from "./pages/transfer.tsx";
import { Notice } from "./parts/basics.tsx";
import { page } from "./parts/layout.tsx";

export const dashboard: Dashboard = {
  open: new Hono<AppEnv>().route("/", assetRoutes).route("/", signInRoutes),

  pages: new Hono<AppEnv>()
    .route("/", overviewRoutes)
    .route("/rules", ruleListRoutes)
    .route("/rules", ruleEditorRoutes)
    .route("/settings", settingsRoutes)
    .route("/", transferRoutes)
    .route("/crawlers", crawlerRoutes)
    .route("/inspect", inspectRoutes)
    .route("/activity", activityRoutes)
    .route("/history", historyRoutes),

  showProblem: (c, { status, message }) =>
    status === 401
      ? showSignIn(c)
      : page(
          c,
          { title: status === 404 ? "Not found" : "That did not work", status },
          <Notice tone="bad">{message}</Notice>,
        ),
};

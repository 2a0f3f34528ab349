import { Hono } from "hono";
import type { AdminEnv } from "../api/answers.ts";
import { activityRoutes } from "./pages/activity.tsx";
import { alertRoutes } from "./pages/alerts.tsx";
import { canonicalRoutes } from "./pages/canonicals.tsx";
import { crawlerPageRoutes } from "./pages/crawler.tsx";
import { crawlerAccessRoutes } from "./pages/crawler-access.tsx";
import { crawlerRoutes } from "./pages/crawlers.tsx";
import { feedRoutes } from "./pages/feeds.tsx";
import { historyRoutes } from "./pages/history.tsx";
import { inspectRoutes } from "./pages/inspect.tsx";
import { overviewRoutes } from "./pages/overview.tsx";
import { rangeRoutes } from "./pages/ranges.tsx";
import { ruleEditorRoutes } from "./pages/rule-editor.tsx";
import { ruleListRoutes } from "./pages/rules.tsx";
import { settingsRoutes } from "./pages/settings.tsx";
import { transferRoutes } from "./pages/transfer.tsx";
import { unknownBotRoutes } from "./pages/unknown-bots.tsx";
import { urlRoutes } from "./pages/urls.tsx";

export const pages = new Hono<AdminEnv>()
  .route("/", overviewRoutes)
  .route("/rules", ruleListRoutes)
  .route("/rules", ruleEditorRoutes)
  .route("/canonicals", canonicalRoutes)
  .route("/settings", settingsRoutes)
  .route("/", transferRoutes)
  .route("/crawlers/access", crawlerAccessRoutes)
  .route("/crawlers/feeds", feedRoutes)
  .route("/crawlers/ranges", rangeRoutes)
  .route("/crawlers", crawlerRoutes)
  .route("/crawlers/unknown", unknownBotRoutes)
  .route("/crawlers", crawlerPageRoutes)
  .route("/urls", urlRoutes)
  .route("/alerts", alertRoutes)
  .route("/inspect", inspectRoutes)
  .route("/activity", activityRoutes)
  .route("/history", historyRoutes);

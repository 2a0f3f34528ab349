import { Hono } from "hono";
import { currentFeedStatuses, directoryStatuses, refreshFeed } from "../../admin/feeds.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import type { AdminEnv } from "../../api/context.ts";
import { CrawlerTabs } from "../parts/crawler-tabs.tsx";
import { Feeds } from "../parts/feeds.tsx";
import { page } from "../parts/layout.tsx";
import { to } from "../parts/links.ts";

export const feedRoutes = new Hono<AdminEnv>()
  .get("/", async (c) => {
    const { catalogue } = currentPolicy(c.env).compiled;
    const feeds = await currentFeedStatuses(c.env, catalogue);
    const directories = await directoryStatuses(c.env, catalogue);
    return page(
      c,
      {
        title: "Address feeds",
        section: "Crawlers",
        lead: "The operators' own lists, each fetched once an hour. One that stays the same is recorded every six hours.",
        actions: <CrawlerTabs current="Address feeds" />,
      },
      <Feeds
        feeds={feeds}
        directories={directories}
        refreshed={c.req.query("refreshed")}
        now={c.env.platform.now()}
      />,
    );
  })
  .post("/:id/refresh", async (c) => {
    const { id } = await refreshFeed(c.env, currentPolicy(c.env).compiled.catalogue, c.req.param("id"));
    return c.redirect(to("/crawlers/feeds", { refreshed: id }), 303);
  });

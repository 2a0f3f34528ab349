import type { FC } from "hono/jsx";
import { Tabs } from "./basics.tsx";
import { to } from "./links.ts";

const LINKS = {
  Crawlers: to("/crawlers"),
  "Unknown bots": to("/crawlers/unknown"),
  "Address feeds": to("/crawlers/feeds"),
  "Firewall lists": to("/crawlers/ranges"),
};

export const CrawlerTabs: FC<{ current: keyof typeof LINKS }> = ({ current }) => (
  <Tabs label="Crawlers" current={current} links={LINKS} />
);

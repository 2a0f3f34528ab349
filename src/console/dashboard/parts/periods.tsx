import type { FC } from "hono/jsx";
import type { Period } from "../../admin/traffic.ts";
import { Tabs } from "./basics.tsx";
import { to } from "./links.ts";

export const PERIOD_WORDS: Readonly<Record<Period, string>> = {
  "24h": "24 hours",
  "7d": "7 days",
  "30d": "30 days",
  "90d": "90 days",
};

export const PeriodTabs: FC<{ path: string; current: Period }> = ({ path, current }) => (
  <Tabs
    label="Period"
    current={PERIOD_WORDS[current]}
    links={Object.fromEntries(
      Object.entries(PERIOD_WORDS).map(([period, words]) => [words, to(path, { period })]),
    )}
  />
);

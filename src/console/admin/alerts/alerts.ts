import type { Admin, Installation } from "../admin.ts";
import { currentFeedStatuses } from "../feeds.ts";
import { currentPolicy } from "../revisions.ts";
import { observeRobots } from "../served-robots.ts";
import type { Alert } from "./alert.ts";
import { feedAlerts } from "./feeds.ts";
import { policyAlerts } from "./policy.ts";
import { dashboardAlerts, setUpAlerts } from "./set-up.ts";
import { trafficAlerts } from "./traffic.ts";

/** The alerts that need no visit of an owner to be found, the gravest first. The webhook is told of these. */
export async function openAlerts(installation: Installation): Promise<Alert[]> {
  const current = currentPolicy(installation);
  const feeds = await currentFeedStatuses(installation, current.compiled.catalogue);
  return [
    ...policyAlerts(installation, current),
    ...trafficAlerts(installation, current.compiled),
    ...setUpAlerts(installation),
    ...feedAlerts(feeds),
  ];
}

/** Every alert, as of now. Unlike the cron, an owner's request can reach the site, so its robots.txt is read afresh. */
export async function alertsFor(admin: Admin): Promise<Alert[]> {
  await observeRobots(admin);
  return [...(await openAlerts(admin)), ...dashboardAlerts(admin)];
}

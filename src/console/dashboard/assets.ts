import { Hono } from "hono/tiny";
import { BASE } from "../../gate/config.ts";
import type { WorkerEnv } from "../api/context.ts";
import { DIGEST, ICON, SCRIPT, STYLES } from "./assets.generated.ts";

const ASSETS = {
  "styles.css": ["text/css; charset=utf-8", STYLES],
  "script.js": ["text/javascript; charset=utf-8", SCRIPT],
  "icon.svg": ["image/svg+xml", ICON],
} as const;

export function assetUrl(name: keyof typeof ASSETS): string {
  return `${BASE}/assets/${name}?v=${DIGEST}`;
}

/** An empty service worker, for the dashboard's path. The narrowest one wins, so it keeps the site's own away. */
export const assetRoutes = new Hono<WorkerEnv>().get("/service-worker.js", (c) =>
  c.body("", { headers: { "content-type": "text/javascript" } }),
);
for (const [name, [type, text]] of Object.entries(ASSETS)) {
  assetRoutes.get(`/assets/${name}`, (c) =>
    c.body(text, { headers: { "content-type": type, "cache-control": "private, max-age=86400" } }),
  );
}

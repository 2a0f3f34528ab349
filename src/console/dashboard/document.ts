import { html } from "hono/html";
import { Hono } from "hono/tiny";
import type { HtmlEscapedString } from "hono/utils/html";
import { BASE } from "../../gate/config.ts";
import type { WorkerEnv } from "../api/answers.ts";
import { DIGEST, ICON, SCRIPT, STYLES } from "./assets.generated.ts";

/** A dashboard URL. Empty parameters are left out. */
export function to(path: string, query: Record<string, string | number | undefined> = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) =>
    value === undefined || value === "" ? [] : [[name, String(value)]],
  );
  return BASE + path + (given.length ? `?${new URLSearchParams(given)}` : "");
}

const ASSETS = {
  "styles.css": ["text/css; charset=utf-8", STYLES],
  "script.js": ["text/javascript; charset=utf-8", SCRIPT],
  "icon.svg": ["image/svg+xml", ICON],
} as const;

function assetUrl(name: keyof typeof ASSETS): string {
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

// Templates and not JSX, since the Worker serves these too, and loading JSX would take half of a request's 10 ms.

export type Html = HtmlEscapedString | Promise<HtmlEscapedString>;

/** What every page has round its body. */
export function documentOf(title: string, body: Html): Html {
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · crawlgate</title>
<link rel="icon" href="${assetUrl("icon.svg")}">
<link rel="stylesheet" href="${assetUrl("styles.css")}">
<script type="module" src="${assetUrl("script.js")}"></script>
</head>
<body>${body}</body>
</html>`;
}

export function logo(): Html {
  return html`<span class="logo"><img src="${assetUrl("icon.svg")}" alt="" width="24" height="24">crawlgate</span>`;
}

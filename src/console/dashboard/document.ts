import { html } from "hono/html";
import type { HtmlEscapedString } from "hono/utils/html";
import { assetUrl } from "./assets.ts";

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

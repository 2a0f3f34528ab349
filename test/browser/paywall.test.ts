import { readFileSync } from "node:fs";
import { join } from "node:path";
import React from "react";
import { renderToString } from "react-dom/server";
import { afterAll, describe, expect, test } from "vitest";
import { ROOT } from "../../demo/local-worker.ts";
import { CHROMIUM, launchBrowser } from "../support/browser.ts";
import { answer, sharedGate, siteOf } from "../support/gate.ts";
import { PAGES_WITH_END_OF_HEAD } from "../support/pages.ts";

const HTML = { "content-type": "text/html" };
const MARKUP = 'script[type="application/ld+json"]';

/** Rendered here, and sent to the browser as source. */
const APP = `function App() {
  const h = React.createElement;
  React.useEffect(() => void (window.isHydrated = true));
  return h("html", null,
    h("head", null, h("meta", { charSet: "utf-8" }), h("title", null, "A"), h("script", { src: "/app.js", defer: true })),
    h("body", null, h("p", null, "text")));
}`;
const RENDERED = `<!doctype html>${renderToString(React.createElement(new Function("React", `return ${APP}`)(React)))}`;
const SCRIPT = [
  ...["react", "react-dom"].map((name) =>
    readFileSync(join(ROOT, `node_modules/${name}/umd/${name}.production.min.js`)),
  ),
  APP,
  "window.errors = [];",
  "ReactDOM.hydrateRoot(document, React.createElement(App), { onRecoverableError: (e) => errors.push(e.message) });",
].join("\n");

const gate = await sharedGate();
await gate.save([{ path: "/members/", paywalled: true }]);
const browser = CHROMIUM && (await launchBrowser());
afterAll(() => browser?.close());
const page = await browser?.newPage();

describe.skipIf(!CHROMIUM)("paywall markup in Chromium", () => {
  async function hydrate(path, html) {
    gate.outside.site = siteOf({
      [path]: answer(200, HTML, html),
      "/app.js": answer(200, { "content-type": "text/javascript" }, SCRIPT),
    });
    await page.goto(new URL(path, gate.url).href);
    await page.waitForFunction("window.isHydrated");
    return { errors: await page.evaluate("errors"), markups: await page.locator(MARKUP).count() };
  }

  test("React 18 hydrates the document without an error, and keeps the markup", async () =>
    expect(await hydrate("/members/a", RENDERED)).toEqual({ errors: [], markups: 1 }));

  test("the same app does fail when markup comes first in its head", async () => {
    const html = RENDERED.replace("<head>", '<head><script type="application/ld+json">{}</script>');
    const { errors, markups } = await hydrate("/free", html);
    expect([errors[0], markups]).toEqual([expect.stringContaining("#418"), 0]);
  });

  test("the browser reads the markup as the head's last child, and the rest of each page as before", async () => {
    gate.outside.site = (request, response) => {
      const [, text] = PAGES_WITH_END_OF_HEAD[request.url.split("/")[2] ?? 0];
      answer(200, HTML, Buffer.from(text.replace("|", ""), "latin1"))(request, response);
    };
    await page.goto(new URL("/free", gate.url).href);
    for (const [index, [name]] of PAGES_WITH_END_OF_HEAD.entries()) {
      if (!process.env.CRAWLGATE_FULL && index % 6 !== 0) continue;
      const [free, marked] = await page.evaluate(readInFrames, [`/free/${index}`, `/members/${index}`]);
      expect(marked, name).toEqual({ ...free, isMarkupLast: true });
    }
  });
});

/** Runs in the browser. Gives each document without its markup, and whether that came last in the head. */
function readInFrames(paths) {
  const read = async (src) => {
    const frame = document.body.appendChild(Object.assign(document.createElement("iframe"), { src }));
    await new Promise((loaded) => frame.addEventListener("load", loaded));
    const { head, documentElement, compatMode } = frame.contentDocument;
    const isMarkupLast = head.lastChild?.type === "application/ld+json";
    if (isMarkupLast) head.lastChild.remove();
    frame.remove();
    return { isMarkupLast, compatMode, html: documentElement.outerHTML };
  };
  return Promise.all(paths.map(read));
}

import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { ROOT } from "../../demo/local-worker.ts";

export const CHROMIUM = process.env.PATH.split(delimiter)
  .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)))
  .find(existsSync);

/** What costs processes or time for each window, tab or page, and makes no difference to what a page does. */
const COSTLY_FEATURES =
  "InitialWebUI,RenderDocument,SpareRendererForSitePerProcess,WebUIOmniboxAimPopup,WebUIOmniboxPopup,WebUIReloadButton";
/** Chromium reads only the last `--disable-features`, so Playwright's own are repeated. */
const DISABLED_BY_PLAYWRIGHT = [
  "AimEnabled,AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose",
  "HttpsFirstBalancedModeAutoEnable,HttpsUpgrades,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints",
  "PaintHolding,PreconnectToSearch,SuppressFullscreenFromUnfocusedView,ThirdPartyStoragePartitioning",
];

export function launchBrowser() {
  // No name resolves, so the browser can reach only loopback.
  return chromium.launch({
    executablePath: CHROMIUM,
    args: [
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      "--disable-gpu",
      "--disable-software-rasterizer",
      `--disable-features=${COSTLY_FEATURES},${DISABLED_BY_PLAYWRIGHT}`,
    ],
  });
}

/** A full run takes every page and every case through the browser. Otherwise a few stand for the rest. */
export const IS_FULL = Boolean(process.env.CRAWLGATE_FULL);

const AXE = readFileSync(createRequire(join(ROOT, "package.json")).resolve("axe-core/axe.min.js"), "utf8");

export async function axeViolations(page) {
  await page.evaluate(AXE);
  const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'] })");
  return violations.flatMap(({ id, nodes }) => nodes.slice(0, 3).map(({ html }) => `${id}: ${html}`));
}

export function scrollsSideways(page) {
  return page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
}

/** The controls on show that Tab never marks with a focus ring. Arrow keys lead through a group of radio buttons. */
export async function controlsThatTabMisses(page) {
  const missed = await page.evaluateHandle(() => {
    // The button that Enter presses only stands in for others, which Tab must reach.
    const controls = new Set(
      [...document.querySelectorAll("a, button, input, select, textarea, summary")].filter(
        (control) =>
          control.checkVisibility() &&
          !control.matches(":disabled, [type=radio]:not(:checked), [value=enter]"),
      ),
    );
    document.addEventListener("focusin", ({ target }) => {
      if (getComputedStyle(target).outlineStyle !== "none") controls.delete(target);
    });
    return controls;
  });
  // A date field takes several presses, and the first press may start in the middle of the page.
  const presses = await missed.evaluate((controls) => controls.size + 20);
  for (let press = 0; press < presses; press++) await page.keyboard.press("Tab");
  return missed.evaluate((controls) => [...controls].map((control) => control.outerHTML));
}

/** Every page of the dashboard, under the sample policy. */
export const PAGES = {
  overview: "/",
  month: "/?period=30d",
  rules: "/rules",
  "new-rule": "/rules/new",
  "edit-rule": "/rules/10",
  preset: "/rules/new?preset=staging",
  canonicals: "/canonicals",
  settings: "/settings",
  import: "/import",
  crawlers: "/crawlers",
  feeds: "/crawlers/feeds",
  ranges: "/crawlers/ranges",
  crawler: "/crawlers/googlebot",
  "unknown-bots": "/crawlers/unknown",
  urls: "/urls",
  inspect: "/inspect",
  "inspect-url": "/inspect?url=/essays/tides",
  "inspect-visitor": "/inspect/visitor?ip=198.51.100.23&ua=Googlebot/2.1",
  "inspect-robots": "/inspect/robots",
  activity: "/activity",
  history: "/history",
  revision: "/history/1",
  missing: "/nothing",
};

/** The ordinary words, as opposed to paths and long names, that a line break falls inside. */
export const splitWords = (page) =>
  page.evaluate(() => {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    const split = [];
    while (texts.nextNode()) {
      for (const { 0: word, index } of texts.currentNode.data.matchAll(/(?<!\S)[a-z]{2,12}(?!\S)/gi)) {
        const range = new Range();
        range.setStart(texts.currentNode, index);
        range.setEnd(texts.currentNode, index + word.length);
        if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) split.push(word);
      }
    }
    return split;
  });

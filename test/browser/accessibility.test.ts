import { describe, expect, test } from "vitest";
import {
  axeViolations,
  controlsThatTabMisses,
  IS_FULL,
  PAGES,
  scrollsSideways,
  splitWords,
} from "../support/browser.ts";
import { hasBrowser, ORIGIN, signedIn, withSampleTraffic } from "../support/dashboard.ts";
import { freshGate, sharedGate } from "../support/gate.ts";

const busyGate = await sharedGate({ variables: { ORIGIN } });
await withSampleTraffic(busyGate);

const LONG_TOKEN = `${"Long".repeat(10)}Bot`;

/** A busy site with a crawler of its own that has long values, and a URL of unknown type. */
async function withLongValues() {
  const gate = await freshGate({ variables: { ORIGIN } });
  await withSampleTraffic(gate);
  const { json: policy } = await gate.api("/policy");
  await gate.save({
    ...policy,
    rules: [...policy.rules, { urls: ["/download?id=2"], directives: ["noindex"] }],
    customCrawlers: [{ token: LONG_TOKEN, feedUrl: `https://${"a".repeat(60)}.example/list.json` }],
  });
  return gate;
}

describe.skipIf(!hasBrowser)("accessibility", () => {
  test("a rule can be added by keyboard alone", async () => {
    const { page, go, sees, policy } = await signedIn();
    await go("/");
    const tabTo = async (words, key) => {
      for (let presses = 0; presses < 60; presses++) {
        await page.keyboard.press("Tab");
        const focused = await page.evaluate(() =>
          (document.activeElement.closest("label") ?? document.activeElement).textContent.trim(),
        );
        if (focused.startsWith(words)) return page.keyboard.press(key);
      }
      expect.fail(`Tab never reached ${words}`);
    };
    await tabTo("Rules", "Enter");
    await sees("No rules yet");
    await tabTo("Add a rule", "Enter");
    await sees("What should crawlers be told?");
    await tabTo("Keep out of search results", "Space");
    await tabTo("PDFs", "Space");
    await tabTo("Save rule", "Enter");
    await sees("Saved as revision 1");
    expect((await policy()).rules).toEqual([{ types: ["pdf"], directives: ["noindex"] }]);
  });

  test("Tab reaches every control of a page, and shows where it is", async () => {
    const { page, go } = await signedIn({ gate: busyGate });
    for (const name of IS_FULL ? Object.keys(PAGES) : ["settings", "history"]) {
      await go(PAGES[name]);
      expect(await controlsThatTabMisses(page), name).toEqual([]);
    }
  });

  test("long paths, notes and errors wrap", async () => {
    const { gate, page, go, press, sees } = await signedIn();
    const long = "long".repeat(100);
    await gate.save([
      { path: `/${long}`, note: long, host: `${long.slice(0, 60)}.example`, directives: ["noindex"] },
    ]);
    const fits = async () => {
      for (const width of [1000, 375]) {
        await page.setViewportSize({ width, height: 800 });
        expect(await scrollsSideways(page), `${page.url()} at ${width} px`).toBe(false);
      }
    };
    for (const path of ["/rules", "/history", "/history/1", "/settings"]) {
      await go(path);
      await fits();
    }
    await page.getByLabel("Trusted addresses").fill(long);
    await press("Review changes");
    await sees("Nothing was saved");
    await fits();
  });

  test("no page splits a short word or scrolls sideways on a small phone or a tablet", async () => {
    const { page, go } = await signedIn({ gate: await withLongValues() });
    const problems = [];
    for (const path of [...Object.values(PAGES), "/urls?rule=0", `/crawlers/${LONG_TOKEN.toLowerCase()}`]) {
      await go(path);
      for (const width of [320, 768]) {
        await page.setViewportSize({ width, height: 800 });
        if (await scrollsSideways(page)) problems.push(`${path} scrolls sideways at ${width} px`);
        for (const word of await splitWords(page)) problems.push(`${path} splits "${word}" at ${width} px`);
      }
    }
    expect(problems).toEqual([]);
  });

  test.each([
    ["light", 1280, ["first steps", "edit-rule"]],
    ["dark", 1280, ["overview", "sign-in"]],
    ["light", 375, ["crawlers", "inspect-url"]],
    ["dark", 375, ["rules", "settings"]],
  ])("in %s at %i px no page has an axe violation or scrolls sideways", async (colorScheme, width, few) => {
    const look = { colorScheme, viewport: { width, height: 800 } };
    const isWanted = (name) => IS_FULL || few.includes(name);
    const problems = [];
    const examine = async (name, page) => {
      for (const violation of await axeViolations(page)) problems.push(`${name}: ${violation}`);
      if (await scrollsSideways(page)) problems.push(`${name} scrolls sideways`);
    };
    if (isWanted("first steps")) {
      const { page, go } = await signedIn(look);
      await go("/");
      await examine("first steps", page);
    }
    const { page, go, press } = await signedIn({ gate: busyGate, ...look });
    for (const name of Object.keys(PAGES).filter(isWanted)) {
      await go(PAGES[name]);
      await examine(name, page);
    }
    if (isWanted("sign-in")) {
      await press("Sign out");
      await page.getByLabel("Admin token").waitFor();
      await examine("sign-in", page);
    }
    expect(problems).toEqual([]);
  });
});

import { describe, expect, test } from "vitest";
import { axeViolations } from "../support/browser.ts";
import { hasBrowser, signedIn } from "../support/dashboard.ts";
import { GOOGLEBOT, STRANGER } from "../support/gate.ts";

describe.skipIf(!hasBrowser)("the Crawlers page", () => {
  test("blocking a crawler takes one click, or a warning first where it costs something", async () => {
    const { gate, page, go, press, sees, policy } = await signedIn();
    await gate.save([{ aiTraining: false }]);
    await go("/crawlers");
    await press("Block AhrefsBot");
    await sees("Saved as revision 2");
    await press("Allow GPTBot");
    await sees("All URLs may return to AI training for GPTBot");
    await press("Confirm and save");
    await sees("Saved as revision 3");
    await press("Block Googlebot");
    await sees("Discover, News and Images");
    expect(await axeViolations(page)).toEqual([]);
    await press("Confirm and save");
    await sees("Saved as revision 4");
    expect((await gate.send("/", { ua: GOOGLEBOT, ip: "66.249.66.1" })).status).toBe(403);
    await press("Allow Googlebot");
    await sees("Saved as revision 5");
    expect((await policy()).rules).toEqual([
      { aiTraining: false },
      { crawlers: ["ahrefsbot"], access: "block" },
      { crawlers: ["gptbot"], aiTraining: true },
    ]);

    await go("/crawlers/feeds");
    await press("Refresh now : applebot");
    await sees("applebot was refreshed, and has 2 prefixes");
  });

  test("without JavaScript, those seen come first and search finds the rest", async () => {
    const { gate, page, go, press, sees } = await signedIn({ javaScriptEnabled: false });
    await gate.send("/", { ua: "SemrushBot/7", ip: STRANGER });
    await go("/crawlers");
    const names = () => page.locator(".catalogue tbody th a").allInnerTexts();
    expect([(await names())[0], (await names()).length]).toEqual(["SemrushBot", 15]);
    await page.getByLabel(/^Search \d+ crawlers/).fill("kagi");
    await press("Search");
    await press("Block Kagibot");
    await press("Confirm and save");
    await sees("Blocked by Rule 1");
    expect(await names()).toContain("Kagibot");
    expect(await names()).not.toContain("Googlebot");
    expect(await page.locator("#crawler-kagibot th a").getAttribute("href")).toBe(
      "/_crawlgate/crawlers/kagibot",
    );
  });
});

import { describe, expect, test } from "vitest";
import { CHROMIUM } from "../support/browser.ts";
import { hasBrowser, signedIn } from "../support/dashboard.ts";
import { answer, FAKE_APPLEBOT, GOOGLEBOT, STRANGER, TOKEN } from "../support/gate.ts";

test.runIf(process.env.CI === "true")("CI has a browser, so the browser's tests are not skipped", () =>
  expect(CHROMIUM).toBeDefined(),
);

describe.skipIf(!hasBrowser)("the dashboard", () => {
  test("an owner signs in, adds a PDF rule, sees its header on the site, and restores the earlier revision", async () => {
    const { gate, page, go, press, follow, sees } = await signedIn();
    await page.context().clearCookies();
    await go("/");
    await page.getByLabel("Admin token").fill(TOKEN);
    await page.keyboard.press("Enter");
    await page.getByRole("heading", { name: "Overview" }).waitFor();
    await sees("First steps");
    await follow("Start from a preset");
    await follow("Keep PDFs out of search");
    await page.getByLabel("Sections").fill("/reports/\n\n  /old reports/ ");
    await sees("PDFs under /reports/ and /old reports/ leave search.");
    await page.getByText("Headers and access").click();
    await sees("/reports/example.pdf");
    await sees("X-Robots-Tag: noindex");
    await press("Save rule");
    await sees("Saved as revision 1");
    expect((await page.request.get(`${gate.url}reports/q3.pdf`)).headers()["x-robots-tag"]).toBe("noindex");

    await follow("History");
    await press("Restore revision 0");
    await sees("Removed");
    await press("Confirm and save");
    await sees("Saved as revision 2");
    expect((await gate.send("/reports/q3.pdf")).tags).toEqual([]);

    await press("Sign out");
    await page.getByLabel("Admin token").fill("wrong");
    await press("Sign in");
    await sees("That is not the admin token.");
  });

  test("monitor mode shows what would have been blocked, then enforces, and an address can be trusted", async () => {
    const { gate, page, go, press, follow, sees } = await signedIn();
    await go("/");
    await press("Switch to monitor mode");
    await sees("Monitoring");
    expect((await gate.send("/", FAKE_APPLEBOT)).status).toBe(200);
    await go("/");
    await sees("1 request would have been blocked");
    await press("Start enforcing");
    await sees("Enforcing");
    expect((await gate.send("/", FAKE_APPLEBOT)).status).toBe(403);

    await follow("Activity");
    await page.getByLabel("Claims to be").selectOption("Applebot");
    await page.getByLabel("Verdict").selectOption("unverified");
    await press("Filter");
    await follow("Clear the filters");
    await page
      .getByRole("button", { name: `Trust this address : ${STRANGER}` })
      .first()
      .click();
    await press("Confirm and save");
    await sees("Now trusted");
    expect((await gate.send("/", FAKE_APPLEBOT)).status).toBe(200);
  });

  test("what strangers write stays text", async () => {
    const { gate, page, go, sees } = await signedIn();
    const evil = "\"'><img src=x class=injected>";
    gate.outside.name(STRANGER, evil);
    gate.outside.overrides.set("bingbot", answer(200, {}, evil));
    gate.outside.site = (request, response) =>
      answer(
        200,
        { "content-type": "text/html" },
        request.url === "/robots.txt"
          ? `User-agent: *\nDisallow: /${evil}`
          : `<meta name=robots content='noindex, <img class=injected>'>`,
      )(request, response);
    await gate.save([{ path: `/${evil}`, note: evil, directives: ["noindex"] }]);
    await gate.api("/feeds/bingbot/refresh", { method: "POST" });
    expect(
      (await gate.send("/%3Cimg/class=injected%3E", { ua: `${GOOGLEBOT} ${evil}`, ip: STRANGER })).status,
    ).toBe(403);
    const query = new URLSearchParams({ ip: STRANGER, ua: `${GOOGLEBOT} ${evil}` });
    for (const path of [
      "/rules",
      "/history/1",
      "/crawlers/feeds",
      "/inspect?url=/",
      `/inspect/visitor?${query}`,
      "/inspect/robots",
      "/activity",
    ]) {
      await go(path);
      await sees("injected");
      expect(await page.locator(".injected").count(), path).toBe(0);
    }
  });
});

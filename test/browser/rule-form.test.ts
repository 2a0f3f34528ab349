import { describe, expect, test } from "vitest";
import { axeViolations } from "../support/browser.ts";
import { hasBrowser, signedIn, withSampleTraffic } from "../support/dashboard.ts";
import { answer, GOOGLEBOT } from "../support/gate.ts";

const PHONE = { viewport: { width: 375, height: 800 } };
const DAY = 24 * 60 * 60 * 1000;

const scrollsSideways = (page) => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

describe.skipIf(!hasBrowser)("the rule form", () => {
  test("a spreadsheet's column of URLs hides those pages and no others", async () => {
    const { gate, page, go, press, sees } = await signedIn();
    await go("/rules/new");
    await page.getByLabel("Keep out of search results").check();
    await page
      .getByRole("textbox", { name: "Exact pages" })
      .fill(`URL\tClicks\n${gate.url}about#top\t120\n${gate.url}статьи?id=1\t85\n`);
    await press("Save rule");
    await sees("Saved as revision 1");
    await sees("/статьи?id=1");
    const paths = ["/about?x=1", "/about-us", encodeURI("/статьи?id=1"), encodeURI("/статьи?id=10")];
    const answers = await Promise.all(paths.map((path) => gate.send(path)));
    expect(answers.map(({ tags }) => tags)).toEqual([["noindex"], [], ["noindex"], []]);
  });

  test("a regular expression is saved only once the owner has said how to read it", async () => {
    const { page, go, press, sees, policy } = await signedIn(PHONE);
    await go("/rules/new?preset=pdfs");
    await page.getByRole("textbox", { name: "Sections" }).fill(`/(draft|tmp)/\n/${"long".repeat(30)}/.*`);
    await press("Save rule");
    await sees("no known URL has them");
    expect([(await policy()).rules, await axeViolations(page), await scrollsSideways(page)]).toEqual([
      [],
      [],
      false,
    ]);
    await page.getByLabel(/^Save .* under Sections/).check();
    await press("Save rule");
    await sees("Saved as revision 1");
    expect((await policy()).rules[0].path).toEqual(["/draft/", "/tmp/", `/${"long".repeat(30)}/`]);
  });

  test("without JavaScript, a crawler is found and a limit on a search engine is given its end", async () => {
    const { gate, page, go, press, sees, policy } = await signedIn({ javaScriptEnabled: false });
    await withSampleTraffic(gate);
    await go("/rules/new");
    expect(await page.locator("[name=crawlers]").count()).toBeLessThan(25);
    expect(await page.getByRole("checkbox", { name: "GPTBot" }).isVisible()).toBe(true);
    await page.getByLabel("Find among").fill("yandex");
    await page.keyboard.press("Enter");
    await page.getByRole("checkbox", { name: "YandexBot", exact: true }).check();
    await page.getByText("Slow them down").click();
    await page.getByLabel("Requests a minute").fill("30");
    await press("Preview");
    await sees("The limit ends by itself");
    const until = await page.getByLabel("The limit ends").inputValue();
    expect((Date.parse(until) - Date.now()) / DAY).toBeCloseTo(2, 0);
    await press("Save rule");
    await sees("Slow to 30 requests a minute");
    expect((await policy()).rules.at(-1)).toEqual({
      crawlers: ["yandexbot"],
      rateLimit: { perMinute: 30, until },
    });
  });

  test("images are kept out of AI answers by a header, and robots.txt stays as it is", async () => {
    const { gate, page, go, press, sees } = await signedIn();
    const robots = async () => (await page.request.get(`${gate.url}robots.txt`)).text();
    const before = await robots();
    await go("/rules/new");
    await page.getByLabel("AI answers", { exact: true }).selectOption("Keep out of AI answers");
    await page.getByRole("checkbox", { name: "Images", exact: true }).check();
    await sees("All images leave AI answers for");
    await page.getByText("1 note from the checks").click();
    await sees("can be told only in robots.txt");
    await press("Save rule");
    await sees("Saved as revision 1");
    expect([(await gate.send("/")).tags, await robots()]).toEqual([[], before]);
    gate.outside.site = answer(200, { "content-type": "image/png" });
    expect((await gate.send("/a.png")).tags).toContain("applebot: nosnippet");
  });

  test("a preset's example cannot be saved, and Enter in a field saves the rule", async () => {
    const { page, go, press, sees, policy } = await signedIn();
    await go("/rules/new?preset=staging");
    await press("Save rule");
    await sees("Enter the name of your staging host.");

    await page.getByLabel("Host", { exact: true }).fill("staging.example.com");
    await page.keyboard.press("Enter");
    await sees("Saved as revision 1");
    expect((await policy()).rules).toMatchObject([{ host: "staging.example.com" }]);
  });
});

test.skipIf(!hasBrowser)(
  "the Rules page says how many known URLs a rule matches, and who has seen it",
  async () => {
    const { gate, go, follow, sees, text } = await signedIn();
    gate.outside.site = answer(200, { "content-type": "application/pdf" });
    const fetchAsGooglebot = (path) => gate.send(path, { ua: GOOGLEBOT, ip: "66.249.66.1" });
    for (const path of ["/reports/a.pdf", "/reports/b.pdf"]) await fetchAsGooglebot(path);
    await gate.save([
      { types: ["pdf"], directives: ["noindex"] },
      { path: "/nowhere/", directives: ["noindex"] },
    ]);
    await fetchAsGooglebot("/reports/a.pdf");
    await expect.poll(() => go("/rules").then(text)).toContain("Google: 1 left");
    await sees("Apple: not seen yet");
    await sees("Matches no known URL");
    await follow("2 known URLs");
    await sees("/reports/b.pdf");
  },
);

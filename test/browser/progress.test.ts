import { expect, test } from "vitest";
import { axeViolations } from "../support/browser.ts";
import { hasBrowser, signedIn } from "../support/dashboard.ts";
import { answer, REAL_GOOGLEBOT } from "../support/gate.ts";

test.skipIf(!hasBrowser)("the PDF guide leads from a save to done", async () => {
  const { gate, page, go, follow, press, pressTwice, sees, policy } = await signedIn();
  const robots = answer(404);
  const pdf = answer(200, { "content-type": "application/pdf" });
  gate.outside.site = (request, response) =>
    (request.url === "/robots.txt" ? robots : pdf)(request, response);
  for (const path of ["/a.pdf", "/download?id=2"]) await gate.send(path, REAL_GOOGLEBOT);

  await go("/rules");
  await follow("Keep PDFs out of search");
  await sees("2 PDFs leave search.");
  await press("Save rule");
  await follow("Ask the engines to look again");
  expect(await axeViolations(page)).toEqual([]);
  await page.getByLabel("Give each engine a sitemap").check();
  await pressTwice("Save");
  await sees("Saved as revision 2");
  expect((await policy()).recrawl).toEqual(["sitemap"]);

  await follow("Google: 2 left");
  const download = page.waitForEvent("download");
  await follow("Download as text");
  const lines = String(await (await (await download).createReadStream()).toArray())
    .trim()
    .split("\n");
  const sitemap = (await gate.send("/crawlgate-sitemap.xml", REAL_GOOGLEBOT)).text;
  const listed = [...sitemap.matchAll(/<loc>(.*?)</g)].map(([, url]) => url);
  expect([lines.sort(), listed.length]).toEqual([listed, 2]);

  for (const { pathname, search } of listed.map((url) => new URL(url)))
    await gate.send(pathname + search, REAL_GOOGLEBOT);
  await go("/");
  await sees("Finished");
  await sees("Google: done");
});

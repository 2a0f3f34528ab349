import { expect, test } from "vitest";
import { dashboardOf } from "../support/forms.ts";
import { answer, FAKE_APPLEBOT, HOST, REAL_APPLEBOT, sharedGate } from "../support/gate.ts";

const PATHS = ["/download?id=7", "/essays/tides", "/open/a", "/reports/2024/q3.pdf", "/reports/index"];
const POLICY = {
  tdmPolicyUrl: "https://site.example/licence",
  signals: ["tdmrep"],
  rules: [{ aiTraining: false }, { path: "/open/", aiTraining: true, directives: ["nofollow"] }],
};
const gate = await sharedGate({
  variables: { SITE: `http://${HOST}` },
  site: (request, response) =>
    answer(/robots\.txt|tdmrep/.test(request.url) ? 404 : 200, {
      "content-type": /\.pdf|download/.test(request.url) ? "application/pdf" : "text/html",
    })(request, response),
});
const open = dashboardOf(gate);
const search = (path, q) => `${path}?${new URLSearchParams({ q })}`;

await gate.save(POLICY);
for (const path of PATHS) await gate.send(path, REAL_APPLEBOT);
await gate.send("/essays/tides?page=2", FAKE_APPLEBOT);
await gate.send("/robots.txt", { ...FAKE_APPLEBOT, ip: "2001:db8::7" });
await gate.send("/", { ua: "AcmeBot/1.0" });

test.each([
  [`http://${HOST}:8851/essays/tides?page=2#top`, ["/essays/tides"]],
  [`${HOST}:8851/essays/`, ["/essays/tides"]],
  ['"/essays/tides"', ["/essays/tides"]],
  ["198.51.100.0/24", ["/essays/tides"]],
  ["198.51.*", ["/essays/tides"]],
  ["2001:DB8:0::/48", ["/robots.txt"]],
  ["/*.txt$", ["/robots.txt"]],
  ["198.51.101.0/24", []],
  ["?page=2", []],
])("Activity's search for %s finds %j", async (q, paths) => {
  expect((await gate.api(search("/activity", q))).json.activity.map(({ path }) => path)).toEqual(paths);
});

test.each([
  ["PDFs", ["/download?id=7", "/reports/2024/q3.pdf"]],
  ["/reports/*.pdf", ["/reports/2024/q3.pdf"]],
  ["“/essays/tides”", ["/essays/tides"]],
  ["/reports/$", []],
])("a search of URLs for %s finds %j", async (q, paths) => {
  const { urls } = (await gate.api(search("/urls", q))).json;
  expect(urls.map(({ url }) => url.replace(`http://${HOST}`, "")).sort()).toEqual(paths);
});

test.each(["google bot", '"Googlebot"', "google-bot"])(
  "a search of crawlers for %s finds Googlebot",
  async (q) => {
    expect((await open(search("/crawlers", q))).links).toContain("/_crawlgate/crawlers/googlebot");
  },
);

test("Inspect takes a path in quotation marks, and lists every header that the URL is sent with", async () => {
  const { text } = await open("/inspect?url=%22/essays/tides%22");
  const { headers } = await gate.send("/essays/tides", REAL_APPLEBOT);
  expect(text).toContain(`http://${HOST}/essays/tidesAnswers 200`);
  for (const name of ["tdm-reservation", "tdm-policy"]) expect(text).toContain(`${name}: ${headers[name]}`);
});

test("URLs says once what nearly all are sent with, and a row says how it differs", async () => {
  const { text, textAt } = await open("/urls");
  expect(textAt("usual")).toContain("tdm-reservation");
  expect(text).toMatch(/\/open\/a.*?nofollow Without .*?tdm-reservation/);
  expect(text.match(/tdm-reservation/g)).toHaveLength(2);
});

test("an unknown bot gets no purpose that the owner did not choose", async () => {
  const page = await open("/crawlers/unknown");
  expect((await page.press("Add as own crawler: AcmeBot")).text).toContain('choose a purpose for "AcmeBot"');
  await page.press("Add as own crawler: AcmeBot", { purpose: "seo" });
  expect((await gate.api("/policy")).json.customCrawlers).toEqual([{ token: "AcmeBot", purpose: "seo" }]);
});

test("the Overview explains a fake that was not refused, and keeps the refusals in monitor mode", async () => {
  expect((await open("/")).text).toMatch(/Fake2Refused1.*anyone may read robots\.txt/);
  await gate.save({ ...POLICY, mode: "monitor" });
  const { text, links } = await open("/");
  expect(text).toContain("1 request was blocked");
  expect(text).toContain("Refused1Would be refused0");
  expect(text).not.toContain("0 requests would");
  const link = links.find((href) => href.includes("action=refused")).replace("/_crawlgate", "");
  expect((await gate.api(link)).json.activity).toMatchObject([{ path: "/essays/tides", count: 1 }]);
});

test("adding a bot under a purpose that a rule blocks goes to a review", async () => {
  await gate.save([{ crawlers: ["seo"], access: "block" }]);
  const page = await open("/crawlers/unknown");
  const review = await page.press("Add as own crawler: AcmeBot", { purpose: "seo" });
  expect(review.text).toContain("Rule 1 will refuse whoever sends the name AcmeBot");
  expect((await gate.api("/policy")).json.customCrawlers).toBeUndefined();
  await review.press("Confirm and save");
  expect((await gate.api("/policy")).json.customCrawlers).toHaveLength(1);
});

import { describe, expect, onTestFinished, test, vi } from "vitest";
import { causesOf, isOnlyRequested } from "../../../src/analysis/inspect/answers.ts";
import { inspect as inspectUrl } from "../../../src/analysis/inspect/inspect.ts";
import { CompiledPolicy } from "../../../src/core/policy/compile.ts";
import { viewOf } from "../../support/inspect.ts";

// The audit judges in Node, so these run there. test/e2e/inspect.test.ts runs the same code in workerd.

async function inspect({ path = "/page", head = "", body = "", headers, rules, signals, ...site }) {
  const files = {
    "/robots.txt": site.robots ?? "",
    "/.well-known/tdmrep.json": site.tdmRep ?? "<html>Not found</html>",
  };
  const next = async ({ url }) => {
    const file = files[new URL(url).pathname];
    if (file instanceof Error) throw file;
    if (file !== undefined) return typeof file === "string" ? new Response(file) : file;
    const html = site.stream ?? `<!doctype html><html><head>${head}</head><body>${body}</body></html>`;
    return new Response(html, { headers: { "content-type": "text/html", ...headers } });
  };
  const policy = new CompiledPolicy({ version: 1, rules, signals });
  return viewOf(await inspectUrl(new URL(path, "https://site.example"), policy, { next }, Date.now()));
}
const sources = (answer) => causesOf(answer).map(({ source, rule }) => rule ?? source);
const meta = (name, content) => `<meta name="${name}" content="${content}">`;
const jsonLd = (text) => `<script type="application/ld+json">${text}</script>`;
const paywall = (cssSelector) =>
  jsonLd(
    JSON.stringify({ isAccessibleForFree: false, hasPart: { isAccessibleForFree: false, cssSelector } }),
  );

describe("what a page says is read, or warned of", () => {
  test.each([
    [{ headers: { "x-robots-tag": "noindex nofollow" } }, "directive-unreadable"],
    [{ headers: { "x-robots-tag": "googlebot: noindex;nofollow" } }, "directive-unreadable"],
    [{ headers: { "x-robots-tag": "max-snippet: few" } }, "directive-unreadable"],
    [{ headers: { "x-robots-tag": "gogglebot: noindex" } }, "directive-ignored"],
    [{ headers: { "x-robot-tag": "noindex" } }, "directive-ignored"],
    [{ head: meta("robot", "noindex") }, "directive-ignored"],
    [{ head: meta("robot", "noindex nofollow") }, "directive-ignored"],
    [{ head: '<meta http-equiv="X-Robots-Tag" content="none">' }, "directive-ignored"],
    [{ head: '<meta property="robots" content="noindex">' }, "directive-ignored"],
    [{ head: '<meta name="robots" value="noindex">' }, "directive-ignored"],
    [{ head: jsonLd('{"isAccessibleForFree": false,}') }, "json-ld-unreadable"],
    [{ head: paywall(".paid"), body: '<p class="paid-not">' }, "paywall-selector-unmatched"],
    [{ head: paywall("paid"), body: '<p class="paid">' }, "paywall-selector-unmatched"],
    [{ headers: { link: '</a.css>; rel=preload, </other>; rel="canonical"' } }, "canonical-elsewhere"],
    [{ head: '<link rel="Canonical" href="https://www.site.example/page">' }, "canonical-elsewhere"],
    [{ head: '<meta http-equiv="refresh" content="0; URL=\'/other\'">' }, "refresh-redirect"],
    [{ headers: { refresh: "0;url=/other" } }, "refresh-redirect"],
    [{ body: "<span data-nosnippet>" }, "partial-nosnippet"],
    [{ head: meta("robots", "noindex"), robots: "User-agent: *\nDisallow: /page" }, "noindex-unseen"],
    [{ headers: { "content-encoding": "compress" } }, "unread"],
    [{ robots: "User-agent: *\nContent-Usage: train-ai=no" }, "signal-unreadable"],
    [{ headers: { "content-usage": "Search=y, train-ai=n" } }, "signal-unreadable"],
    [{ headers: { "content-signal": "search=yes ai-train=no" } }, "signal-unreadable"],
    [{ headers: { "tdm-reservation": "true" } }, "signal-unreadable"],
    [{ tdmRep: '[{"location": "/", "tdm-reservation": 1},]' }, "signal-unreadable"],
  ])("%j: %s", async (scene, code) => expect((await inspect(scene)).codes).toEqual([code]));

  test.each([
    { head: meta("msapplication-config", "none") + meta("google", "notranslate") + meta("audience", "all") },
    { head: meta("description", "How noindex works") },
    { head: `<!-- ${meta("robots", "noindex")} --><template>${meta("robots", "noindex")}</template>` },
    { head: `<script>'${meta("robots", "noindex")}'</script>` },
    { head: '<link rel="canonical" href="/%70age#top"><meta http-equiv="refresh" content="300">' },
    { head: paywall(".gone, div#main > .paid"), body: '<div id="main"><p class="a paid">' },
    { headers: { "x-robots-tag": "index, follow, max-image-preview: large" } },
  ])("%j is harmless", async (scene) => {
    const { codes, denied } = await inspect(scene);
    expect([codes, denied("googlebot")]).toEqual([[], []]);
  });

  test("a robots tag counts after any number of other tags", async () => {
    const head = Array.from({ length: 600 }, (_, number) => meta("citation_author", number)).join("");
    const { denied } = await inspect({ head, body: "<b>".repeat(100_000) + meta("robots", "nofollow") });
    expect(denied("googlebot")).toEqual(["follow"]);
  });

  test("a meta tag's name reaches the crawlers whose operator reads it", async () => {
    const yandex = await inspect({ head: meta("yandex", "noindex") });
    expect([yandex.row("yandexbot").index.may, yandex.denied("googlebot"), yandex.codes]).toEqual([
      "no",
      [],
      [],
    ]);
    const images = await inspect({ head: meta("googlebot-image", "noindex") });
    expect([images.denied("googlebot-image"), images.codes]).toEqual([[], ["directive-ignored"]]);
    expect((await inspect({ head: meta("googlebot", "noindex") })).denied("googlebot-image")).toContain(
      "index",
    );
  });
});

describe("every cause is named", () => {
  test("the header, the meta tag and each rule that is in force", async () => {
    const { row } = await inspect({
      headers: { "x-robots-tag": "noindex" },
      head: meta("robots", "none"),
      rules: [
        { path: "/page", directives: ["noindex"] },
        { path: "/pag", directives: ["noindex"], crawlers: ["googlebot"] },
        { path: "/pa", directives: ["all"] },
        { directives: ["noindex"] },
      ],
    });
    expect(sources(row("googlebot").index)).toEqual(["header", "meta", 0, 1]);
    expect(sources(row("bingbot").index)).toEqual(["header", "meta", 0]);
  });

  test("the site's robots.txt line and the rule", async () => {
    const { row } = await inspect({ robots: "User-agent: *\nDisallow: /p", rules: [{ access: "disallow" }] });
    expect(sources(row("googlebot").crawl)).toEqual(["robots.txt", 0]);
  });
});

describe("crawlgate's own time limit is not the site's failure", () => {
  async function outwait(scene) {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => vi.useRealTimers());
    const inspection = inspect(scene);
    await new Promise(setImmediate);
    await vi.advanceTimersByTimeAsync(10_000);
    return inspection;
  }

  test("a slow robots.txt leaves answers unknown, and a failing one stops crawlers", async () => {
    const { row, codes } = await outwait({ robots: new Promise(() => {}), head: meta("robots", "nofollow") });
    expect(row("googlebot")).toMatchObject({
      crawl: { may: "unknown", cause: { text: expect.stringContaining("its own limit of 10 s") } },
      index: { may: "unknown" },
      follow: { may: "no" },
    });
    expect(codes).toEqual(["unread"]);
    const failing = await inspect({ robots: new Response("", { status: 503 }) });
    expect(failing.row("googlebot").crawl).toMatchObject({ may: "no", cause: { source: "robots.txt" } });
  });

  test("a connection that fails at once is the site's failure, with its reason", async () => {
    const { row, codes } = await inspect({ robots: new Error("the connection was refused") });
    expect([row("googlebot").crawl.may, row("googlebot").crawl.cause.text, codes]).toEqual([
      "no",
      "robots.txt fails (the connection was refused), so crawlers wait until it is back.",
      [],
    ]);
  });

  test("what has arrived of a slow page is judged", async () => {
    const start = (controller) => controller.enqueue(new TextEncoder().encode(meta("robots", "nofollow")));
    const { row, codes } = await outwait({ stream: new ReadableStream({ start }) });
    const { crawl, index, follow } = row("googlebot");
    expect([crawl.may, index.may, follow.may, codes]).toEqual(["yes", "unknown", "no", ["unread"]]);
  });
});

describe("general signals", () => {
  const tdmRep = JSON.stringify([
    { location: "/page/free", "tdm-reservation": 0 },
    { location: "/pa*", "tdm-reservation": 1 },
  ]);

  test.each([
    [{ robots: "User-agent: *\nContent-signal: search=yes, ai-train=no, use=reference" }, "robots.txt"],
    [{ robots: "User-agent: *\nContent-Usage: train-ai=y\nContent-Usage: /pa train-ai=n" }, "robots.txt"],
    [{ headers: { "content-signal": "ai-train=no" } }, "header"],
    [{ headers: { "content-usage": "train-ai=y, train-ai=n" } }, "header"],
    [{ headers: { "tdm-reservation": "1" } }, "header"],
    [{ head: meta("tdm-reservation", "1"), headers: { "tdm-reservation": "0" } }, "meta"],
    [{ tdmRep }, "tdmrep.json"],
    [{ headers: { "x-robots-tag": "bingbot: max-snippet:9, noai, noimageai" } }, "header"],
    [{ head: meta("robots", "NoAI") }, "meta"],
    [{ headers: { "x-robots-tag": "noimageai", "content-type": "image/png" } }, "header"],
  ])("%j asks for no training, and for nothing else", async (scene, source) => {
    const { row, denied, codes } = await inspect(scene);
    expect([denied("gptbot"), denied("googlebot"), codes]).toEqual([["train"], ["train"], []]);
    expect([sources(row("gptbot").train), isOnlyRequested(row("gptbot").train)]).toEqual([[source], true]);
  });

  test.each([
    { robots: "User-agent: *\nContent-Signal: ai-train=no\nAllow: /\nUser-agent: GPTBot\nAllow: /" },
    { robots: "User-agent: *\nContent-Signal: /other ai-train=no" },
    { robots: "User-agent: *\nContent-Usage: train-ai=n\nContent-Usage: /page search=y" },
    { tdmRep, path: "/page/free" },
    { tdmRep, headers: { "tdm-reservation": "0" } },
    { headers: { "x-robots-tag": "noimageai" } },
  ])("%j leaves training open", async (scene) => expect((await inspect(scene)).denied("gptbot")).toEqual([]));

  test.each([
    ["content-signal", "Rule 1 adds to robots.txt: Content-Signal: /page ai-train=no"],
    ["content-usage", "Rule 1 adds to robots.txt: Content-Usage: /page train-ai=n"],
    ["tdmrep", "Rule 1 adds tdm-reservation: 1."],
    ["noai", "Rule 1 adds X-Robots-Tag: noai."],
  ])("the policy's %s is named beside the operator's own opt-out", async (signal, text) => {
    const rules = [
      { path: "/page", aiTraining: false },
      { path: "/page/free", aiTraining: true },
    ];
    const { train } = (await inspect({ rules, signals: [signal] })).row("bingbot");
    expect([train.otherCauses, isOnlyRequested(train)]).toEqual([
      [{ source: "rule", rule: 0, signal, text }],
      false,
    ]);
    expect((await inspect({ rules, signals: [signal], path: "/page/free" })).denied("bingbot")).toEqual([]);
  });

  test("the policy's reservation replaces the site's header, and yields to a meta tag", async () => {
    const scene = { rules: [{ aiTraining: false }], signals: ["tdmrep"] };
    const signalsIn = async (more) =>
      causesOf((await inspect({ ...scene, ...more })).row("bingbot").train).flatMap(
        ({ signal }) => signal ?? [],
      );
    expect(await signalsIn({ headers: { "tdm-reservation": "0" } })).toEqual(["tdmrep"]);
    expect(await signalsIn({ head: meta("tdm-reservation", "0") })).toEqual([]);
  });

  test("a directive that a crawler obeys is no mere request, though its tag has noai too", async () => {
    const { row } = await inspect({ head: meta("robots", "noarchive, noai") });
    expect([isOnlyRequested(row("bingbot").train), isOnlyRequested(row("gptbot").train)]).toEqual([
      false,
      true,
    ]);
  });

  test("each key speaks of its own use, and a yes is named too", async () => {
    const { row, denied } = await inspect({
      robots: "User-agent: *\nContent-Signal: ai-input=no, ai-train=yes",
    });
    expect(denied("googlebot")).toEqual(["aiAnswers"]);
    expect(row("gptbot").train).toMatchObject({ may: "yes", cause: { line: 2, signal: "content-signal" } });
  });
});

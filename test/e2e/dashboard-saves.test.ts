import { describe, expect, test } from "vitest";
import { dashboardOf } from "../support/forms.ts";
import { FAKE_APPLEBOT, freshGate, sharedGate } from "../support/gate.ts";

const READ_TOKEN = "a-read-only-token-of-sufficient-length";
const RULE = { path: "/a", directives: ["noindex"] };
const OTHER = { path: "/other", access: "disallow" };

const gate = await sharedGate({ variables: { READ_TOKEN } });
const open = dashboardOf(gate);
const policy = async () => (await gate.api("/policy")).json;
const newest = async () => (await gate.api("/history")).json.revisions[0];
const review = async (path, words, typed) => (await open(path)).press(words, typed);

describe("a form that is sent again is the same save", () => {
  const confirming = (path, words, typed) => async () => [
    await review(path, words, typed),
    "Confirm and save",
  ];
  test.each(
    Object.entries({
      "a new rule": async () => [await open("/rules/new?preset=pdfs"), "Save rule"],
      "an edit": async () => [await open("/rules/1"), "Save rule", { path: "/b" }],
      "a duplicate": async () => [await open("/rules/new?copy=1"), "Save rule"],
      "a crawler's button": async () => [await open("/crawlers"), "Block AhrefsBot"],
      "a deletion": confirming("/rules", "Delete rule 2"),
      settings: confirming("/settings", "Review changes", { trustedIps: "192.0.2.1" }),
      "an import": confirming("/import", "Review changes", { json: '{"version":1}' }),
      "a restore": confirming("/history/0", "Restore revision 0"),
      "a trusted address": async () => {
        await gate.send("/", FAKE_APPLEBOT);
        return confirming("/activity", `Trust this address: ${FAKE_APPLEBOT.ip}`)();
      },
    }),
  )("%s", async (_, prepare) => {
    const revision = (await gate.save([RULE, RULE])) + 1;
    const [page, ...button] = await prepare();
    const answers = await Promise.all([page.press(...button), page.press(...button)]);
    answers.push(await page.press(...button));
    for (const { text } of answers) expect(text).toContain(`Saved as revision ${revision}.`);
    expect((await newest()).revision).toBe(revision);
  });

  test("a new rule, even when Back has fetched its form anew", async () => {
    await gate.save([]);
    await review("/rules/new?preset=pdfs", "Save rule");
    expect((await review("/rules/new?preset=pdfs", "Save rule")).text).toContain("Nothing needed saving");
    expect((await policy()).rules).toHaveLength(1);
  });

  test("even once that save has been taken back, which the page says", async () => {
    await gate.save([]);
    const form = await open("/rules/new?preset=pdfs");
    await form.press("Save rule");
    await gate.save([]);
    expect((await form.press("Save rule")).text).toContain("no longer the newest");
    expect((await policy()).rules ?? []).toEqual([]);
  });

  test("the form that led to a review, once that is confirmed", async () => {
    const revision = (await gate.save([RULE, RULE])) + 1;
    const list = await open("/rules");
    await (await list.press("Delete rule 1")).press("Confirm and save");
    expect((await list.press("Delete rule 1")).text).toContain(`Saved as revision ${revision}.`);
    expect((await list.press("Delete rule 2")).text).toContain("not saved yet");
    expect((await policy()).rules).toEqual([RULE]);
  });

  test("but a form with no id is never taken for another", async () => {
    await gate.save([RULE]);
    for (const path of ["/b", "/c"]) await review("/rules/1", "Save rule", { path, "form-id": "" });
    expect((await policy()).rules).toEqual([{ ...RULE, path: "/c" }]);
  });
});

test("an edit that is changed after Back offers to replace what it saved, and not that rule's twin", async () => {
  await gate.save([RULE, RULE]);
  const form = await open("/rules/2");
  await (await form.press("Preview")).press("Save rule", { path: "/b" });
  const offer = await form.press("Save rule", { path: "/c" });
  expect(offer.text).toContain("Replace rule 2, which you have just saved?");
  await offer.press("Save rule", { keep: "mine" });
  expect((await policy()).rules).toEqual([RULE, { ...RULE, path: "/c" }]);
});

test("a new rule from another tab is not taken for a correction", async () => {
  await gate.save([]);
  const form = await open("/rules/new?preset=pdfs");
  await review("/rules/new?preset=pdfs", "Save rule", { path: "/a" });
  await (await form.press("Save rule", { path: "/b" })).press("Save rule");
  expect((await policy()).rules.map(({ path }) => path)).toEqual(["/a", "/b"]);
});

test.each([
  ["mine", ["/a", "/essays/old/"]],
  ["both", ["/a", "/essays/", "/essays/old/"]],
])("a new rule that is changed after Back offers to replace the saved one: %s", async (keep, paths) => {
  await gate.save([RULE]);
  const form = await open("/rules/new?preset=pdfs");
  await form.press("Save rule", { path: "/essays/" });
  const offer = await form.press("Save rule", { path: "/essays/old/" });
  expect(offer.text).toContain("Replace rule 2, which you have just added?");
  expect(offer.text).not.toContain("Someone else");
  const undecided = await offer.press("Save rule");
  expect(undecided.textAt("keep-error")).toContain("Choose which version");
  await undecided.press("Save rule", { keep });
  expect((await policy()).rules.map(({ path }) => path)).toEqual(paths);
});

test("the preview of a folder's URL says how to cover the files under it", async () => {
  const typed = { urls: "https://site.example/reports/", host: "site.example" };
  const preview = await review("/rules/new?preset=pdfs", "Preview", typed);
  expect(preview.text).toContain("To cover the files under it, put it under Sections");
  const moved = await preview.press("Preview", { urls: "", path: typed.urls });
  expect(moved.text).not.toContain("To cover the files");
});

describe("two tabs", () => {
  test.each([1, 2])(
    "that both delete rule %i of two identical ones ask before the second goes",
    async (number) => {
      await gate.save([RULE, RULE, OTHER]);
      const second = await review("/rules", `Delete rule ${number}`);
      await (await review("/rules", `Delete rule ${number}`)).press("Confirm and save");
      const asked = await second.press("Confirm and save");
      expect([asked.status, (await policy()).rules]).toEqual([409, [RULE, OTHER]]);
      await asked.press("Confirm and save");
      expect((await policy()).rules).toEqual([OTHER]);
    },
  );

  test("that make the same edit to each of two identical rules change both", async () => {
    await gate.save([RULE, RULE]);
    const second = await open("/rules/2");
    await review("/rules/1", "Save rule", { path: "/b" });
    await (await second.press("Save rule", { path: "/b" })).press("Save rule");
    expect((await policy()).rules.map(({ path }) => path)).toEqual(["/b", "/b"]);
  });

  test.each([false, true])(
    "an edit replaces its rule after a delete and a restore (told of the delete: %s)",
    async (isTold) => {
      const revision = await gate.save([RULE, OTHER]);
      let form = await open("/rules/1");
      await (await review("/rules", "Delete rule 1")).press("Confirm and save");
      if (isTold) form = await form.press("Save rule", { path: "/b" });
      await (await review(`/history/${revision}`, `Restore revision ${revision}`)).press("Confirm and save");
      await (await form.press("Save rule", { path: "/b" })).press("Save rule");
      expect((await policy()).rules).toEqual([{ ...RULE, path: "/b" }, OTHER]);
    },
  );

  test("an edit of a deleted rule keeps its typing, and is added if the owner says so", async () => {
    const neighbour = { ...RULE, path: "/neighbour" };
    await gate.save([RULE, neighbour]);
    const form = await open("/rules/1");
    await gate.save([neighbour]);
    const asked = await form.press("Save rule", { path: "/b" });
    expect(asked.text).toContain("Your rule is no longer there");
    await asked.press("Save rule");
    expect((await policy()).rules).toEqual([neighbour, { ...RULE, path: "/b" }]);
  });

  test("the deletion of a rule that has changed asks about the new version, and of one that has gone does nothing", async () => {
    await gate.save([RULE, OTHER]);
    const [first, second] = [
      await review("/rules", "Delete rule 1"),
      await review("/rules", "Delete rule 1"),
    ];
    await gate.save([OTHER, { ...RULE, note: "Theirs" }]);
    const asked = await first.press("Confirm and save");
    expect(asked.text).toContain("Rule 2 is the most like it");
    await asked.press("Confirm and save");
    expect((await second.press("Confirm and save")).text).toContain("Nothing needed saving");
    expect((await policy()).rules).toEqual([OTHER]);
  });

  test("an edit follows its rule when an identical one is deleted", async () => {
    await gate.save([RULE, RULE]);
    const form = await open("/rules/2");
    await (await review("/rules", "Delete rule 1")).press("Confirm and save");
    await (await form.press("Save rule", { path: "/b" })).press("Save rule");
    expect((await policy()).rules).toEqual([{ ...RULE, path: "/b" }]);
  });

  test.each([
    ["mine", ["/other", "/mine"]],
    ["theirs", ["/other", "/theirs"]],
    ["both", ["/other", "/theirs", "/mine"]],
  ])("that edit one rule keep %s, once that is chosen", async (keep, paths) => {
    await gate.save([RULE]);
    const form = await open("/rules/1");
    await gate.save([{ ...RULE, path: "/theirs" }]);
    await gate.save([OTHER, { ...RULE, path: "/theirs" }]);
    const undecided = await (await form.press("Save rule", { path: "/mine" })).press("Save rule");
    expect(undecided.textAt("keep-error")).toContain("Choose which version");
    await undecided.press("Save rule", { keep });
    expect((await policy()).rules.map(({ path }) => path)).toEqual(paths);
  });

  const partner = (purpose) => ({ token: "PartnerBot", purpose });
  test.each([
    ["both edit it", [partner("ads")], { "purpose-0": "seo" }, [partner("seo")]],
    ["they remove it", undefined, { "purpose-0": "seo" }, [partner("seo")]],
    ["I remove it", [partner("ads")], { "remove-0": "yes" }, undefined],
  ])("either version of an own crawler can be kept when %s", async (_, theirs, typed, mine) => {
    for (const [keep, customCrawlers] of Object.entries({ mine, theirs })) {
      await gate.save({ customCrawlers: [partner("search")] });
      const form = await open("/settings");
      await gate.save({ customCrawlers: theirs });
      const conflict = await form.press("Review changes", { ...typed, mode: "monitor" });
      await (await conflict.press("Review changes", { "keep-0": keep })).press("Confirm and save");
      expect(await policy()).toEqual({ version: 1, mode: "monitor", customCrawlers });
    }
  });

  test("Back to editing, after a conflict, shows the mode that saving applies", async () => {
    await gate.save({});
    const form = await open("/settings");
    await gate.save({ mode: "monitor" });
    const again = await (await form.press("Review changes", { trustedIps: "192.0.2.1" })).press(
      "Back to editing",
    );
    const [mode] = again.all(({ attribs }) => attribs.name === "mode" && "checked" in attribs);
    expect(mode.attribs.value).toBe("monitor");
    await (await again.press("Review changes", { mode: "enforce" })).press("Confirm and save");
    expect(await policy()).toEqual({ version: 1, mode: "enforce", trustedIps: ["192.0.2.1/32"] });
  });

  test("a rule can name an own crawler that was added after its form was opened", async () => {
    await gate.save({});
    const form = await open("/rules/new");
    await gate.save({ customCrawlers: [partner("seo")] });
    await (await form.press("Save rule", { crawlers: "partnerbot", access: "block" })).press("Save rule");
    expect((await policy()).rules).toEqual([{ crawlers: ["partnerbot"], access: "block" }]);
  });

  test("a slip in an older form of Settings is corrected without undoing the other save", async () => {
    await gate.save({});
    const form = await open("/settings");
    await gate.save({ mode: "monitor" });
    const refused = await form.press("Review changes", { trustedIps: "192.0.2" });
    await (await refused.press("Review changes", { trustedIps: "192.0.2.1" })).press("Confirm and save");
    expect(await policy()).toEqual({ version: 1, mode: "monitor", trustedIps: ["192.0.2.1/32"] });
  });

  test("an old link leads to the rule as it is now, or offers a deleted one again", async () => {
    const link = `/rules/1?revision=${await gate.save([RULE])}`;
    await gate.save([OTHER, { ...RULE, directives: ["nofollow"] }]);
    expect((await open(link)).text).toContain("This is how it is now");
    await review(link, "Save rule", { note: "Mine" });
    expect((await policy()).rules).toEqual([OTHER, { note: "Mine", path: "/a", directives: ["nofollow"] }]);
    await gate.save([OTHER]);
    expect((await open(link)).text).toContain("Saving adds it again");
  });
});

test("every road to a dangerous policy leads past the warning", async () => {
  const closed = { host: "site.example", directives: ["noindex"] };
  const dangerous = await gate.save([closed]);
  await gate.save([closed, { host: "site.example", directives: ["all"] }]);
  const pages = [
    await review("/rules", "Delete rule 2"),
    await review("/rules/2", "Save rule", { path: "/a" }),
  ];
  const revision = await gate.save([]);
  pages.push(
    await review(`/history/${dangerous}`, `Restore revision ${dangerous}`),
    await review("/import", "Review changes", { json: JSON.stringify({ version: 1, rules: [closed] }) }),
    await review("/rules/new", "Save rule", { host: "site.example", access: "disallow" }),
    await review("/crawlers", "Disallow Googlebot"),
    await review("/settings", "Review changes", { "token-0": "Googlebot", "ranges-0": "192.0.2.0/24" }),
  );
  for (const { text } of pages) {
    expect(text).toContain("Warning: this change can harm the site");
    expect(text).not.toContain("The checks find nothing new");
  }
  expect((await newest()).revision).toBe(revision);
});

test("Settings saves the signals, the URLs of terms and a signer, and puts an error at its field", async () => {
  await gate.save({});
  const typed = { signals: "tdmrep", licenseUrl: "https://site.example/rsl.xml", tdmPolicyUrl: "terms" };
  const refused = await review("/settings", "Review changes", {
    ...typed,
    "signatureAgent-0": "https://bot.example",
  });
  expect(refused.textAt("tdmPolicyUrl-error")).toContain("is not a whole URL");
  expect(refused.textAt("token-0-error")).toContain("A crawler needs the name in its user agent");
  const tdmPolicyUrl = "https://site.example/terms";
  await (await refused.press("Review changes", { tdmPolicyUrl, "token-0": "PartnerBot" })).press(
    "Confirm and save",
  );
  expect(await policy()).toMatchObject({
    ...typed,
    signals: ["tdmrep"],
    tdmPolicyUrl,
    customCrawlers: [{ token: "PartnerBot", signatureAgent: "https://bot.example" }],
  });
  expect((await review("/settings", "Review changes")).text).toContain("Nothing needed saving");
});

test("History shows the entries that differ, a restore as one, and why a revision was saved", async () => {
  const paths = Array.from({ length: 100 }, (_, n) => `/page-${n}/`);
  const first = await gate.save([{ ...RULE, path: paths }]);
  const { text } = await open(`/history/${await gate.save([{ ...RULE, path: paths.with(70, "/moved/") }])}`);
  expect(text).toMatch(/Changed.*−path: \/page-70\/\+path: \/moved\/The whole policy/);

  await gate.api(`/history/${first}/restore?message=Oops`, { method: "POST", headers: { "if-match": "*" } });
  expect(await newest()).toMatchObject({
    restored: first,
    summary: expect.stringMatching(`^Restored revision ${first}. Changed 1 rule`),
  });
  for (const path of ["/history", `/history/${first + 2}`]) expect((await open(path)).text).toContain("Oops");
  await (await review("/history/0", "Restore revision 0")).press("Confirm and save");
  expect((await newest()).summary).toMatch(/^Restored revision 0\./);
});

test("a save is called live only when it has been published and is the newest", async () => {
  const own = await freshGate();
  const noticeFor = async (saved) => (await dashboardOf(own)(`/history?saved=${saved}`)).text;
  await own.published(await own.save([RULE]));
  await expect.poll(() => noticeFor(1)).toContain("live everywhere in about two minutes");
  expect(await noticeFor(99)).not.toMatch(/Saved as|live/);
  await own.rig({ faults: { "kv.put": "fail" }, advance: 2000 });
  await own.save([OTHER]);
  await expect
    .poll(() => noticeFor(2))
    .toContain("It is not live yet, since it could not be published to KV");
  expect(await noticeFor(1)).toContain("no longer the newest");
});

test("the read-only token is told so up front, and can preview but not save", async () => {
  const revision = await gate.save([]);
  const form = await dashboardOf(gate, READ_TOKEN)("/settings");
  expect(form.text).toContain("preview a change, but not save it");
  const preview = await form.press("Review changes", { mode: "monitor" });
  expect(preview.text).toContain("In monitor mode");
  expect([(await preview.press("Confirm and save")).status, (await newest()).revision]).toEqual([
    403,
    revision,
  ]);
});

test.each([
  ["/rules/99", "/rules"],
  ["/history/9999", "/history"],
  ["/nothing", "/"],
])("the dead end at %s links to %s", async (path, place) => {
  expect(await open(path)).toMatchObject({
    status: 404,
    links: expect.arrayContaining([`/_crawlgate${place}`]),
  });
});

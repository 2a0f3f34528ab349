import { describe, expect, test } from "vitest";
import example from "../../demo/policy.json" with { type: "json" };
import { axeViolations, IS_FULL } from "../support/browser.ts";
import { hasBrowser, signedIn } from "../support/dashboard.ts";
import { dashboardOf } from "../support/forms.ts";

describe.skipIf(!hasBrowser)("the rule editor", () => {
  test("a bad field is shown at the field, and nothing typed is lost", async () => {
    const { page, go, press, sees, policy } = await signedIn();
    await go("/rules/new");
    await page.getByLabel("Keep out of search results").check();
    await page.getByText("More directives").click();
    const typed = {
      Sections: "\n/a\nhttps://example.com/b",
      Host: "example.com:80",
      "Snippet length": "many",
      Note: '"><b>mine',
    };
    const field = (label) => page.getByRole("textbox", { name: label });
    for (const [label, text] of Object.entries(typed)) await field(label).fill(text);
    await press("Save rule");
    await sees("Nothing was saved");
    for (const [label, text] of Object.entries(typed)) {
      expect([await field(label).inputValue(), await field(label).getAttribute("aria-invalid")]).toEqual([
        text,
        label === "Note" ? null : "true",
      ]);
    }
    expect(await page.locator("#path-error").innerText()).toContain('Did you mean "/b"');
    expect([
      await page.getByLabel("Keep out of search results").isChecked(),
      (await policy()).rules,
      await axeViolations(page),
    ]).toEqual([true, [], []]);
  });

  test("a pasted list may have bullets, commas and the site's own URLs", async () => {
    const { gate, page, go, press, sees, policy } = await signedIn();
    await go("/rules/new?preset=pdfs");
    await page.getByLabel("Sections").fill(`- /a/\n/b/, /c d/\n${gate.url}e?x=1 ${gate.url}f`);
    await press("Save rule");
    await sees("Saved as revision 1");
    expect((await policy()).rules[0].path).toEqual(["/a/", "/b/", "/c%20d/", "/e?x=1", "/f"]);
  });

  test("a rule that takes the whole site out of search has to be confirmed, and then raises an alert", async () => {
    const { page, go, press, sees, policy } = await signedIn();
    await go("/rules/new");
    await page.getByLabel("Keep out of search results").check();
    await press("Save rule");
    await sees("Nothing is saved until you confirm");
    expect((await policy()).rules).toEqual([]);
    await press("Confirm and save");
    await sees("Saved as revision 1");
    await go("/");
    await sees("Rule 1 takes the whole site out of search");
  });

  test("every rule survives the form unchanged, and can be duplicated and deleted", async () => {
    const { gate, go, press, follow, sees, policy } = await signedIn();
    const intricate = {
      path: ["/café", "/%E9", "/a%20b"],
      types: ["pdf", "text/csv"],
      crawlers: ["search", "gptbot"],
      header: { A: "b: c" },
      directives: ["noarchive", "max-snippet:5", "unavailable_after:2027-06-30T10:00:00Z"],
    };
    await gate.save([...example.rules, intricate]);
    const { rules } = await policy();
    for (let number = 1; number <= rules.length; number++) {
      await (await dashboardOf(gate)(`/rules/${number}`)).press("Save rule");
      if (!IS_FULL && number < rules.length) continue;
      await go(`/rules/${number}`);
      await press("Save rule");
      await sees("Presets");
    }
    expect((await gate.api("/policy")).headers.etag).toBe('"1"');
    await follow("Duplicate rule 12");
    await press("Save rule");
    await press("Delete rule 1");
    await press("Confirm and save");
    await sees("Saved as revision 3");
    expect((await policy()).rules).toEqual([...rules.slice(1), rules[11]]);
  });

  test("2,000 rules are paged, searched and edited", async () => {
    const { gate, page, go, press, follow, sees, policy } = await signedIn();
    await gate.save(
      Array.from({ length: 2000 }, (_, n) => ({ path: `/section-${n}/`, directives: ["noindex"] })),
    );
    await go("/rules");
    await follow("Next");
    await sees("Page 2 of 40");
    await page.getByLabel("Search 2,000 rules").fill("section-1777");
    await press("Search");
    await follow("Edit rule 1778");
    await page.getByLabel("Do not follow its links").check();
    await press("Save rule");
    await sees("Saved as revision 2");
    expect((await policy()).rules[1777].directives).toEqual(["noindex", "nofollow"]);
  });

  test.runIf(IS_FULL)(
    "a rule for the site's own host is confirmed on a page that warns, and one for a folder is not",
    async () => {
      const { page, go, press, sees, policy } = await signedIn({
        variables: { SITE: "https://www.example.com" },
      });
      await go("/rules/new");
      await page.getByLabel("Keep out of search results").check();
      await page.getByLabel("Host", { exact: true }).fill("*.example.com");
      await press("Save rule");
      await sees("Warning: this change can harm the site");
      expect([await page.getByRole("alert").innerText(), (await policy()).rules]).toEqual([
        expect.stringContaining("example.com"),
        [],
      ]);
      await press("Back to editing");
      await page.getByLabel("Sections").fill("/drafts/");
      await press("Save rule");
      await sees("Saved as revision 1");
    },
  );
});

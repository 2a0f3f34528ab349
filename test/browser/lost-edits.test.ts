import { describe, expect, test } from "vitest";
import { axeViolations, IS_FULL } from "../support/browser.ts";
import { hasBrowser, signedIn } from "../support/dashboard.ts";
import { TOKEN } from "../support/gate.ts";

const RULE = { path: "/a", directives: ["noindex"] };

describe.skipIf(!hasBrowser)("an edit is neither lost nor misplaced", () => {
  test("of two people saving at once the second is told, keeps the edit, and overwrites nothing", async () => {
    const { gate, page, go, press, follow, sees, policy } = await signedIn();
    const [mine, theirs] = [
      { path: "/mine", access: "disallow" },
      { path: "/theirs", access: "disallow" },
    ];
    await gate.save([mine]);
    await go("/rules");
    await follow("Edit rule 1");
    await page.getByLabel("Sections").fill("/mine-edited");
    await gate.save([theirs, mine]);
    await press("Save rule");
    await sees("Someone else saved while you were editing");
    await sees("/theirs");
    expect([
      await page.getByLabel("Sections").inputValue(),
      (await policy()).rules,
      await axeViolations(page),
    ]).toEqual(["/mine-edited", [theirs, mine], []]);
    await press("Save rule");
    await sees("Saved as revision 3");
    expect((await policy()).rules).toEqual([theirs, { ...mine, path: "/mine-edited" }]);
  });

  // Like each test here that waits for a full run, it has a twin with no browser in e2e/dashboard-saves.test.ts.
  test.runIf(IS_FULL)("settings saved from an older form change only what was edited in it", async () => {
    const { gate, page, go, press, sees, policy } = await signedIn();
    await gate.save({ trustedIps: ["192.0.2.1", "192.0.2.2"] });
    await go("/settings");
    await page.getByLabel("Trusted addresses").fill("192.0.2.1\n192.0.2.8");
    await gate.save({ mode: "monitor", trustedIps: ["192.0.2.1", "192.0.2.2", "192.0.2.9"] });
    await press("Review changes");
    await sees("Someone else saved");
    await press("Confirm and save");
    await sees("Saved as revision 3");
    expect(await policy()).toEqual({
      version: 1,
      mode: "monitor",
      trustedIps: ["192.0.2.1/32", "192.0.2.9/32", "192.0.2.8/32"],
    });
  });

  test("an edit outlives the end of its session", async () => {
    const { page, go, press, follow, sees } = await signedIn();
    await go("/rules/new?preset=pdfs");
    await page.context().clearCookies();
    await press("Save rule");
    const [tab] = await Promise.all([page.context().waitForEvent("page"), follow("Sign in from a new tab")]);
    await tab.getByLabel("Admin token").fill(TOKEN);
    await tab.keyboard.press("Enter");
    await tab.getByRole("heading", { name: "Overview" }).waitFor();
    await page.reload();
    await sees("Saved as revision 1");
  });

  test("a copy that is deleted in one tab and edited in another asks before it changes the original", async () => {
    const { gate, page, go, press, sees, newTab, policy } = await signedIn();
    const other = await newTab();
    await gate.save([RULE, RULE]);
    await Promise.all([go("/rules/2"), other.go("/rules")]);
    await other.press("Delete rule 2");
    await other.press("Confirm and save");
    await other.sees("Saved as revision 2");
    await page.getByLabel("Sections").fill("/copy");
    await press("Save rule");
    await sees("This now applies to rule 1");
    await press("Save rule");
    await sees("Saved as revision 3");
    expect((await policy()).rules).toEqual([{ ...RULE, path: "/copy" }]);
  });

  test("a double click on Save, and Back and Save again, are one save", async () => {
    const { page, go, press, pressTwice, sees, policy } = await signedIn();
    await go("/rules/new");
    await page.getByLabel("Keep out of search results").check();
    const typed = { Sections: "/a", Host: "staging.example.com", Note: "Staging" };
    const field = (name) => page.getByRole("textbox", { name, exact: true });
    for (const [label, text] of Object.entries(typed)) await field(label).fill(text);
    await pressTwice("Save rule");
    await sees("Saved as revision 1");
    await page.goBack();
    for (const [label, text] of Object.entries(typed)) expect(await field(label).inputValue()).toBe(text);
    await sees("The rules change, with no effect");
    await press("Save rule");
    await sees("Presets");
    expect((await policy()).rules).toEqual([{ ...RULE, host: typed.Host, note: typed.Note }]);
  });

  test("Back keeps a form after a review, a save and an ended sign-in", async () => {
    const { page, go, press, sees } = await signedIn();
    const name = page.getByLabel("Name in its user agent");
    await go("/settings");
    await name.fill("PartnerBot");
    await press("Review changes");
    await press("Confirm and save");
    await sees("Saved as revision 1");
    await page.goBack();
    await sees("Nothing is saved until you confirm");
    await page.goBack();
    expect(await name.inputValue()).toBe("PartnerBot");

    await name.fill("OtherBot");
    await page.context().clearCookies();
    await press("Review changes");
    await sees("Your session has ended");
    await page.goBack();
    expect(await name.inputValue()).toBe("OtherBot");
  });

  test.runIf(IS_FULL)("when two edit one rule, the second has to choose a version", async () => {
    const { gate, page, go, press, sees, policy } = await signedIn();
    await gate.save([RULE]);
    await go("/rules/1");
    await page.getByLabel("Sections").fill("/mine");
    await gate.save([{ ...RULE, path: "/theirs" }]);
    await press("Save rule");
    await sees("You both changed rule 1");
    await page.getByLabel("Mine, in place of theirs").check();
    await press("Save rule");
    await sees("Saved as revision 3");
    expect((await policy()).rules).toEqual([{ ...RULE, path: "/mine" }]);
  });
});

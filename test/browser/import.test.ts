import { describe, expect, test } from "vitest";
import { axeViolations } from "../support/browser.ts";
import { hasBrowser, signedIn } from "../support/dashboard.ts";

describe.skipIf(!hasBrowser)("Import", () => {
  test("a server's rules are added after a review that shows what was skipped, and only once", async () => {
    const { gate, page, go, press, sees, policy } = await signedIn();
    const own = { path: "/tmp/", directives: ["nofollow"] };
    await gate.save({ mode: "monitor", rules: [own] });
    const paste = async (text) => {
      await go("/import");
      await page.getByLabel("Or paste one").fill(text);
      await press("Review changes");
    };
    const nginx = `location ~* \\.(pdf|docx?)$ { add_header X-Robots-Tag "noindex"; }
      location /<b>/ { add_header X-Robots-Tag "<b>$robots"; }`;

    await paste("location /a/ {\n  add_header X-Robots-Tag noindex\n}");
    await sees('Line 2: "add_header X-Robots-Tag noindex" does not end in ";"');
    await paste(nginx);
    await sees('Line 2: Its value, "<b>$robots", depends on a variable.');
    expect([await axeViolations(page), (await policy()).rules]).toEqual([[], [own]]);
    await press("Confirm and save");
    await sees("Saved as revision 2");
    const saved = await policy();
    expect([saved.mode, saved.rules[0]]).toEqual(["monitor", own]);
    const tags = async (path) =>
      (
        await gate.api(`/preview?url=${encodeURIComponent(path)}`, {
          method: "POST",
          body: JSON.stringify(saved),
        })
      ).json.sample.before.headers;
    expect([await tags("/A.Pdf?v=2"), await tags("/view?file=a.pdf")]).toEqual([["noindex"], []]);

    await paste(nginx);
    await sees("The policy has these rules already.");
  });

  test("a file that is still chosen never silently replaces pasted text", async () => {
    const { page, go, press, sees, policy } = await signedIn();
    const section = (path) => `location ${path} { add_header X-Robots-Tag noindex; }`;
    const choose = (path) =>
      page
        .getByLabel("Choose a policy file")
        .setInputFiles({ name: "a.conf", mimeType: "text/plain", buffer: Buffer.from(section(path)) });
    await go("/import");
    await choose("/first/");
    await press("Review changes");
    await press("Back to editing");
    await choose("/second/");
    await press("Review changes");
    await sees("/second/");

    await go("/import");
    await choose("/first/");
    await page.getByLabel("Or paste one").fill(section("/pasted/"));
    await press("Review changes");
    await sees('both the file "a.conf" and pasted text');
    await press("Review changes");
    await press("Confirm and save");
    await sees("Saved as revision 1");
    expect((await policy()).rules).toMatchObject([{ path: "/pasted/" }]);
  });

  test("an .htaccess is for the folder that the owner names, and at the root it is a warning", async () => {
    const { page, go, press, sees, policy } = await signedIn();
    await go("/import");
    const buffer = Buffer.from("\uFEFFHeader set X-Robots-Tag noindex\r\n");
    await page
      .getByLabel("Choose a policy file")
      .setInputFiles({ name: ".htaccess", mimeType: "text/plain", buffer });
    await press("Review changes");
    await sees("this change can harm the site");
    await press("Back to editing");
    await page.getByLabel("Folder of the .htaccess").fill(" docs ");
    await press("Review changes");
    await press("Confirm and save");
    await sees("Saved as revision 1");
    expect((await policy()).rules).toMatchObject([{ path: "/docs/", directives: ["noindex"] }]);
  });
});

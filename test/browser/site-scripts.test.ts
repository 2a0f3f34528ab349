import { describe, expect, test } from "vitest";
import { hasBrowser, signedIn } from "../support/dashboard.ts";
import { answer, siteOf, TOKEN } from "../support/gate.ts";

const SECRET_RULE = { path: "/secret-plans/", directives: ["noindex"] };
const HTML = { "content-type": "text/html" };
const SERVICE_WORKERS = {
  "passes requests on": "fetch(event.request)",
  "asks by URL": 'event.request.method === "GET" ? fetch(event.request.url) : fetch(event.request)',
  "stores every page":
    'fetch(event.request).then((response) => { const copy = response.clone(); caches.open("pages").then((cache) => cache.put(event.request, copy)).catch(() => {}); return response; })',
};

/** An owner who is signed in, with a page of the site open. */
async function onTheSite({ headers, serviceWorker = "", ...options } = {}) {
  const owner = await signedIn({ serviceWorkers: "allow", ...options });
  owner.gate.outside.site = siteOf({
    "/": answer(200, { ...HTML, ...headers }, "<!doctype html><title>Site</title><body>"),
    "/sw.js": answer(
      200,
      { "content-type": "text/javascript" },
      `onfetch = (event) => event.respondWith(${serviceWorker});`,
    ),
  });
  await owner.gate.save([SECRET_RULE]);
  const site = await owner.page.context().newPage();
  await site.goto(owner.gate.url.href);
  return { ...owner, site };
}

describe.skipIf(!hasBrowser)("a script on the site", () => {
  test("cannot read or change anything by fetch, nor read the browser's cache", async () => {
    const { site, go, policy } = await onTheSite();
    await go("/rules/1");
    const statuses = await site.evaluate(async () => {
      const form = {
        method: "POST",
        body: new URLSearchParams({ mode: "monitor", revision: "1", intent: "confirm" }),
      };
      const asked = [
        ["/rules"],
        ["/rules/1", { cache: "force-cache" }],
        ["/api/policy"],
        ["/api/verify?ua=Googlebot"],
        ["/api/policy", { method: "PUT", headers: { "if-match": "*" }, body: '{"version":1}' }],
        ["/mode", form],
        ["/sign-out", form],
      ];
      return Promise.all(asked.map(async ([path, init]) => (await fetch(`/_crawlgate${path}`, init)).status));
    });
    expect(statuses).toEqual([401, 401, 401, 401, 403, 403, 403]);
    expect(await policy()).toEqual({ version: 1, rules: [SECRET_RULE] });
  });

  test("cannot send a form", async () => {
    const { site, policy } = await onTheSite();
    await site.evaluate(() => {
      document.body.innerHTML = `<form method=post action=/_crawlgate/mode><input name=mode value=monitor>
        <input name=revision value=1><input name=intent value=confirm><input name=form-token></form>`;
      document.forms[0].submit();
    });
    await site.getByText("did not come from the dashboard").waitFor();
    expect((await policy()).mode).toBeUndefined();
  });

  test.each(["iframe", "object"])("cannot look into an %s", async (tag) => {
    const { site } = await onTheSite();
    const seen = await site.evaluate(async (name) => {
      const frame = Object.assign(document.createElement(name), {
        src: "/_crawlgate/rules",
        data: "/_crawlgate/rules",
      });
      await new Promise((resolve) =>
        document.body.append(Object.assign(frame, { onload: resolve, onerror: resolve })),
      );
      return frame.contentDocument?.body.textContent ?? "";
    }, tag);
    expect(seen).toBe("");
  });

  const FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0";
  test.each([
    [{}, undefined],
    [{ "cross-origin-opener-policy": "same-origin" }, undefined],
    [{ "cross-origin-opener-policy": "noopener-allow-popups" }, undefined],
    [{ "cross-origin-opener-policy": "same-origin" }, FIREFOX],
  ])("keeps no handle on a popup, from a page with %j in %s", async (headers, userAgent) => {
    const { site } = await onTheSite({ headers, userAgent });
    const opening = site.context().waitForEvent("page");
    await site.evaluate(() => void Object.assign(window, { popup: open("/_crawlgate/rules") }));
    await (await opening).getByText(SECRET_RULE.path).first().waitFor();
    const seen = await site.evaluate(() => {
      try {
        return popup.document.body.textContent;
      } catch {
        return "";
      }
    });
    expect(seen).toBe("");
  });
});

describe.skipIf(!hasBrowser)("the dashboard", () => {
  test.each(Object.entries(SERVICE_WORKERS))(
    "works where the site's service worker %s, and leaves it nothing",
    async (_, serviceWorker) => {
      const { site, page, go, press, sees } = await onTheSite({ serviceWorker });
      await site.evaluate(
        async () =>
          void (await navigator.serviceWorker.register("/sw.js").then(() => navigator.serviceWorker.ready)),
      );
      await go("/rules/new?preset=pdfs");
      await page.getByRole("button", { name: "Save rule" }).waitFor();
      await page.waitForFunction(async () =>
        (await navigator.serviceWorker.getRegistration()).scope.endsWith("/_crawlgate/"),
      );
      await press("Save rule");
      await sees("Saved as revision 2");
      const stored = await site.evaluate(async () => {
        const pages = await (await caches.open("pages")).matchAll();
        return (await Promise.all(pages.map((response) => response.text()))).join();
      });
      expect(stored).not.toContain('name="form-token"');
    },
  );

  test.each([true, false])(
    "after Sign out, Back shows no page and the cookie is void (JavaScript: %s)",
    async (javaScriptEnabled) => {
      const { gate, page, go, press, sees } = await onTheSite({ javaScriptEnabled });
      await go("/settings");
      const [{ name, value }] = await page.context().cookies();
      await press("Sign out");
      await sees("Admin token");
      await page.goBack();
      await sees("Admin token");
      await gate.rig({ cold: {}, restartLedger: true });
      for (const path of ["/settings", "/api/policy", "/api/verify?ua=a"])
        expect(
          (await gate.send(`/_crawlgate${path}`, { headers: { cookie: `${name}=${value}` } })).status,
        ).toBe(401);

      await page.getByLabel("Admin token").fill(TOKEN);
      await press("Sign in");
      await sees("Trusted addresses");
    },
  );
});

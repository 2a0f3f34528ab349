import { Hono } from "hono";
import { expect, test } from "vitest";
import { crawlgate } from "../../../src/middleware.ts";

test("under app.request() in Node, every request for robots.txt is merged, and a change shows", async () => {
  let path = "";
  const app = new Hono()
    .use(crawlgate({ policy: { version: 1, rules: [{ crawlers: ["gptbot"], access: "disallow" }] } }))
    .get("/robots.txt", (c) => c.text(`User-agent: *\nDisallow: ${path}\n`));
  for (path of ["/a", "/a", "/b"]) {
    expect(await (await app.request("/robots.txt")).text()).toBe(
      `User-agent: *\nDisallow: ${path}\n\n# Added by crawlgate\nUser-agent: GPTBot\nDisallow: /\n`,
    );
  }
});

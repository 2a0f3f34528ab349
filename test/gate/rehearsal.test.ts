import { expect, test } from "vitest";
import { rehearse } from "../../src/gate/rehearsal.ts";

test("the rehearsal takes a real crawler all the way to a marked response, so all of that is compiled", async () => {
  expect(await rehearse()).toMatchObject({
    decision: { action: "pass", verdict: { kind: "verified", reason: "feed" } },
    marks: { lines: [{ text: "noindex" }, { text: "applebot: nosnippet" }] },
  });
});

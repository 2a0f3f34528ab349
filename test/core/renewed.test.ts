import { expect, test } from "vitest";
import { readAtMost } from "../../src/core/body.ts";
import { Renewed } from "../../src/gate/renewed.ts";
import { testPlatform } from "../support/platform.ts";

function renewed(load) {
  const platform = testPlatform();
  return {
    platform,
    value: new Renewed({ load, version: (n) => n, everyMs: 60_000, retryMs: 5000, now: platform.now }),
  };
}

test("requests that arrive together share one load", async () => {
  let loads = 0;
  const { platform, value } = renewed(async () => ++loads);
  expect([value.peek(platform), value.peek(platform)]).toEqual([undefined, undefined]);
  expect(await Promise.all([value.wait(1000), value.wait(1000)])).toEqual([1, 1]);
});

test("a due value serves while it is renewed, but one that idled through a period is waited for", async () => {
  let loads = 0;
  const { platform, value } = renewed(async () => ++loads);
  value.offer(0);
  platform.time += 61_000;
  expect(value.peek(platform)).toBe(0);
  await platform.settled();
  platform.time += 121_000;
  expect(value.peek(platform)).toBeUndefined();
  expect(await value.wait(1000)).toBe(2);
});

test("failures back off, up to the period", async () => {
  const attempts = [];
  const { platform, value } = renewed(async () => {
    attempts.push((platform.time - start) / 1000);
    throw new Error("down");
  });
  const start = platform.time;
  for (; platform.time < start + 200_000; platform.time += 1000) {
    value.peek(platform);
    await platform.settled();
  }
  expect(attempts).toEqual([0, 5, 15, 35, 75, 135, 195]);
});

test("a load that died with its request is started again", async () => {
  const loads = [new Promise(() => {}), Promise.resolve(7)];
  const { platform, value } = renewed(() => loads.shift());
  value.peek(platform);
  expect(await value.wait(5)).toBeUndefined();
  platform.time += 30_000;
  value.peek(platform);
  expect(await value.wait(1000)).toBe(7);
});

test("an endless body is read only to the limit", async () => {
  const endless = new ReadableStream({ pull: (controller) => controller.enqueue(new Uint8Array(1000)) });
  const { bytes, cut } = await readAtMost(new Response(endless), 2500);
  expect([bytes.length, cut]).toEqual([2500, true]);
});

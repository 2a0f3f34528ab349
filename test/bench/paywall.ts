import { median, report } from "./figures.ts";
import { FLOOR } from "./requests.ts";
import { modulesOf, startWorkerd } from "./workerd.ts";
import { PERSON, send, startWorld } from "./world.ts";

const jsonLd = JSON.stringify({
  isAccessibleForFree: true,
  items: Array.from({ length: 4000 }, (_, n) => ({ n })),
});
const HEADS = {
  "an ordinary head": `<meta name="a" content="b"><link rel="preload" href="/a.css">`.repeat(40),
  "300 KB of style": `<style>${"a{}".repeat(100_000)}</style>`,
  "a 2 MB template": `<template>${"<p class=a>text</p>".repeat(110_000)}</template>`,
  "forty large JSON-LD scripts": `<script type="application/ld+json">${jsonLd}</script>`.repeat(40),
};

/** What the markup adds to a page's CPU time, beyond forwarding the same bytes. */
export async function benchPaywall(worker) {
  const world = await startWorld({ version: 1, rules: [{ paywalled: true }] });
  const servers = await Promise.all(
    [FLOOR, worker].map((script) => startWorkerd(modulesOf(script), world.address)),
  );
  for (const [name, head] of Object.entries(HEADS)) {
    const page = Buffer.from(`<!doctype html><html><head>${head}</head><body>text`);
    world.outside.site = (_, response) =>
      response.writeHead(200, { "content-type": "text/html", "content-length": page.length }).end(page);
    const differences = [];
    for (let round = 0; round < 21; round++) {
      const times = [];
      for (const { ports, requestCpu } of servers) {
        const start = requestCpu();
        await send(ports[0], PERSON);
        await new Promise((resolve) => setTimeout(resolve, 10));
        times.push(requestCpu() - start);
      }
      differences.push((times[1] - times[0]) / 1000);
    }
    report(`paywall markup: ${name}`, `${median(differences).toFixed(1)} ms more than the floor`);
  }
  await Promise.all(servers.map((server) => server.stop()));
  world.outside.close();
}

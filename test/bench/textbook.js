// The baseline: Hono, the policy and the ranges read from KV on each request, and a scan with ipaddr.js.
import { Hono } from "hono";
import ipaddr from "ipaddr.js";

export default new Hono().all("*", async (c) => {
  const { policy } = await c.env.KV.get("crawlgate:policy", "json");
  if (/googlebot/i.test(c.req.header("user-agent"))) {
    const address = ipaddr.parse(c.req.header("cf-connecting-ip"));
    const ranges = (await c.env.KV.get("google-common", "json")).map((range) => ipaddr.parseCIDR(range));
    if (!ranges.some((range) => range[0].kind() === address.kind() && address.match(range)))
      return c.text("Forbidden", 403);
  }
  const origin = await fetch(c.req.raw);
  const response = new Response(origin.body, origin);
  for (const { path, directives } of policy.rules) {
    if (directives && c.req.path.startsWith(path))
      response.headers.append("x-robots-tag", directives.join(", "));
  }
  return response;
});

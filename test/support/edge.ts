import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { sampleSite } from "../../demo/site.ts";

/** Serves on loopback for one test, and gives the `host:port`. */
export async function serve(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `127.0.0.1:${server.address().port}`;
}

/**
 * Cloudflare's edge. A request for one of the `routed` hosts goes to `gate`, and any other to the site's own server.
 * `intercept` may answer first, and `alter` may change the gate's answer.
 */
export async function edgeOf(settings) {
  const edge = { routed: [], tokensAtServer: [], intercept: () => false, alter: () => {}, ...settings };
  edge.address = await serve(async (request, response) => {
    const { url, method, headers } = request;
    if (edge.intercept(request, response)) return;
    if (!edge.gate || !edge.routed.includes(headers.host)) {
      if (headers.authorization) edge.tokensAtServer.push(headers.authorization);
      return sampleSite(request, response);
    }
    const body = await buffer(request);
    const sent = await edge.gate.send(url, { method, ip: "192.0.2.99", headers, body });
    const { "transfer-encoding": _, "content-length": __, ...kept } = sent.headers;
    const answer = { url, headers: { ...kept, "x-robots-tag": sent.tags }, text: sent.text };
    edge.alter(answer);
    response.writeHead(sent.status, answer.headers).end(answer.text);
  });
  return edge;
}

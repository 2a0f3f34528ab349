import { Agent, request as httpRequest } from "node:http";
import { buffer } from "node:stream/consumers";
import { afterAll, expect, onTestFinished } from "vitest";
import { Outside } from "../../demo/outside.ts";
import { sampleSite } from "../../demo/site.ts";
import { BUILT_IN } from "../../src/core/crawlers/catalogue.ts";
import { workerdFor } from "./workerd.ts";

export const TOKEN = "a-test-token-of-sufficient-length";
export const HOST = "site.example";

export const BROWSER =
  "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko) Version/17.4 Safari/605.1.15";
export const APPLEBOT = `${BROWSER} (Applebot/0.1; +http://www.apple.com/go/applebot)`;
export const GOOGLEBOT = "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)";
export const STRANGER = "198.51.100.7";

export const PERSON = { ua: BROWSER, ip: "192.0.2.99" };
export const REAL_APPLEBOT = { ua: APPLEBOT, ip: "17.166.20.7" };
export const REAL_GOOGLEBOT = { ua: GOOGLEBOT, ip: "66.249.66.1" };
export const FAKE_APPLEBOT = { ua: APPLEBOT, ip: STRANGER };

/** The user agent of a crawler that the feed verifies. */
export function userAgentOf(feed) {
  return `${[...BUILT_IN.crawlers.values()].find(({ feeds }) => feeds?.includes(feed)).token}/1.0`;
}

/** The built Worker in workerd, on a socket of its own, with the outside world on another. */
async function openGate({ site = sampleSite, hasSecondIsolate, ...options } = {}) {
  const outside = new Outside(site);
  const { miniflare, url, logs, release } = await workerdFor(outside, {
    ...options,
    ...(hasSecondIsolate && { others: [SECOND_ISOLATE] }),
    variables: { ADMIN_TOKEN: TOKEN, ...options.variables },
  });
  const agent = new Agent({ keepAlive: true, timeout: 3000 });

  /** Starts a request with a raw client, which neither joins header lines nor decodes bodies. */
  const begin = (path, { method = "GET", host = HOST, ua, ip, headers, port = url.port } = {}) =>
    httpRequest({
      agent,
      host: url.hostname,
      port,
      path,
      method,
      maxHeaderSize: 128 * 1024,
      headers: { host, ...(ua && { "user-agent": ua }), ...(ip && { "cf-connecting-ip": ip }), ...headers },
    });

  async function send(path, options = {}) {
    const response = await responseTo(begin(path, options).end(options.body));
    const bytes = await buffer(response);
    const lines = (name) => response.headersDistinct[name] ?? [];
    const { statusCode: status, headers } = response;
    return {
      status,
      headers,
      lines,
      bytes,
      tags: lines("x-robots-tag"),
      text: bytes.toString(),
      get json() {
        return JSON.parse(bytes.toString());
      },
    };
  }

  const api = (path, options = {}) =>
    send(`/_crawlgate/api${path}`, {
      ...options,
      headers: { authorization: `Bearer ${TOKEN}`, ...options.headers },
    });
  const rig = async (command = {}) =>
    (await send("/__rig", { method: "POST", body: JSON.stringify(command) })).json;
  const put = (policy, ifMatch = "*") =>
    api("/policy", {
      method: "PUT",
      headers: { "if-match": ifMatch },
      body: typeof policy === "string" || Buffer.isBuffer(policy) ? policy : JSON.stringify(policy),
    });

  return {
    url,
    miniflare,
    outside,
    begin,
    send,
    api,
    rig,
    put,
    /** Opens a page of the dashboard, or with `fields` sends a form to it. */
    page: (path, fields) =>
      send(`/_crawlgate${path}`, {
        ...(fields && { method: "POST", body: String(new URLSearchParams(fields)) }),
        headers: { authorization: `Bearer ${TOKEN}`, "content-type": "application/x-www-form-urlencoded" },
      }),
    /** Saves rules, or a policy without its version. */
    async save(policy) {
      const response = await put({ version: 1, ...(Array.isArray(policy) ? { rules: policy } : policy) });
      expect(response.status, response.text).toBe(200);
      return Number(JSON.parse(response.headers.etag));
    },
    async published(revision) {
      await expect
        .poll(async () => JSON.parse((await rig({ kvGet: "crawlgate:policy" })).value ?? "{}").revision)
        .toBe(revision);
    },
    /** An hour of cron runs, which gives every feed its turn. */
    async cronHour() {
      for (let run = 0; run < 12; run++) await rig({ advance: 300_000, cron: true });
    },
    /** Has the isolate send its counts, as any admin request does, and moves the clock to when the ledger saves them. */
    async countsSaved() {
      await api("/policy");
      const before = (await rig()).rowsWritten;
      await rig({ advance: 10_000 });
      await expect.poll(async () => (await rig()).rowsWritten).toBeGreaterThan(before);
    },
    /** From now on, time limits on the bindings that hang, and on these hosts or feeds, run out in a moment. */
    hurry: (silent = []) =>
      rig({
        hurry: { silentUrls: silent.map((name) => BUILT_IN.feeds.get(name)?.url ?? `https://${name}/`) },
      }),
    /** Awaits `work`, and moves the clock past a fetch's time limit whenever the stand-in is left holding one. */
    async outwait(work) {
      const timer = setInterval(() => unanswered.splice(0).length && rig({ advance: 10_000 }), 20);
      return work.finally(() => clearInterval(timer));
    },
    events: (name) =>
      logs.filter((line) => line.startsWith(`{"crawlgate":"${name}"`)).map((line) => JSON.parse(line)),
    logs,
    async close() {
      agent.destroy();
      await release();
      outside.close();
    },
  };
}

/** The same Worker again, with the first one's KV and ledger. */
const SECOND_ISOLATE = {
  name: "second",
  durableObjects: { LEDGER: { className: "Ledger", scriptName: "crawlgate", useSQLite: true } },
};

/** Like `gate.send`, for another Worker in the gate's process. */
export async function sendTo(gate, name) {
  const { port } = await gate.miniflare.unsafeGetDirectURL(name);
  return (path, options) => gate.send(path, { ...options, port });
}

export function responseTo(request) {
  return new Promise((resolve, reject) => request.on("response", resolve).on("error", reject));
}

/** A gate for one test. */
export async function freshGate(options) {
  const gate = await openGate(options);
  onTestFinished(() => gate.close());
  return gate;
}

/** A gate for all the tests of a file. */
export async function sharedGate(options) {
  const gate = await openGate(options);
  afterAll(() => gate.close());
  return gate;
}

/** A handler that always gives one answer. */
export function answer(status, headers = {}, body = "") {
  return (request, response) => {
    request.resume();
    response.writeHead(status, headers).end(body);
  };
}

const unanswered = [];
export const hang = (request) => void unanswered.push(request);

/** A site made of handlers by path. Anything else is a 404. */
export function siteOf(handlers) {
  return (request, response) =>
    (handlers[request.url.split("?")[0]] ?? answer(404, { "content-type": "text/html" }, "Not found"))(
      request,
      response,
    );
}

/** A site that answers with the request that it got. */
export async function echo(request, response) {
  const { method, url, headers } = request;
  const body = (await buffer(request)).toString();
  response
    .writeHead(200, { "content-type": "application/json" })
    .end(JSON.stringify({ method, url, headers, body }));
}

/** Runs `work` for each number below `count`, `width` at a time. */
export async function inParallel(count, width, work) {
  let next = 0;
  await Promise.all(
    Array.from({ length: width }, async () => {
      while (next < count) await work(next++);
    }),
  );
}

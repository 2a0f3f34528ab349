import { once } from "node:events";
import { brotliCompressSync, gzipSync, zstdCompressSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import {
  answer,
  echo,
  freshGate,
  HOST,
  PERSON,
  REAL_APPLEBOT,
  responseTo,
  sharedGate,
} from "../support/gate.ts";

const gates = {
  "on a Route": await sharedGate(),
  "with ORIGIN": await sharedGate({ variables: { ORIGIN: "https://origin.example" } }),
};
// A rule that marks everything, so that each response takes the path that copies it.
for (const gate of Object.values(gates))
  await gate.save([{ directives: ["noindex"] }, { crawlers: ["applebot"], directives: ["nosnippet"] }]);
const TAGS = ["noindex", "applebot: nosnippet"];

describe.each(Object.keys(gates))("%s", (placement) => {
  const gate = gates[placement];
  const through = (site, path = "/", options = PERSON) => {
    gate.outside.site = site;
    return gate.send(path, options);
  };

  test("the origin's header lines stay apart, and ours are appended as lines of their own", async () => {
    const headers = {
      "set-cookie": ["a=1; Expires=Wed, 30 Jun 2027 00:00:00 GMT", "b=2"],
      "x-robots-tag": ["googlebot: nofollow", "noarchive"],
    };
    const { lines, tags } = await through(answer(200, headers));
    expect(lines("set-cookie")).toEqual(headers["set-cookie"]);
    expect(tags).toEqual([...headers["x-robots-tag"], ...TAGS]);
  });

  test.each([200, 201, 204, 205, 301, 304, 404, 418, 503, 599])(
    "status %i passes, marked",
    async (status) => {
      expect(await through(answer(status, { location: "/elsewhere" }))).toMatchObject({
        status,
        tags: TAGS,
        headers: { location: "/elsewhere" },
      });
    },
  );

  test("status 999 passes untouched", async () =>
    expect(await through(answer(999, {}, "odd"))).toMatchObject({ status: 999, text: "odd" }));

  test("Range and HEAD reach the origin as they are", async () => {
    const episode = ({ method, headers: { range } }, response) => {
      const part = range && { "content-range": "bytes 2-3/10", "content-length": 2 };
      response
        .writeHead(range ? 206 : 200, {
          "x-method": method,
          "accept-ranges": "bytes",
          "content-length": 10,
          ...part,
        })
        .end(range ? "23" : "0123456789");
    };
    expect(await through(episode, "/a.mp3", { ua: "iTMS", headers: { range: "bytes=2-3" } })).toMatchObject({
      status: 206,
      text: "23",
      tags: TAGS,
      headers: { "content-range": "bytes 2-3/10", "content-length": "2" },
    });
    expect(await through(episode, "/a.mp3", { ua: "iTMS", method: "HEAD" })).toMatchObject({
      status: 200,
      text: "",
      tags: TAGS,
      headers: { "x-method": "HEAD", "content-length": "10" },
    });
  });

  test.each([
    ["gzip", (text) => gzipSync(text, { level: 1 })],
    ["br", brotliCompressSync],
    ["zstd", zstdCompressSync],
  ])("a %s body passes byte for byte", async (encoding, compress) => {
    const body = compress(Array.from({ length: 3000 }, (_, n) => n).join());
    const { bytes, headers } = await through(answer(200, { "content-encoding": encoding }, body), "/", {
      headers: { "accept-encoding": encoding },
    });
    expect([headers["content-encoding"], bytes.equals(body)]).toEqual([encoding, true]);
  });

  test("bodies stream both ways, as server-sent events need", async () => {
    gate.outside.site = (request, response) => {
      request.once("data", (chunk) =>
        response.writeHead(200, { "content-type": "text/event-stream" }).write(`data: ${chunk}\n\n`),
      );
      request.on("end", () => response.end());
    };
    const request = gate.begin("/events", { ...REAL_APPLEBOT, method: "POST" });
    request.write("first");
    // Neither side has finished, so a gate that buffered either body would wait here for ever.
    const response = await responseTo(request);
    expect(String(await once(response, "data"))).toBe("data: first\n\n");
    request.end();
    await once(response, "end");
  });

  test("a WebSocket talks both ways", async () => {
    const server = new WebSocketServer({ server: gate.outside.server });
    server.on("connection", (socket) => socket.on("message", (text) => socket.send(`echo ${text}`)));
    const client = new WebSocket(`ws://${gate.url.host}/socket`, { headers: { host: HOST } });
    onTestFinished(() => {
      client.terminate();
      server.close();
    });
    await once(client, "open");
    client.send("hello");
    expect(String((await once(client, "message"))[0])).toBe("echo hello");
  });

  test.each([
    "//other.example/x",
    "/@other.example/",
    "/a%2Fb?x=%20&y=//",
    "/_crawlgate.txt",
    "/_crawlgatex/api",
  ])("%s goes to the site, unchanged", async (path) => {
    const { json } = await through(echo, path);
    expect([json.headers.host, json.url]).toEqual([
      placement === "on a Route" ? HOST : "origin.example",
      path,
    ]);
  });

  test("a POST that the origin drops gets 502, and is sent once", async () => {
    let received = 0;
    const drop = (request) => request.resume().on("end", () => request.socket.destroy(void received++));
    for (const client of [PERSON, REAL_APPLEBOT])
      expect((await through(drop, "/pay", { ...client, method: "POST", body: "x=1" })).status).toBe(502);
    expect(received).toBe(2);
  });
});

describe("with ORIGIN", () => {
  const gate = gates["with ORIGIN"];

  test("the origin learns the public host and the client's address, and not what the client says of them", async () => {
    gate.outside.site = echo;
    const forged = {
      "x-forwarded-host": "evil.example",
      "x-forwarded-for": "1.1.1.1",
      "x-real-ip": "1.1.1.1",
      forwarded: "for=1.1.1.1",
    };
    const { json } = await gate.send("/", { ...PERSON, method: "PUT", body: "body", headers: forged });
    expect(json).toMatchObject({
      method: "PUT",
      body: "body",
      headers: {
        "x-forwarded-host": HOST,
        "x-forwarded-proto": "http",
        "x-forwarded-for": PERSON.ip,
        "x-real-ip": PERSON.ip,
      },
    });
    expect(JSON.stringify((await gate.send("/", { headers: forged })).json)).not.toMatch(/1\.1\.1\.1|evil/);
  });

  test.each([
    ["https://origin.example/a?b#c", `http://${HOST}/a?b#c`],
    ["http://ORIGIN.example", `http://${HOST}/`],
    ["//origin.example//other.example/", `http://${HOST}//other.example/`],
    ["https://origin.example.net/a", "https://origin.example.net/a"],
    [
      "https://other.example/?next=https://origin.example/",
      "https://other.example/?next=https://origin.example/",
    ],
    ["../a", "../a"],
  ])("a redirect to %s leads to %s", async (location, expected) => {
    gate.outside.site = answer(302, { location });
    expect(await gate.send("/")).toMatchObject({ status: 302, headers: { location: expected } });
  });
});

test("ORIGIN may lack its scheme and have a path, and one that is no URL says so", async () => {
  const gate = await freshGate({
    site: (request, response) => answer(301, { location: `${request.url}/` })(request, response),
    variables: { ORIGIN: " origin.example/base/ " },
  });
  for (const path of ["/a", "/../a", "/%2e%2E/a"])
    expect((await gate.send(path)).headers.location).toBe(`http://${HOST}/a/`);
  await gate.rig({ cold: { ORIGIN: "ftp://origin.example" } });
  expect(await gate.send("/a")).toMatchObject({ status: 502, text: expect.stringContaining("ORIGIN") });
});

test("a fault in crawlgate lets the request through, once", async () => {
  const gate = await freshGate({ site: echo });
  // Stored policies that no save would accept: one throws before the origin is asked, and one after.
  for (const rule of [{ host: 7, directives: ["noindex"] }, { directives: 7 }]) {
    await gate.rig({
      cold: {},
      kvPut: [
        "crawlgate:policy",
        JSON.stringify({ format: 1, revision: 1, policy: { version: 1, rules: [rule] } }),
      ],
    });
    gate.outside.hits.clear();
    const { json } = await gate.send("/", {
      ...PERSON,
      method: "POST",
      body: "once",
      headers: { "crawlgate-verdict": "verified" },
    });
    expect([json.body, json.headers["crawlgate-verdict"], gate.outside.hits.get(HOST)]).toEqual([
      "once",
      undefined,
      1,
    ]);
  }
  await expect.poll(() => gate.events("fault")).toHaveLength(2);
});

import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { GOOGLEBOT } from "../support/gate.ts";
import { combined, EXPECTED, FORMATS, LOG, nginxText, REQUESTS, replay } from "../support/logs.ts";

const NOW = new Date().toISOString();
const [DATE, TIME] = [NOW.slice(0, 10), NOW.slice(11, 19)];
const withPort = (ip) => (ip.includes(":") ? `[${ip}]:4711` : `${ip}:4711`);
const stemAndQuery = (target) => [...target.split("?"), "-"].slice(0, 2);
const caddy = ([ip, uri, ua], logger = "http.log.access.log0") => ({
  level: "info",
  ts: Date.now() / 1000,
  logger,
  msg: "handled request",
  request: {
    remote_addr: withPort(ip),
    proto: "HTTP/2.0",
    host: "site.example",
    uri,
    headers: { "User-Agent": [ua] },
  },
  status: 200,
  resp_headers: { Server: ["Caddy"] },
});
const vercel = ([clientIp, path, ua], statusCode = 200) => ({
  deploymentId: "dpl_1",
  source: "lambda",
  host: "site-1a2b.vercel.app",
  path: "/[slug]",
  message: "Rendered a page",
  requestId: randomUUID(),
  proxy: { timestamp: Date.now(), host: "site.example", path, userAgent: [ua], statusCode, clientIp },
});
const proxyManager =
  (statuses, backend) =>
  ([ip, uri, ua]) =>
    `${/\[.*?\]/.exec(LOG)} ${statuses} - GET https site.example "${uri}" [Client ${ip}] [Length 2] [Gzip -]${backend} "${nginxText(ua)}" "-"`;

const IIS_FIELDS =
  "#Fields: date time s-ip cs-method cs-uri-stem cs-uri-query c-ip cs(User-Agent) cs-host sc-status";
/** Each format's heading, and how it writes a request to site.example. */
const MORE_FORMATS = {
  "nginx JSON with its variables' names": {
    line: ([ip, uri, ua]) =>
      JSON.stringify({
        time_iso8601: NOW,
        remote_addr: ip,
        host: "site.example",
        request: `GET ${uri} HTTP/1.1`,
        status: "200",
        http_user_agent: ua,
        http_x_forwarded_for: "",
      }),
  },
  "nginx JSON with other names, nested": {
    line: ([ip, uri, ua]) => {
      const [path, args] = stemAndQuery(uri);
      return JSON.stringify({
        "@timestamp": NOW,
        clientIp: ip,
        vhost: "site.example",
        http: { path, args, statusCode: 200, userAgent: ua },
      });
    },
  },
  "nginx JSON without escape=json": {
    line: ([ip, uri, ua]) =>
      `{ "ip": "${ip}", "host": "site.example", "request_uri": "${uri}", "agent": "${nginxText(ua)}" }`,
  },
  Traefik: {
    line: ([ip, uri, ua]) =>
      JSON.stringify({
        ClientAddr: withPort(ip),
        ClientHost: ip,
        DownstreamStatus: 200,
        RequestHost: "site.example",
        RequestPath: uri,
        StartUTC: NOW,
        level: "info",
        msg: "",
        "request_User-Agent": ua,
        time: NOW,
      }),
  },
  "Caddy before 2.5": { line: (request) => JSON.stringify(caddy(request)) },
  "Caddy's console format": {
    line: (request) => {
      const { level, ts, logger, msg, ...rest } = caddy(request);
      return `2026/12/25 17:00:46.396\tINFO\t${logger}\t${msg}\t${JSON.stringify(rest).replaceAll('":', '": ')}`;
    },
  },
  IIS: {
    heading: ["#Software: Microsoft Internet Information Services 10.0", "#Version: 1.0", IIS_FIELDS],
    line: ([ip, uri, ua]) =>
      [
        DATE,
        TIME,
        "10.0.0.4",
        "GET",
        ...stemAndQuery(uri),
        ip,
        ua.replaceAll(" ", "+"),
        "site.example",
        200,
      ].join(" "),
  },
  CloudFront: {
    heading: [
      "#Version: 1.0",
      "#Fields: date time c-ip cs(Host) cs-uri-stem cs-uri-query sc-status cs(User-Agent) x-host-header x-forwarded-for",
    ],
    line: ([ip, uri, ua]) =>
      [
        DATE,
        TIME,
        ip,
        "d1.cloudfront.net",
        ...stemAndQuery(encodeURI(uri)),
        200,
        encodeURI(ua),
        "site.example",
        "-",
      ].join("\t"),
  },
  "CloudFront JSON": {
    line: ([ip, uri, ua]) => {
      const [stem, query] = stemAndQuery(encodeURI(uri));
      return JSON.stringify({
        date: DATE,
        time: TIME,
        "c-ip": ip,
        "cs-uri-stem": stem,
        "cs-uri-query": query,
        "cs(User-Agent)": encodeURI(ua),
        "x-host-header": "site.example",
      });
    },
  },
  "OpenLiteSpeed with a host": {
    line: (request) => `["Example"] "site.example ${combined(request)}"`,
  },
  "Nginx Proxy Manager, a proxy host": { line: proxyManager("- 200 200", " [Sent-to 10.0.0.2]") },
  "Nginx Proxy Manager, after a retry": { line: proxyManager("MISS 502, 200 200", " [Sent-to app]") },
  "Nginx Proxy Manager, a redirection host": { line: proxyManager("301", "") },
  "Vercel JSON": { line: (request) => JSON.stringify(vercel(request)) },
  "AWS Application Load Balancer": {
    line: ([ip, uri, ua]) =>
      `h2 ${NOW} app/site/50dc ${ip.includes(":") ? `${ip}:47110` : withPort(ip)} 10.0.0.1:80 0.000 0.001 0.000 200 200 34 366 "GET https://site.example:443${uri} HTTP/2.0" "${nginxText(ua)}" - - arn:aws:x "Root=1-5" "-" "-" 0 ${NOW} "forward" "-" "-" "10.0.0.1:80" "200" "-" "-"`,
  },
  "AWS Classic Load Balancer": {
    line: ([ip, uri, ua]) =>
      `${NOW} site ${withPort(ip)} - -1 -1 -1 200 0 0 29 "GET http://site.example:80${uri} HTTP/1.1" "${nginxText(ua)}" - -`,
  },
};
const linesIn = ({ heading = [], line }) => [...heading, ...REQUESTS.map(line)];

/** It blocks the one request for the PDF, provided that its host, path and query were all read. */
const POLICY = {
  version: 1,
  rules: [{ host: "site.example", path: "/a%20b.pdf?x=1$", crawlers: ["googlebot"], access: "block" }],
};
async function expectAllRead(lines, flags = []) {
  const { json } = await replay(lines.join("\n"), ["--policy", "p.json", ...flags], { "p.json": POLICY });
  expect(json).toMatchObject({
    ...EXPECTED,
    lines: lines.length,
    skipped: lines.length - REQUESTS.length,
    policy: { rules: [{ blocked: 1 }] },
    warnings: [],
  });
}

test.each(Object.keys(MORE_FORMATS))("%s", (name) => expectAllRead(linesIn(MORE_FORMATS[name])));

test.each(Object.keys(MORE_FORMATS).filter((name) => /JSON|Traefik|2\.5/.test(name)))(
  "%s, cut at any point, is unreadable",
  async (name) => {
    const whole = MORE_FORMATS[name].line(REQUESTS[0]);
    const cuts = Array.from({ length: whole.length - 1 }, (_, index) => whole.slice(0, index + 1));
    expect((await replay([whole, ...cuts].join("\n"))).json.unreadable).toBe(cuts.length);
  },
);

test("formats may be mixed in one file, and IIS may change its columns", async () => {
  const formats = [...Object.values(MORE_FORMATS), ...Object.values(FORMATS).map((line) => ({ line }))];
  const { json } = await replay(formats.flatMap(linesIn).join("\n"));
  expect(json).toMatchObject({
    unreadable: 0,
    crawlers: { googlebot: { verified: 2 * formats.length, spoofed: formats.length } },
  });
});

describe("behind a prefix or in a wrapper", () => {
  const WRAPPERS = {
    "docker compose": (line) => `web-1  | ${line}`,
    "docker compose in colour, with times": (line) => `\u001B[36mweb_1  |\u001B[0m ${NOW} ${line}`,
    "docker service": (line) => `site_web.1.x7k2@node-1    | ${line}`,
    "Docker's json-file": (line) => JSON.stringify({ log: `${line}\n`, stream: "stdout", time: NOW }),
    "/var/log/pods": (line) => `${NOW} stdout F ${line}`,
    "kubectl --prefix --timestamps": (line) => `[pod/web-5d9/nginx] ${NOW} ${line}`,
    "Fluent Bit": (line) => JSON.stringify({ log: line, kubernetes: { host: "node-1", ip: "10.0.0.2" } }),
    "RFC 3164 from a host named by its address": (line) => `<190>Dec  5 17:00:46 203.0.113.5 nginx: ${line}`,
    rsyslog: (line) => `2026-12-25T17:00:46.123+01:00 web-1 nginx[812]: ${line}`,
    "RFC 5424": (line) => `<190>1 ${NOW} web-1 nginx 812 - [origin ip="203.0.113.5"] \uFEFF${line}`,
    "journalctl -o json": (line) => JSON.stringify({ _PID: "812", MESSAGE: line }),
    grep: (line) => `logs/access.log.1:${line}`,
  };
  const INNER = { vhost_combined: { line: FORMATS.vhost_combined }, ...MORE_FORMATS };

  test.each(Object.keys(WRAPPERS))("%s", async (name) => {
    for (const format of Object.values(INNER)) await expectAllRead(linesIn(format).map(WRAPPERS[name]));
    expect((await replay(LOG.split("\n").map(WRAPPERS[name]).join("\n"))).json).toMatchObject({
      ...EXPECTED,
      warnings: [],
    });
  });

  test.each([
    ["Kubernetes", (piece, isLast) => `${NOW} stdout ${isLast ? "F" : "P"} ${piece}`],
    ["Docker", (piece, isLast) => JSON.stringify({ log: isLast ? `${piece}\n` : piece, stream: "stdout" })],
  ])("a long line that %s has cut into pieces is one request", async (_, wrap) => {
    const pieces = combined(["66.249.66.1", `/${"a".repeat(40_000)}`, GOOGLEBOT]).match(/.{1,16384}/g);
    const { json } = await replay(pieces.map((piece, index) => wrap(piece, index === 2)).join("\n"));
    expect(json).toMatchObject({ unreadable: 0, crawlers: { googlebot: { verified: 1 } } });
  });
});

test("a server's messages about itself are not requests, though they may quote one", async () => {
  const [, real] = REQUESTS;
  const messages = [
    JSON.stringify(caddy(real, "http.log.error.log0")),
    JSON.stringify(caddy(real, "http.handlers.reverse_proxy")),
    `2026/12/25 17:00:46.396\tERROR\thttp.log.error\tno upstreams\t${JSON.stringify({ request: caddy(real).request })}`,
    '{"level":"info","ts":1,"logger":"tls","msg":"finished cleaning storage units"}',
    '2026/12/25 17:00:46 [error] 29#29: *1 open() "/a" failed, client: 66.249.66.1, request: "GET /a HTTP/1.1", host: "a"',
    "web-1  | /docker-entrypoint.sh: Configuration complete; ready for start up",
  ];
  await expectAllRead([...linesIn(MORE_FORMATS["Caddy before 2.5"]), ...messages]);
  await expect(replay(messages.join("\n"))).rejects.toThrow("no line is a request");
});

test("Vercel's builds, background rebuilds and further lines about one request are not requests", () => {
  const records = REQUESTS.map((request) => vercel(request));
  const others = [
    { ...records[1], message: "Sent it" },
    vercel(REQUESTS[1], -1),
    { deploymentId: "dpl_1", source: "build", message: "Build completed" },
  ];
  return expectAllRead([...records, ...others].map((record) => JSON.stringify(record)));
});

describe("a log without user agents", () => {
  const withAgent = (agent) => REQUESTS.map(([ip, path]) => [ip, path, agent]);

  test.each([
    ["dashes", withAgent("-").map(FORMATS.nginx)],
    ["blanks", withAgent("").map(FORMATS.Logpush)],
    ["CloudFront's own", withAgent("Amazon CloudFront").map(FORMATS.nginx)],
    ["referrers in their place", withAgent("https://site.example/").map(FORMATS.nginx)],
    ["Traefik's default JSON", withAgent(undefined).map(MORE_FORMATS.Traefik.line)],
    [
      "Traefik's default text",
      withAgent("-").map((request) => `${combined(request)} 1 "web@docker" "http://10.0.0.2:80" 1ms`),
    ],
    ["dashes in IIS", [IIS_FIELDS, ...withAgent("-").map(MORE_FORMATS.IIS.line)]],
  ])("is an error: %s", (_, lines) =>
    expect(replay(lines.join("\n"))).rejects.toThrow("a.log: no request has a user agent"),
  );

  test("is named in a warning when other logs have them", async () => {
    const { json } = await replay(LOG, ["b.log"], { "b.log": withAgent("-").map(FORMATS.nginx).join("\n") });
    expect(json.warnings).toEqual([expect.stringContaining("b.log: 6 of 6 requests had no user agent")]);
  });
});

test.each([
  [`#Fields: date time c-ip\n${DATE} ${TIME} 192.0.2.1`, "a.log:2: this log format has no user agent"],
  ['{"remote_addr":"192.0.2.1","status":200}', "has no user agent"],
  [MORE_FORMATS.IIS.line(REQUESTS[1]), "no #Fields: line"],
  [JSON.stringify([caddy(REQUESTS[1])], null, 2), "one request on each line"],
])("unusable log %# gets a message that names the cause", (log, message) =>
  expect(replay(log)).rejects.toThrow(message),
);

describe("--format", () => {
  const piped = ([ip, uri, ua]) => `${NOW}|site.example|${ip}|200|GET ${uri} HTTP/1.1|${nginxText(ua)}`;
  const PIPED = "$time_iso8601|$host|$remote_addr|$status|$request|$http_user_agent";

  test.each([
    [PIPED, piped],
    [PIPED, (request) => `web-1  | ${piped(request)}`],
    [PIPED, (request) => JSON.stringify({ log: `${piped(request)}\n` })],
    [
      `log_format main '$remote_addr:$remote_port $time_local $upstream_addr '  # the backends\n  '$request $host\\t"$http_user_agent"';`,
      ([ip, uri, ua]) =>
        `${ip}:4711 ${/\[(.*?)\]/.exec(LOG)[1]} 10.0.0.1:80, 10.0.0.2:80 : unix:/a GET ${uri} HTTP/1.1 site.example\t"${nginxText(ua)}"`,
    ],
    [
      '"$http_user_agent" $scheme://$host$uri$is_args$args $remote_addr',
      ([ip, uri, ua]) => `"${nginxText(ua)}" https://site.example${uri} ${ip}`,
    ],
    [
      `log_format j escape=json '{"a":"$remote_addr","b":"$http_user_agent","c":"$host","d":"$request_uri"}';`,
      ([a, d, b]) => JSON.stringify({ a, b, c: "site.example", d }),
    ],
  ])("%s", (format, line) => expectAllRead(REQUESTS.map(line), ["--format", format]));

  test.each([
    [' - [] "" ', "single quotes"],
    ['%h %l %u %t "%r"', "takes an nginx log_format string"],
    ["$remote_addr $request", "has no $http_user_agent"],
    ["$http_user_agent", "has no $remote_addr"],
    [PIPED, "a.log:1: no line fits --format"],
  ])("%s is refused", (format, message) =>
    expect(replay(LOG, ["--format", format])).rejects.toThrow(message),
  );
});

import { parseArgs } from "node:util";
import { onTestFinished } from "vitest";
import { feedText, SAMPLE_FEEDS } from "../../demo/outside.ts";
import { replay as command } from "../../src/cli/replay/command.ts";
import { crawlgate, folderWith } from "./cli.ts";
import { APPLEBOT, BROWSER, GOOGLEBOT, STRANGER } from "./gate.ts";

export const FEEDS = Object.fromEntries(
  Object.entries(SAMPLE_FEEDS).map(([id, prefixes]) => [`feeds/${id}.json`, feedText(prefixes)]),
);
export const REQUESTS = [
  ["192.0.2.9", "/", BROWSER],
  ["66.249.66.1", "/a%20b.pdf?x=1", GOOGLEBOT],
  ["2001:4860:4801:2::1b", "/", GOOGLEBOT],
  [STRANGER, "/", `say "hi" \\ é; ${GOOGLEBOT}`],
  ["17.166.20.7", "/", APPLEBOT],
  ["17.58.101.179", "/", APPLEBOT],
];
export const EXPECTED = {
  lines: 6,
  unreadable: 0,
  crawlers: {
    googlebot: { verified: 2, spoofed: 1, unverified: 0 },
    applebot: { verified: 1, spoofed: 0, unverified: 1 },
  },
};

const [, day, month, year] = new Date().toUTCString().split(" ");
const apacheText = (text) => text.replace(/["\\]/g, "\\$&");
export const nginxText = (text) =>
  text.replace(/["\\é]/g, (character) => Buffer.from(character).toString("hex").replace(/../g, "\\x$&"));
export const combined = ([ip, path, ua], escaped = nginxText) =>
  `${ip} - - [${day}/${month}/${year}:17:00:46 +0000] "GET ${path} HTTP/1.1" 200 2 "-" "${escaped(ua)}"`;
export const logpush = ([ip, path, ua], more) =>
  JSON.stringify({
    ClientIP: ip,
    ClientRequestHost: "site.example",
    ClientRequestURI: path,
    ClientRequestUserAgent: ua,
    EdgeStartTimestamp: Date.now() * 1e6,
    ...more,
  });
export const FORMATS = {
  nginx: (request) => combined(request),
  Apache: (request) => combined(request, apacheText).replace(" - - ", " - ann lee "),
  vhost_combined: (request) => `site.example:443 ${combined(request)}`,
  "extra fields": (request) => `${combined(request)} "203.0.113.1" rt=0.01`,
  OpenLiteSpeed: (request) => `"${combined(request, apacheText)}"`,
  Caddy: ([ip, uri, ua]) =>
    JSON.stringify({
      level: "info",
      ts: Date.now() / 1000,
      request: {
        remote_ip: "10.0.0.1",
        client_ip: ip,
        host: "site.example",
        uri,
        headers: { "User-Agent": [ua] },
      },
      status: 200,
      resp_headers: { Server: ["Caddy"] },
    }),
  Logpush: (request) => logpush(request),
};
export const LOG = REQUESTS.map(FORMATS.nginx).join("\n");

const ARGUMENTS = ["a.log", "--feeds", "feeds", "--no-dns"];

/** Replays a log in this process, which is many times quicker than starting the command. */
export async function replay(log, flags = [], files = {}) {
  const home = process.cwd();
  process.chdir(folderWith({ ...FEEDS, "a.log": log, ...files }));
  onTestFinished(() => process.chdir(home));
  const { positionals, values } = parseArgs({
    args: [...ARGUMENTS, ...flags],
    options: command.options,
    allowPositionals: true,
  });
  const { json, lines } = await command.run(positionals, values);
  return { json: JSON.parse(JSON.stringify(json)), text: lines.join("\n") };
}

/** Replays a log with the built command. */
export function runReplay(log, flags = ["--json"], options = {}) {
  return crawlgate(folderWith({ ...FEEDS, "a.log": log }), ["replay", ...ARGUMENTS, ...flags], options);
}

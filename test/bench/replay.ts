import { spawnSync } from "node:child_process";
import { closeSync, mkdtempSync, openSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT } from "../../demo/local-worker.ts";
import { feedText } from "../../demo/outside.ts";
import { seeded } from "../support/random.ts";
import { interleaved, median, ratio, report } from "./figures.ts";
import { CRAWLER, PERSON, prefixesOf } from "./world.ts";

const READLINE = `let lines = 0;
for await (const line of readline.createInterface({ input: fs.createReadStream(process.argv[1]), crlfDelay: Infinity })) lines++;
console.log(JSON.stringify({ lines }));`;
const REPORT_MEMORY =
  "data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))";
const BLOCK = 100_000;

const FORMATS = {
  combined: ({ address, path, userAgent }) =>
    `${address} - - [25/Dec/2026:17:00:46 +0000] "GET ${path} HTTP/1.1" 200 5120 "https://site.example/" "${userAgent}"`,
  Caddy: ({ address, path, userAgent }) =>
    JSON.stringify({
      level: "info",
      ts: 1798218046.39,
      request: {
        client_ip: address,
        method: "GET",
        host: "site.example",
        uri: path,
        headers: { "User-Agent": [userAgent], Accept: ["*/*"] },
      },
      size: 5120,
      status: 200,
      resp_headers: { "Content-Type": ["text/html"] },
    }),
};

/** One line in ten claims to be Googlebot. One in five of those is from an impostor: 200 new ones in each block. */
function writeLog(file, format, lines) {
  const random = seeded(1);
  const request = (_, n) => {
    const path = `/articles/${random.below(99_999)}`;
    if (n % 10) {
      // 5,000 browsers, a few of them common and most of them rare.
      const userAgent = `${PERSON.userAgent}.${Math.floor(5000 ** (random.below(1e6) / 1e6))}`;
      return { userAgent, path, address: `192.0.${random.below(256)}.${random.below(256)}` };
    }
    return {
      ...CRAWLER,
      path,
      address: n % 50 ? `66.249.66.${random.below(32)}` : `2001:db8:BLOCK::${Math.floor(n / 500)}`,
    };
  };
  const block = `${Array.from({ length: BLOCK }, request).map(format).join("\n")}\n`;
  const descriptor = openSync(file, "w");
  for (let n = 0; n < lines / BLOCK; n++) writeSync(descriptor, block.replaceAll("BLOCK", n));
  closeSync(descriptor);
}

export async function benchReplay() {
  const folder = mkdtempSync(join(tmpdir(), "crawlgate-bench-"));
  const log = join(folder, "access.log");
  writeFileSync(join(folder, "google-common.json"), feedText(prefixesOf("google-common")));
  const run = (lines, ...args) => {
    const start = performance.now();
    const { stdout, stderr } = spawnSync(process.execPath, ["--import", REPORT_MEMORY, ...args]);
    if (JSON.parse(stdout).lines !== lines) throw new Error("Some lines were not read.");
    return { ms: performance.now() - start, megabytes: Number(stderr) / 1024 };
  };
  const replay = (lines) =>
    run(lines, join(ROOT, "dist/cli.js"), "replay", log, "--feeds", folder, "--no-dns", "--json");

  for (const [name, lines, rounds] of [
    ["Caddy", 1e6, 7],
    ["combined", 1e6, 7],
    ["combined", 1e7, 3],
  ]) {
    writeLog(log, FORMATS[name], lines);
    const runs = await interleaved(rounds, {
      ours: () => replay(lines),
      readline: () => run(lines, "--input-type=module", "-e", READLINE, log),
    });
    const [ours, readline] = [runs.ours, runs.readline].map((each) => each.map(({ ms }) => ms));
    const memory = Math.max(...runs.ours.map(({ megabytes }) => megabytes));
    report(
      `replay of ${lines / 1e6} million ${name} lines, against node:readline`,
      `${ratio(ours, readline)}, ${(median(ours) / 1000).toFixed(1)} s, ${memory.toFixed(0)} MB at most`,
    );
  }
  rmSync(folder, { recursive: true });
}

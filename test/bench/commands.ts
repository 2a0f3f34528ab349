import { execFile } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { interleaved, median, report } from "./figures.ts";
import { startWorkerd, TOKEN } from "./workerd.ts";
import { policyOf, robotsOf, startWorld } from "./world.ts";

const COMMAND = join(import.meta.dirname, "../../dist/cli.js");

/** The time from start to exit of the short commands. One that fails ends the benchmark. */
export async function benchCommands(worker) {
  const folder = mkdtempSync(join(tmpdir(), "crawlgate-bench-"));
  const node =
    (...args) =>
    async () => {
      const startedAt = performance.now();
      await promisify(execFile)(process.execPath, args, { maxBuffer: 16 << 20 });
      return performance.now() - startedAt;
    };
  const onFile = (command, name, text) => {
    writeFileSync(join(folder, name), text);
    return node(COMMAND, command, join(folder, name));
  };
  const stops = [];
  /** Starts a Worker with this many rules, and gives the flags that name it. */
  const gateWith = async (rules) => {
    const { outside, address } = await startWorld(policyOf(rules), robotsOf(2000));
    const { ports, stop } = await startWorkerd(worker, address);
    stops.push(stop, () => outside.close());
    return ["--url", `127.0.0.1:${ports[0]}`, "--token", TOKEN];
  };
  /** Each push changes one rule, so that it is previewed and saved. */
  const pushOf = async (rules) => {
    const [file, gate, policy] = [join(folder, `push-${rules}.json`), await gateWith(rules), policyOf(rules)];
    await node(COMMAND, "pull", file, ...gate)();
    return () => {
      policy.rules[0].path += "next/";
      writeFileSync(file, JSON.stringify(policy));
      return node(COMMAND, "push", file, ...gate)();
    };
  };
  const numbered = (length, textOf) => Array.from({ length }, (_, n) => textOf(n));
  const nginx = (count) =>
    numbered(count, (n) => `location /part-${n}/ { add_header X-Robots-Tag noindex; }`).join("\n");
  const pages = {
    version: 1,
    rules: [{ urls: numbered(10_000, (n) => `/old/${n}.pdf`), directives: ["noindex"] }],
    canonicals: Object.fromEntries(numbered(10_000, (n) => [`/files/${n}.pdf`, `/pages/${n}`])),
  };
  try {
    const times = await interleaved(5, {
      "Node alone": node("-e", "0"),
      "check, 20 rules": onFile("check", "small.json", JSON.stringify(policyOf(20))),
      "check, 2,000 rules": onFile("check", "large.json", JSON.stringify(policyOf(2000))),
      "check, 10,000 exact pages and 10,000 canonicals": onFile("check", "pages.json", JSON.stringify(pages)),
      "import, 5 locations": onFile("import", "small.conf", nginx(5)),
      "import, 500 locations": onFile("import", "large.conf", nginx(500)),
      "push, 20 rules": await pushOf(20),
      "push, 2,000 rules": await pushOf(2000),
      "status, 20 rules": node(COMMAND, "status", ...(await gateWith(20))),
    });
    for (const [name, each] of Object.entries(times)) report(name, `${median(each).toFixed(0)} ms`);
  } finally {
    for (const stop of stops) await stop();
    rmSync(folder, { recursive: true });
  }
}

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { interleaved, median, report } from "./figures.ts";
import { policyOf } from "./world.ts";

const COMMAND = join(import.meta.dirname, "../../dist/cli.js");

/** The time from start to exit of the commands that need no gate. */
export async function benchCommands() {
  const folder = mkdtempSync(join(tmpdir(), "crawlgate-bench-"));
  const node =
    (...args) =>
    async () => {
      const startedAt = performance.now();
      execFileSync(process.execPath, args, { stdio: "ignore" });
      return performance.now() - startedAt;
    };
  const onFile = (command, name, text) => {
    writeFileSync(join(folder, name), text);
    return node(COMMAND, command, join(folder, name));
  };
  const numbered = (length, textOf) => Array.from({ length }, (_, n) => textOf(n));
  const nginx = (count) =>
    numbered(count, (n) => `location /part-${n}/ { add_header X-Robots-Tag noindex; }`).join("\n");
  const pages = {
    version: 1,
    rules: [{ urls: numbered(10_000, (n) => `/old/${n}.pdf`), directives: ["noindex"] }],
    canonicals: Object.fromEntries(numbered(10_000, (n) => [`/files/${n}.pdf`, `/pages/${n}`])),
  };
  const times = await interleaved(5, {
    "Node alone": node("-e", "0"),
    "check, 20 rules": onFile("check", "small.json", JSON.stringify(policyOf(20))),
    "check, 2,000 rules": onFile("check", "large.json", JSON.stringify(policyOf(2000))),
    "check, 10,000 exact pages and 10,000 canonicals": onFile("check", "pages.json", JSON.stringify(pages)),
    "import, 5 locations": onFile("import", "small.conf", nginx(5)),
    "import, 500 locations": onFile("import", "large.conf", nginx(500)),
  });
  for (const [name, each] of Object.entries(times)) report(name, `${median(each).toFixed(0)} ms`);
  rmSync(folder, { recursive: true });
}

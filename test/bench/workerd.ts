import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

export const TOKEN = "a-token-for-the-benchmark-only";
const BINARY = createRequire(import.meta.url)("workerd").default;

/**
 * A bare workerd, since miniflare's own Workers would count toward its CPU time. It runs the modules in
 * `isolates` isolates, each on a port of its own. KV and every fetch go to `outside`.
 */
export async function startWorkerd(modules, outside, isolates = 1) {
  const folder = mkdtempSync(join(tmpdir(), "crawlgate-bench-"));
  for (const [name, text] of Object.entries(modules)) writeFileSync(join(folder, name), text);
  const hasLedger = Object.values(modules)[0].includes("Ledger");
  const worker = (n) => `(name = "w${n}", worker = (
    modules = [${Object.keys(modules).map((name) => `(name = "${name}", esModule = embed "${name}")`)}],
    compatibilityDate = "2026-12-01",
    globalOutbound = "outside",
    bindings = [(name = "ADMIN_TOKEN", text = "${TOKEN}"), (name = "KV", kvNamespace = "outside")${hasLedger ? ', (name = "LEDGER", durableObjectNamespace = "Ledger")' : ""}],
    ${hasLedger ? `durableObjectNamespaces = [(className = "Ledger", uniqueKey = "l${n}", enableSql = true)], durableObjectStorage = (localDisk = "disk")` : ""}
  ))`;
  const numbers = Array.from({ length: isolates }, (_, n) => n);
  const configuration = `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      services = [
        (name = "outside", external = (address = "${outside}", http = ())),
        (name = "disk", disk = (path = "${folder}", writable = true)),
        ${numbers.map(worker)}
      ],
      sockets = [${numbers.map((n) => `(name = "s${n}", address = "127.0.0.1:0", http = (), service = "w${n}")`)}]
    );`;
  writeFileSync(join(folder, "config.capnp"), configuration);

  const child = spawn(BINARY, ["serve", "config.capnp", "--control-fd=3"], {
    cwd: folder,
    stdio: ["ignore", "ignore", "inherit", "pipe"],
  });
  const ports = [];
  for await (const line of createInterface({ input: child.stdio[3] })) {
    if (ports.push(JSON.parse(line).port) === isolates) break;
  }
  const cpuOf = (thread) =>
    Number.parseInt(readFileSync(`/proc/${child.pid}/task/${thread}/schedstat`, "utf8"), 10) / 1000;
  return {
    ports,
    /** CPU time so far of all its threads, in microseconds, as Linux's scheduler counts it. */
    cpu: () => readdirSync(`/proc/${child.pid}/task`).reduce((sum, thread) => sum + cpuOf(thread), 0),
    /** The same for the thread that runs requests, without those on which V8 compiles and collects. */
    requestCpu: () => cpuOf(child.pid),
    async stop() {
      child.kill("SIGKILL");
      await once(child, "exit");
      rmSync(folder, { recursive: true });
    },
  };
}

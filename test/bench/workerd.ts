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
 * `origin` is the script of a Worker in the same process that gets every fetch instead, with `OUTSIDE` to pass one
 * on. `ledger` is the script of a stand-in for the Durable Object, which all isolates then share.
 * With `heapMb`, the process dies if an isolate needs a larger heap.
 */
export async function startWorkerd(modules, outside, { isolates = 1, origin, ledger, heapMb } = {}) {
  const folder = mkdtempSync(join(tmpdir(), "crawlgate-bench-"));
  for (const [name, text] of Object.entries({
    ...modules,
    "origin.js": origin ?? "",
    "ledger.js": ledger ?? "",
  }))
    writeFileSync(join(folder, name), text);
  const service = (name, files, ...fields) => `(name = "${name}", worker = (
    modules = [${files.map((file) => `(name = "${file}", esModule = embed "${file}")`)}],
    compatibilityDate = "2026-12-01", ${fields.filter(Boolean)}
  ))`;
  const storage = (key) =>
    `durableObjectNamespaces = [(className = "Ledger", uniqueKey = "${key}", enableSql = true)], durableObjectStorage = (localDisk = "disk")`;
  const hasOwnLedger = !ledger && Object.values(modules)[0].includes("Ledger");
  const bindings = [
    `(name = "ADMIN_TOKEN", text = "${TOKEN}")`,
    '(name = "KV", kvNamespace = "outside")',
    hasOwnLedger && '(name = "LEDGER", durableObjectNamespace = "Ledger")',
    ledger && '(name = "LEDGER", durableObjectNamespace = (className = "Ledger", serviceName = "ledger"))',
  ].filter(Boolean);
  const numbers = Array.from({ length: isolates }, (_, n) => n);
  const services = [
    `(name = "outside", external = (address = "${outside}", http = ()))`,
    `(name = "disk", disk = (path = "${folder}", writable = true))`,
    origin &&
      service(
        "origin",
        ["origin.js"],
        'bindings = [(name = "OUTSIDE", service = "outside")]',
        'globalOutbound = "outside"',
      ),
    ledger && service("ledger", ["ledger.js"], storage("shared"), 'globalOutbound = "outside"'),
    ...numbers.map((n) =>
      service(
        `w${n}`,
        Object.keys(modules),
        `globalOutbound = "${origin ? "origin" : "outside"}"`,
        `bindings = [${bindings}]`,
        hasOwnLedger && storage(`l${n}`),
      ),
    ),
  ];
  const configuration = `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      v8Flags = [${heapMb ? `"--max-old-space-size=${heapMb}"` : ""}],
      services = [${services.filter(Boolean)}],
      sockets = [${numbers.map((n) => `(name = "s${n}", address = "127.0.0.1:0", http = (), service = "w${n}")`)}]
    );`;
  writeFileSync(join(folder, "config.capnp"), configuration);

  const child = spawn(BINARY, ["serve", "config.capnp", "--control-fd=3"], {
    cwd: folder,
    stdio: ["ignore", "ignore", heapMb ? "ignore" : "inherit", "pipe"],
  });
  const exited = once(child, "exit");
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
      await exited;
      rmSync(folder, { recursive: true });
    },
  };
}

/** Sends an admin request, and throws unless it succeeds. */
export async function asOwner(port, path, init) {
  const response = await fetch(`http://127.0.0.1:${port}/_crawlgate${path}`, {
    ...init,
    headers: { authorization: `Bearer ${TOKEN}`, "if-match": "*" },
  });
  if (!response.ok) throw new Error(`${path} answered ${response.status}`);
  return response;
}

/** A script as a Worker's only module. */
export const modulesOf = (script) => (typeof script === "string" ? { "worker.js": script } : script);

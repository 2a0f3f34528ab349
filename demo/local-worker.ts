import { execFile } from "node:child_process";
import { globSync, readFileSync } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { convertV4MiniflareOptions, Miniflare, type V4SharedOptions, type V4WorkerOptions } from "miniflare";

export const ROOT = join(import.meta.dirname, "..");

/** Bundles a wrangler project just as a deploy would, and gives its modules, the entry first. It needs no account or network. */
export async function bundleWorker(project = ROOT): Promise<Record<string, string>> {
  const folder = await mkdtemp(join(tmpdir(), "crawlgate-"));
  const env = { ...process.env, WRANGLER_SEND_METRICS: "false", WRANGLER_HIDE_BANNER: "true" };
  const command = [
    join(ROOT, "node_modules/wrangler/bin/wrangler.js"),
    "deploy",
    "--dry-run",
    "--outdir",
    folder,
  ];
  try {
    await promisify(execFile)(process.execPath, command, { cwd: project, env });
    return modulesIn(folder);
  } finally {
    await rm(folder, { recursive: true });
  }
}

/** The modules of a built Worker, the entry first. */
export function modulesIn(folder: string): Record<string, string> {
  const names = new Set(["worker.js", ...globSync("**/*.js", { cwd: folder })]);
  return Object.fromEntries([...names].map((name) => [name, readFileSync(join(folder, name), "utf8")]));
}

export interface LocalWorker {
  /** Source text by file name. The first is the entry. */
  readonly modules: Readonly<Record<string, string>>;
  /** The `host:port` that answers every fetch that the Worker makes. */
  readonly outside: string;
  readonly worker?: Partial<V4WorkerOptions>;
  readonly shared?: V4SharedOptions;
  /** More Workers in the same process, each given as what differs from the first. */
  readonly others?: readonly Partial<V4WorkerOptions>[];
}

// Miniflare's own hook for outbound fetches goes through Node's fetch, which decodes bodies and joins headers.
const RELAY = "export default { fetch: (request, env) => env.OUTSIDE.fetch(request) };";

/** Runs a Worker in workerd, with the bindings of wrangler.toml. */
export async function runWorker({
  modules,
  outside,
  worker,
  shared,
  others = [],
}: LocalWorker): Promise<Miniflare> {
  const configuration = await readFile(join(ROOT, "wrangler.toml"), "utf8");
  const compatibilityDate = /compatibility_date = "(.*)"/.exec(configuration)?.[1];
  const gate = {
    name: "crawlgate",
    modules: Object.entries(modules).map(([name, contents]) => ({
      type: "ESModule",
      path: join(ROOT, name),
      contents,
    })),
    modulesRoot: ROOT,
    compatibilityDate,
    kvNamespaces: ["KV"],
    durableObjects: { LEDGER: { className: "Ledger", useSQLite: true } },
    outboundService: "relay",
    ...worker,
  } as V4WorkerOptions;
  const relay = {
    name: "relay",
    modules: true,
    script: RELAY,
    compatibilityDate,
    serviceBindings: { OUTSIDE: { external: { address: outside, http: {} } } },
  };
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      host: "127.0.0.1",
      cf: false,
      ...shared,
      workers: [gate, relay, ...others.map((other) => ({ ...gate, ...other }) as V4WorkerOptions)],
    }),
  );
  await miniflare.ready;
  return miniflare;
}

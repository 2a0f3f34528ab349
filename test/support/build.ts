import { execFileSync } from "node:child_process";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bundleWorker, modulesIn, ROOT } from "../../demo/local-worker.ts";

/** Builds the package and the Worker once, for every test that runs them. Only a full run needs types, or wrangler. */
export default async function setup({ provide }) {
  // The tests start the command hundreds of times, and each start would compile it again.
  process.env.NODE_COMPILE_CACHE ??= join(tmpdir(), "node-compile-cache");
  const isFull = Boolean(process.env.CRAWLGATE_FULL);
  const flags = isFull ? [] : ["--no-types"];
  execFileSync(process.execPath, ["scripts/build.ts", ...flags], { cwd: ROOT, stdio: "inherit" });
  provide("worker", isFull ? await bundleWorker() : modulesIn(join(ROOT, "dist/worker")));
}

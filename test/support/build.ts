import { execFileSync } from "node:child_process";
import { bundleWorker, ROOT } from "../../demo/local-worker.ts";

/** Builds the package and the Worker once, for every test that runs them. */
export default async function setup({ provide }) {
  execFileSync(process.execPath, ["scripts/build.ts"], { cwd: ROOT, stdio: "inherit" });
  provide("worker", await bundleWorker());
}

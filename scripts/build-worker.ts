// Builds the Worker into dist/worker/, as modules that an isolate compiles only when it first imports them.
// wrangler's own bundler would put them all in one file.
import "./build-assets.ts";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";

const root = join(import.meta.dirname, "..");
const outdir = join(root, "dist/worker");
rmSync(outdir, { recursive: true, force: true });
buildSync({
  absWorkingDir: root,
  entryPoints: ["src/worker.ts"],
  outdir,
  bundle: true,
  splitting: true,
  format: "esm",
  minify: true,
  sourcemap: true,
  external: ["cloudflare:workers"],
});

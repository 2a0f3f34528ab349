// Builds the Worker into dist/worker/, as modules that an isolate compiles only when it first imports them.
// wrangler's own bundler would put them all in one file.
import "./build-assets.ts";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { build, type Plugin } from "esbuild";

const root = join(import.meta.dirname, "..");
const [entry, outdir] = [join(root, "src/worker.ts"), join(root, "dist/worker")];

/**
 * esbuild cuts what is loaded at start-up into a module for each set of users, and each module costs an isolate time.
 * If each module behind `import()` imports the entry, all of that has the same users, and stays in one piece.
 */
const gateInOnePiece: Plugin = {
  name: "gate-in-one-piece",
  setup(build) {
    const lazy = new Set<string>();
    build.onResolve({ filter: /^\./ }, ({ kind, resolveDir, path }) => {
      if (kind === "dynamic-import") lazy.add(join(resolveDir, path));
      return undefined;
    });
    build.onLoad({ filter: /\.tsx?$/ }, ({ path }) =>
      lazy.has(path)
        ? { contents: `${readFileSync(path, "utf8")}import ${JSON.stringify(entry)};`, loader: "default" }
        : undefined,
    );
  },
};

rmSync(outdir, { recursive: true, force: true });
await build({
  entryPoints: [entry],
  outdir,
  bundle: true,
  splitting: true,
  format: "esm",
  minify: true,
  sourcemap: true,
  external: ["cloudflare:workers"],
  plugins: [gateInOnePiece],
});

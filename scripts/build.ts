// Builds the package into dist/: the Worker, the middleware, the command, their types and the JSON Schema.
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { toJsonSchema } from "@valibot/to-json-schema";
import { type BuildOptions, buildSync } from "esbuild";
import { policySchema } from "../src/core/policy/input/schema.ts";

const root = join(import.meta.dirname, "..");
const dist = join(root, "dist");
rmSync(dist, { recursive: true, force: true });
await import("./build-worker.ts");

const common: BuildOptions = {
  absWorkingDir: root,
  bundle: true,
  format: "esm",
  packages: "external",
  outdir: dist,
};
buildSync({ ...common, entryPoints: ["src/index.ts"] });
buildSync({
  ...common,
  entryPoints: { cli: "src/cli/main.ts", "copy-worker": "src/cli/project/copy-worker.ts" },
  platform: "node",
  target: "node20",
});

const declarations = [
  "--noEmit",
  "false",
  "--declaration",
  "--emitDeclarationOnly",
  "--rootDir",
  root,
  "--outDir",
  join(dist, "types"),
];
if (!process.argv.includes("--no-types"))
  execFileSync(
    process.execPath,
    [join(root, "node_modules/typescript/bin/tsc"), "-p", root, ...declarations],
    {
      stdio: "inherit",
    },
  );

const schema = toJsonSchema(policySchema(), {
  typeMode: "output",
  ignoreActions: ["transform", "raw_check", "check"],
});
writeFileSync(
  join(dist, "policy.schema.json"),
  `${JSON.stringify({ title: "crawlgate policy", ...schema }, null, 2)}\n`,
);

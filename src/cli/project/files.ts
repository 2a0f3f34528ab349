import { readFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import manifest from "../../../package.json" with { type: "json" };
import { formatPolicy } from "../policy-file.ts";
import type { ProjectSite } from "./site.ts";

/** The installed package, of which this file is dist/cli.js. */
const PACKAGE = fileURLToPath(new URL("..", import.meta.url));

/** In place of a clone's own build, a project copies the package's modules, and wrangler bundles only its entry. */
const MODULES = `main = "src/worker.ts"
alias = { "crawlgate/worker" = "./.wrangler/crawlgate/worker.js" }
base_dir = ".wrangler/crawlgate"
find_additional_modules = true
minify = true`;

/** The text of each file of a new project, by its path. */
export async function projectFiles({
  workerName,
  binding,
  buildFolder,
}: ProjectSite): Promise<Record<string, string>> {
  const { wrangler, node } = manifest.devDependencies;
  const project = {
    name: workerName,
    private: true,
    type: "module",
    scripts: {
      build: `wrangler deploy --dry-run --outdir ${buildFolder}`,
      setup: "crawlgate setup",
      deploy: "wrangler deploy",
      check: "crawlgate check policy.json",
    },
    dependencies: { crawlgate: await ownSource(), ...manifest.peerDependencies },
    // Wrangler needs a newer Node than many systems have, so the scripts bring their own.
    devDependencies: { node, wrangler },
    allowScripts: manifest.allowScripts,
  };
  const configuration = (await readFile(join(PACKAGE, "wrangler.toml"), "utf8"))
    .replace(/^name = .*/, `name = "${workerName}"`)
    .replace(/^main = .*\nno_bundle = .*/m, MODULES)
    .replace(/^command = .*/m, 'command = "node --import crawlgate/copy-worker --eval 0"');
  return {
    "package.json": `${JSON.stringify(project, null, 2)}\n`,
    "wrangler.toml": configuration + binding,
    "src/worker.ts": 'export { default, Ledger } from "crawlgate/worker";\n',
    "policy.json": formatPolicy(
      { version: 1, mode: "monitor", rules: [] },
      "./node_modules/crawlgate/dist/policy.schema.json",
    ),
    ".gitignore": "node_modules/\ndist/\n.wrangler/\n.dev.vars\n",
  };
}

/** Where this copy of crawlgate came from, so that the project installs the same: a git URL, a file or a version. */
async function ownSource(): Promise<string> {
  if (basename(dirname(PACKAGE)) !== "node_modules") return `file:${resolve(PACKAGE)}`;
  const installer = resolve(PACKAGE, "../..");
  const { dependencies, devDependencies } = JSON.parse(
    await readFile(join(installer, "package.json"), "utf8").catch(() => "{}"),
  );
  const source: string = dependencies?.crawlgate ?? devDependencies?.crawlgate ?? `^${manifest.version}`;
  return source.startsWith("file:") ? `file:${resolve(installer, source.slice("file:".length))}` : source;
}

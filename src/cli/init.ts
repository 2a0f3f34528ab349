import { existsSync, statSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import manifest from "../../package.json" with { type: "json" };
import { quote, series } from "../core/words.ts";
import { defineCommand, Failure, isInside, onFile, valued, WrongUsage } from "./command.ts";
import { formatPolicy, writeText } from "./policy-file.ts";

const DEFAULT_FOLDER = "gate";

export const init = defineCommand({
  usage: "[DIR] [--assets FOLDER | --service NAME]",
  summary: "Write a small Worker project that is ready to deploy.",
  help: `It never overwrites a file. With neither flag, the Worker stands in front of the site's own server.
With either, DIR may be left out, and is then "${DEFAULT_FOLDER}".`,
  options: {
    assets: valued("FOLDER", "serve the site from this folder of static files"),
    service: valued("NAME", "the site is another Worker of this name, in the same account"),
  },
  operands: { least: 0, most: 1 },

  async run([typed], { assets, service }) {
    if ((typed ?? assets ?? service) === undefined)
      throw new WrongUsage("Name a folder for the project. Usage: crawlgate init DIR");
    const folder = typed ?? DEFAULT_FOLDER;
    const site = siteFor(folder, assets, service);
    const files = await projectFiles(workerNameFor(folder, service), site);
    const taken = Object.keys(files).filter((file) => existsSync(join(folder, file)));
    if (taken.length)
      throw new Failure(`${folder} already has ${series(taken)}. Nothing was written: choose a new folder.`);
    for (const [file, text] of Object.entries(files)) {
      const path = join(folder, file);
      await onFile(path, mkdir(dirname(path), { recursive: true }));
      await writeText(path, text);
    }
    const lines = [
      `Wrote ${series(Object.keys(files), 5)} in ${folder}. Next:`,
      "",
      `  cd ${/^[\w./-]+$/.test(folder) ? folder : JSON.stringify(folder)}`,
      "  npm install",
      "  npm run setup -- https://example.com    # your site's address",
      "",
      "That deploys in monitor mode, which refuses nothing. Later, npm run deploy uploads a change.",
      ...site.advice,
    ];
    return { json: { folder, files: Object.keys(files) }, lines };
  },
});

/** What differs in a new project by where its site is. */
type ProjectSite = Readonly<{
  /** The table of wrangler.toml that binds the site. */
  binding: string;
  /** Where `npm run build` writes, if not to dist. */
  buildFolder?: string;
  /** What to do after the first deploy. */
  advice: readonly string[];
}>;

function siteFor(folder: string, assets: string | undefined, service: string | undefined): ProjectSite {
  if (assets !== undefined && service !== undefined)
    throw new WrongUsage("A project has one site. Give --assets or --service, not both.");
  if (assets !== undefined) return assetsSite(folder, assets);
  return service === undefined ? { binding: "", advice: [] } : serviceSite(service);
}

/** `typed` is read from the current folder. If it is not there, it is a folder to come inside the project. */
function assetsSite(project: string, typed: string): ProjectSite {
  const folder = existsSync(typed) || isInside(typed, project) ? resolve(typed) : resolve(project, typed);
  const stats = existsSync(folder) ? statSync(folder) : undefined;
  if (stats && !stats.isDirectory())
    throw new WrongUsage(`--assets: ${typed} is a file. Give the folder that holds the site.`);
  if (isInside(project, folder))
    throw new WrongUsage(
      `--assets: everything in ${folder} would be published, the project's own files and secrets too. Keep the site in a folder of its own.`,
    );
  return {
    binding: `
[assets]
directory = ${JSON.stringify(relative(project, folder).replaceAll(sep, "/"))}
binding = "ASSETS"
# Without this, Cloudflare serves the files itself and crawlgate never sees the request.
run_worker_first = true
`,
    // The site is often in dist, where the Worker's script would be published with it.
    buildFolder: ".wrangler/build",
    advice: [
      ...(stats ? [] : [`${folder} does not exist yet. Put the site there before you deploy.`]),
      "The site is served at the workers.dev URL, with the dashboard at /_crawlgate/. For your own host name, add a",
      "Custom Domain in Cloudflare's dashboard. Every request for a file runs the Worker, and so counts toward the",
      "free plan's 100,000 a day. Past that, the site answers 429 until midnight UTC.",
    ],
  };
}

function serviceSite(service: string): ProjectSite {
  if (!/^[a-z\d_][a-z\d_-]*$/.test(service))
    throw new WrongUsage(
      `--service: ${quote(service)} is not a Worker's name. Give the name in that Worker's wrangler file, such as my-site.`,
    );
  return {
    binding: `
[[services]]
binding = "ORIGIN_SERVICE"
service = "${service}"
`,
    advice: [
      `${service} has to be deployed first. Then move its Routes and Custom Domains to this Worker in Cloudflare's`,
      "dashboard, and turn off its workers.dev address, since a request that goes there skips crawlgate.",
    ],
  };
}

function workerNameFor(project: string, service: string | undefined): string {
  const words = basename(resolve(project))
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-");
  const name = words.slice(0, 54).replace(/^-|-$/g, "") || "crawlgate";
  // A deploy under the site's own name would replace the site.
  return name === service ? `${name}-gate` : name;
}

/** The installed package, of which this file is dist/cli.js. */
const PACKAGE = fileURLToPath(new URL("..", import.meta.url));

/** In place of a clone's own build, a project copies the package's modules, and wrangler bundles only its entry. */
const MODULES = `main = "src/worker.ts"
alias = { "crawlgate/worker" = "./.wrangler/crawlgate/worker.js" }
base_dir = ".wrangler/crawlgate"
find_additional_modules = true
minify = true`;

/** The text of each file of a new project, by its path. */
async function projectFiles(workerName: string, site: ProjectSite): Promise<Record<string, string>> {
  const { wrangler, node } = manifest.devDependencies;
  const project = {
    name: workerName,
    private: true,
    type: "module",
    scripts: {
      build: `wrangler deploy --dry-run --outdir ${site.buildFolder ?? "dist"}`,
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
    "wrangler.toml": configuration + site.binding,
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

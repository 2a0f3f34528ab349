import { cpSync, existsSync, globSync, readFileSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { ROOT } from "../../demo/local-worker.ts";
import manifest from "../../package.json" with { type: "json" };
import lock from "../../package-lock.json" with { type: "json" };
import { folderWith, runProgram } from "../support/cli.ts";
import { FAKE_APPLEBOT, REAL_APPLEBOT } from "../support/gate.ts";
import { gateFrom } from "../support/project.ts";

async function succeed(cwd, program, ...args) {
  const { code, stdout, stderr } = await runProgram(program, args, { cwd });
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

const USES_THE_TYPES = `
import { type CrawlerId, type Policy, type Purpose, crawlgate, isVerifiedCrawler } from "crawlgate";
import { Hono } from "hono";
export { default, Ledger } from "crawlgate/worker";
const policy: Policy = { version: 1, rules: [{ access: "disallow" }] };
// @ts-expect-error The built-in ids are a closed list.
const ids: CrawlerId[] = ["googlebot", "gptbot", "partnerbot"];
const builtIn: CrawlerId[] = ["googlebot", "gptbot"];
new Hono<{ Bindings: { KV: KVNamespace }; Variables: { user: string } }>().use(crawlgate({ policy })).get("/:slug", (c) => {
  const verdict: "visitor" | "verified" | "unverified" | "spoofed" = c.get("crawlgate").verdict;
  const crawler: string | null = c.get("crawlgate").crawler;
  const purpose: Purpose | null = c.get("crawlgate").purpose;
  const isOwn = c.get("crawlgate").crawler === "partnerbot";
  const mayRead: boolean = isVerifiedCrawler(c, "search", "gptbot", "partnerbot", ...builtIn);
  // An editor can complete an id only while the ids have not been folded into string.
  const completed: Extract<Parameters<typeof isVerifiedCrawler>[1], "applebot"> = "applebot";
  // @ts-expect-error It has to be told which crawlers.
  isVerifiedCrawler(c);
  // @ts-expect-error The variable is typed, and has no such field.
  return c.text(verdict + c.get("crawlgate").nothing);
});
`;

/** The relative links of a package's Markdown files, each as the path that it leads to. */
function linksIn(installed) {
  return globSync(["*.md", "docs/**/*.md"], { cwd: installed }).flatMap((file) =>
    [...readFileSync(join(installed, file), "utf8").matchAll(/\]\((?![a-z]+:|#)([^)#\s]+)/g)].map(
      ([, link]) => join(installed, dirname(file), link),
    ),
  );
}

test.runIf(process.env.CRAWLGATE_FULL)(
  "packed, installed in an empty folder and set up by init --assets, it refuses a fake Applebot and tags a PDF",
  async () => {
    const folder = folderWith({
      "package.json": { private: true, type: "module" },
      "uses.ts": USES_THE_TYPES,
      "public/index.html": "Home",
      "public/reports/q3.pdf": "%PDF-1.7",
    });
    // The dependencies are copied from this checkout, so that the install needs no registry.
    for (const path of [
      ...Object.entries(lock.packages).flatMap(([path, { dev, devOptional, optional }]) =>
        !path || dev || devOptional || optional ? [] : [path],
      ),
      ...Object.keys(manifest.peerDependencies).map((name) => `node_modules/${name}`),
    ])
      cpSync(join(ROOT, path), join(folder, path), { recursive: true });
    const [{ filename }] = JSON.parse(
      await succeed(folder, "npm", "pack", "--json", "--ignore-scripts", ROOT),
    );
    await succeed(folder, "npm", "install", "--offline", "--no-audit", `./${filename}`);

    const command = (...args) => succeed(folder, "node_modules/.bin/crawlgate", ...args);
    expect(await command("init", "My Gate", "--assets", "public")).toContain("npm run setup");
    const project = join(folder, "My Gate");
    expect(JSON.parse(readFileSync(join(project, "package.json"), "utf8"))).toMatchObject({
      name: "my-gate",
      dependencies: { crawlgate: `file:${join(folder, filename)}` },
    });
    await command("check", "My Gate/policy.json");

    const gate = await gateFrom(project);
    await gate.save([{ types: ["pdf"], directives: ["noindex"] }]);
    expect((await gate.send("/", FAKE_APPLEBOT)).status).toBe(403);
    expect(await gate.send("/reports/q3.pdf", REAL_APPLEBOT)).toMatchObject({
      text: "%PDF-1.7",
      tags: ["noindex"],
    });
    expect((await gate.send("/_crawlgate/assets/styles.css")).text).toContain("--accent");

    const installed = join(folder, "node_modules/crawlgate");
    const links = linksIn(installed);
    expect(links).toContain(join(installed, "docs/deploy.md"));
    expect([...links, join(installed, "examples/staging.toml")].filter((path) => !existsSync(path))).toEqual(
      [],
    );

    const exported = 'console.log(Object.keys(await import("crawlgate")).join())';
    expect(await succeed(folder, process.execPath, "--input-type=module", "-e", exported)).toBe(
      "crawlgate,isVerifiedCrawler,refreshFeeds\n",
    );
    const schema = JSON.parse(
      readFileSync(join(folder, "node_modules/crawlgate/dist/policy.schema.json"), "utf8"),
    );
    expect(schema.properties.rules.items.properties).toMatchObject({
      access: { enum: ["allow", "disallow", "block"] },
      crawlers: { items: { examples: expect.arrayContaining(["applebot"]) } },
    });

    const compilerOptions = { strict: true, noEmit: true, module: "nodenext", lib: ["es2024"], types: [] };
    writeFileSync(
      join(folder, "tsconfig.json"),
      JSON.stringify({
        compilerOptions: { ...compilerOptions, skipLibCheck: true },
        files: ["uses.ts", join(ROOT, "node_modules/@cloudflare/workers-types/index.d.ts")],
      }),
    );
    await succeed(folder, process.execPath, join(ROOT, "node_modules/typescript/bin/tsc"));
  },
);

function metafileOf(entryPoints, options) {
  const build = { absWorkingDir: ROOT, entryPoints, bundle: true, format: "esm", outdir: "unwritten" };
  return buildSync({ ...build, write: false, metafile: true, external: ["cloudflare:*"], ...options })
    .metafile;
}

test("the dependencies are exactly the packages that the source imports", () => {
  const { inputs } = metafileOf(["src/worker.ts", "src/index.ts", "src/cli/main.ts"], {
    packages: "external",
  });
  const imported = Object.values(inputs)
    .flatMap(({ imports }) => imports.map(({ path }) => path))
    .filter((path) => !isBuiltin(path) && !/^(?:src\/|package\.json|cloudflare:|\.|<)/.test(path))
    .map((path) => /^(?:@[^/]+\/)?[^/]+/.exec(path)[0]);
  expect(new Set(imported)).toEqual(
    new Set(Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies })),
  );
});

test("the Worker holds nothing of the command, and no package twice", () => {
  const [{ inputs }] = Object.values(metafileOf(["src/worker.ts"]).outputs);
  const files = Object.keys(inputs).filter((file) => inputs[file].bytesInOutput > 0);
  expect(files).toContain("src/gate/gate.ts");
  expect(files.filter((file) => /^src\/cli\/|node_modules\/.*node_modules\//.test(file))).toEqual([]);
});

test("the lock names no registry", () => {
  expect(Object.values(lock.packages).filter(({ resolved }) => resolved)).toEqual([]);
});

test("each secret that the Deploy button asks for is described, and has no value to be deployed by mistake", () => {
  const lines = readFileSync(join(ROOT, ".dev.vars.example"), "utf8").match(/^[^#\n].*/gm);
  expect(lines).toEqual(["ADMIN_TOKEN="]);
  expect(manifest.cloudflare.bindings.ADMIN_TOKEN.description).toContain("24");
});

import { globSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { ROOT } from "../demo/local-worker.ts";

/** What each zone or entry file may import, besides itself. */
const MAY_IMPORT = {
  core: [],
  gate: ["core"],
  analysis: ["core", "gate"],
  console: ["core", "gate", "analysis"],
  cli: ["core", "gate", "analysis"],
  "middleware.ts": ["core", "gate"],
  "index.ts": ["core", "gate", "middleware.ts"],
  "worker.ts": ["core", "gate", "console"],
};
const SRC = join(ROOT, "src");

function breach(file, specifier) {
  const [from] = file.split("/");
  if (specifier.startsWith("node:")) return from !== "cli";
  if (specifier.startsWith("cloudflare:")) return from !== "worker.ts";
  if (!specifier.startsWith(".") || specifier.endsWith("/package.json")) return false;
  const [to] = relative(SRC, join(SRC, dirname(file), specifier)).split("/");
  return !(from in MAY_IMPORT) || (to !== from && !MAY_IMPORT[from].includes(to));
}

test("no file imports from a zone below its own, or a runtime that is not its own", () => {
  const imports = globSync("**/*.{ts,tsx}", { cwd: SRC }).flatMap((file) =>
    [
      ...readFileSync(join(SRC, file), "utf8").matchAll(
        /(?:^import|^(?:import|export|\}).* from|\bimport\() ?"([^"]+)"/gm,
      ),
    ].map(([, specifier]) => [file, specifier]),
  );
  expect(imports.length).toBeGreaterThan(500);
  expect(imports.filter(([file, specifier]) => breach(file, specifier))).toEqual([]);
});

test.each([
  ["core/policy/marks.ts", "../../gate/gate.ts"],
  ["cli/main.ts", "../console/ledger/history.ts"],
  ["index.ts", "./analysis/lint/lint.ts"],
  ["console/ledger/history.ts", "cloudflare:workers"],
  ["gate/gate.ts", "node:crypto"],
  ["new-folder/a.ts", "../core/time.ts"],
])("%s may not import %s", (file, specifier) => expect(breach(file, specifier)).toBe(true));

/** The files and packages that are loaded with a file, without any `import()`. */
function loadedWith(entry) {
  const options = { absWorkingDir: ROOT, bundle: true, format: "esm", write: false, metafile: true };
  const { inputs } = buildSync({ ...options, entryPoints: [entry], packages: "external" }).metafile;
  const loaded = new Set([entry]);
  for (const file of loaded)
    for (const { path, kind } of inputs[file]?.imports ?? [])
      if (kind === "import-statement") loaded.add(path);
  return [...loaded];
}

test("an isolate that serves the site loads only core/ and gate/, and none of their heavy parts", () => {
  const loaded = loadedWith("src/worker.ts");
  expect(loaded).toContain("src/gate/gate.ts");
  expect(loaded.filter((file) => !/^src\/(?:core|gate)\//.test(file)).sort()).toEqual([
    "cloudflare:workers",
    "package.json",
    "src/worker.ts",
    "structured-headers",
  ]);
  expect(
    loaded.filter((file) => /robots\/parse|paywall\/|feeds\/listing|verify\/signature\.ts/.test(file)),
  ).toEqual([]);
});

test("the sign-in page loads neither JSX nor analysis/, and the public routes not even Hono", () => {
  const loaded = loadedWith("src/console/worker-app.ts");
  expect(loaded).toContain("src/console/api/sign-in.ts");
  expect(loaded.filter((file) => /\.tsx$|^src\/analysis\//.test(file))).toEqual([]);
  expect(
    loadedWith("src/console/api/public-routes.ts").filter((file) => /^hono|^src\/analysis\//.test(file)),
  ).toEqual([]);
});

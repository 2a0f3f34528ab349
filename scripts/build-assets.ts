// Turns the dashboard's CSS, script and icon into a module of strings. A `.css` or `?raw` import would
// come out empty in a user's own wrangler project.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";

const dashboard = join(import.meta.dirname, "../src/console/dashboard");

function bundle(name: string): string {
  const { outputFiles } = buildSync({
    entryPoints: [join(dashboard, "browser", name)],
    bundle: true,
    minify: true,
    write: false,
    format: "esm",
  });
  return outputFiles[0]?.text ?? "";
}

const assets = {
  STYLES: bundle("styles.css"),
  SCRIPT: bundle("script.ts"),
  ICON: readFileSync(join(dashboard, "browser/icon.svg"), "utf8"),
};
const DIGEST = createHash("sha256").update(JSON.stringify(assets)).digest("hex").slice(0, 12);
const lines = Object.entries({ ...assets, DIGEST }).map(
  ([name, text]) => `export const ${name}: string = ${JSON.stringify(text)};\n`,
);
writeFileSync(join(dashboard, "assets.generated.ts"), lines.join(""));

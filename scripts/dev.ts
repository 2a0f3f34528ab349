// `npm run dev -- https://example.com`: the Worker on this machine, in front of a real site, with the real feeds.
import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { join } from "node:path";

const [first = "", ...rest] = process.argv.slice(2);
const hasSite = first !== "" && !first.startsWith("-");
const origin = hasSite ? first : process.env.ORIGIN;
if (!origin) {
  console.error("Name the site to stand in front of:\n\n  npm run dev -- https://example.com\n");
  process.exit(2);
}

const token = process.env.ADMIN_TOKEN ?? randomBytes(18).toString("base64url");
console.log(`In front of ${origin}. The dashboard is at /_crawlgate/, and the admin token is ${token}`);
const wrangler = join(import.meta.dirname, "../node_modules/wrangler/bin/wrangler.js");
const flags = [
  "--var",
  `ORIGIN:${origin}`,
  "--var",
  `ADMIN_TOKEN:${token}`,
  ...(hasSite ? rest : process.argv.slice(2)),
];
process.exit(spawnSync(process.execPath, [wrangler, "dev", ...flags], { stdio: "inherit" }).status ?? 1);

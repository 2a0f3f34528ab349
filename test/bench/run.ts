// `npm run bench`, or `npm run bench -- requests cold` for some of it. docs/performance.md gives the method.
import "../../scripts/build.ts";
import { cpus } from "node:os";
import { bundleWorker } from "../../demo/local-worker.ts";
import { benchAudit } from "./audit.ts";
import { benchCold } from "./cold.ts";
import { benchCommands } from "./commands.ts";
import { benchDashboard } from "./dashboard.ts";
import { benchMemory } from "./memory.ts";
import { benchParts } from "./parts.ts";
import { benchPaywall } from "./paywall.ts";
import { benchReplay } from "./replay.ts";
import { benchRequests } from "./requests.ts";
import { benchRobots } from "./robots.ts";
import { benchValidation } from "./validation.ts";

const BENCHES = {
  requests: benchRequests,
  audit: benchAudit,
  cold: benchCold,
  commands: benchCommands,
  dashboard: benchDashboard,
  memory: benchMemory,
  parts: benchParts,
  paywall: benchPaywall,
  replay: benchReplay,
  robots: benchRobots,
  validation: benchValidation,
};
// Where a test has a smaller size for everyday runs, the benchmark takes the full one.
process.env.CRAWLGATE_FULL = "1";
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHES);
if (process.platform !== "linux" || names.some((name) => !(name in BENCHES))) {
  console.error(`The benchmark runs on Linux, and its parts are: ${Object.keys(BENCHES).join(", ")}.`);
  process.exit(2);
}

console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}`);
const worker = await bundleWorker();
for (const name of names) await BENCHES[name](worker);

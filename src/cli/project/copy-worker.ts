// A project's build step. wrangler uploads modules apart only from a folder of the project's own.
import { cpSync, rmSync } from "node:fs";

const FOLDER = ".wrangler/crawlgate";

rmSync(FOLDER, { recursive: true, force: true });
// Built, this file is dist/copy-worker.js.
cpSync(new URL("worker", import.meta.url), FOLDER, { recursive: true });

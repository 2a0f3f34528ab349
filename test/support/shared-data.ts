import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../demo/local-worker.ts";

/** Other people's real data, which is not part of the project. Tests that need it are skipped without it. */
export const DATA = process.env.CRAWLGATE_DATA ?? join(ROOT, "../shared/data");
export const hasData = existsSync(DATA);

export const dataFile = (name) => readFileSync(join(DATA, name));
export const dataLines = (name) => dataFile(name).toString().split("\n").filter(Boolean);
export const dataRecords = (name) => dataLines(name).map((line) => JSON.parse(line));

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { ROOT } from "../../demo/local-worker.ts";

/** A folder for one test, with these files in it. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "crawlgate-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(
      join(folder, name),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content, null, 2),
    );
  }
  return folder;
}

export async function runProgram(program, args, { cwd, input, env } = {}) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env } });
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, "close"),
  ]);
  return { code, stdout, stderr };
}

/** Runs the built command. Its fetches to anywhere but loopback go to `outside`, a `host:port`, or fail. */
export async function crawlgate(cwd, args, { outside = "", ...options } = {}) {
  const node = ["--import", join(import.meta.dirname, "divert-fetch.js"), join(ROOT, "dist/cli.js")];
  const result = await runProgram(process.execPath, [...node, ...args], {
    cwd,
    ...options,
    env: { OUTSIDE: outside, ...options.env },
  });
  return args.includes("--json") ? { ...result, json: JSON.parse(result.stdout) } : result;
}

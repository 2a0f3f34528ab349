import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import * as v from "valibot";
import type { Policy } from "../core/policy/policy.ts";
import type { Revision } from "../gate/policy-store.ts";
import { writeText } from "./policy-file.ts";

/** For each gate, the policy that it and the file last had in common. */
const Lock = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    format: v.literal(1),
    gates: v.record(v.string(), v.object({ revision: v.number(), digest: v.string() })),
  }),
);

export async function readLock(file: string): Promise<v.InferOutput<typeof Lock>["gates"]> {
  const lock = v.safeParse(Lock, await readFile(`${file}.lock`, "utf8").catch(() => ""));
  return lock.success ? lock.output.gates : {};
}

export async function writeLock(file: string, origin: string, { revision, policy }: Revision): Promise<void> {
  const gates = { ...(await readLock(file)), [origin]: { revision, digest: digestOf(policy) } };
  await writeText(`${file}.lock`, `${JSON.stringify({ format: 1, gates }, null, 2)}\n`);
}

/**
 * The same for policies that differ only in order or in spelling out defaults.
 * Lock files hold it, so the lines that it is taken of are part of their format and must not change.
 */
export function digestOf({ version: _, mode = "enforce", feedUrls = {}, ...rest }: Policy): string {
  const fields = { ...rest, feedUrls: Object.entries(feedUrls).map(([id, url]) => ({ [id]: url })) };
  const lines = Object.entries(fields).flatMap(([field, values = []]) =>
    [values].flat().map((value) => `+ ${field}: ${JSON.stringify(value)}`),
  );
  if (mode !== "enforce") lines.push('- mode: "enforce"', `+ mode: "${mode}"`);
  return createHash("sha256").update(lines.sort().join("\n")).digest("hex");
}

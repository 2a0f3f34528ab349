import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import * as v from "valibot";
import { MAX_TEXT_BYTES, type PolicyText, readPolicyBytes } from "../core/policy/input/policy-text.ts";
import type { PolicyIssue } from "../core/policy/input/validate.ts";
import type { Policy } from "../core/policy/policy.ts";
import type { Revision } from "../gate/policy-store.ts";
import { type Outcome, onFile } from "./command.ts";

/** Reads one byte past the limit at most, so that a huge file is refused as quickly as a small one. */
export function readUpTo(file: string, limit: number): Promise<Uint8Array> {
  return onFile(file, buffer(createReadStream(file, { end: limit })));
}

export async function readPolicyFile(file: string): Promise<PolicyText> {
  return readPolicyBytes(await readUpTo(file, MAX_TEXT_BYTES));
}

export function writeText(file: string, text: string): Promise<void> {
  return onFile(file, writeFile(file, text));
}

export function formatPolicy(policy: Policy, $schema?: string): string {
  return `${JSON.stringify({ $schema, ...policy }, null, 2)}\n`;
}

/** `file:line`, which editors and CI turn into a link. */
export function place(file: string, line: number | undefined): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function invalid(file: string, issues: readonly PolicyIssue[]): Outcome {
  const lines = issues.map(
    ({ line, path, message }) => `${place(file, line)}: error: ${path ? `${path}: ` : ""}${message}`,
  );
  return { json: { file, valid: false, issues }, lines, hasFailed: true };
}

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
export function digestOf({
  version: _,
  mode = "enforce",
  feedUrls = {},
  canonicals = {},
  ...rest
}: Policy): string {
  const fields = {
    ...rest,
    canonicals: Object.entries(canonicals),
    feedUrls: Object.entries(feedUrls).map(([id, url]) => ({ [id]: url })),
  };
  const lines = Object.entries(fields).flatMap(([field, values = []]) =>
    [values].flat().map((value) => `+ ${field}: ${JSON.stringify(value)}`),
  );
  if (mode !== "enforce") lines.push('- mode: "enforce"', `+ mode: "${mode}"`);
  return createHash("sha256").update(lines.sort().join("\n")).digest("hex");
}

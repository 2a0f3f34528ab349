import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { MAX_TEXT_BYTES, type PolicyText, readPolicyBytes } from "../core/policy/input/policy-text.ts";
import type { PolicyIssue } from "../core/policy/input/validate.ts";
import type { Policy } from "../core/policy/policy.ts";
import { fileFailure, type Outcome } from "./command.ts";

/** Reads one byte past the limit at most, so that a huge file is refused as quickly as a small one. */
export function readUpTo(file: string, limit: number): Promise<Uint8Array> {
  return buffer(createReadStream(file, { end: limit })).catch((error: unknown) => {
    throw fileFailure(file, error);
  });
}

export async function readPolicyFile(file: string): Promise<PolicyText> {
  return readPolicyBytes(await readUpTo(file, MAX_TEXT_BYTES));
}

export function writeText(file: string, text: string): Promise<void> {
  return writeFile(file, text).catch((error: unknown) => {
    throw fileFailure(file, error);
  });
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

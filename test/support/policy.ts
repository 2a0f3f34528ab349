import { CompiledPolicy } from "../../src/core/policy/compile.ts";
import { validatePolicy } from "../../src/core/policy/input/validate.ts";
import { servedRobots } from "../../src/core/policy/robots-rules.ts";

export const bytesOf = (text) => (typeof text === "string" ? new TextEncoder().encode(text) : text);
export const textOf = (bytes) => new TextDecoder().decode(bytes);

/** Validates and compiles rules, with the rest of a policy if there is more. */
export function compile(rules, more = {}) {
  const { policy, issues } = validatePolicy({ version: 1, rules, ...more });
  if (!policy) throw new Error(JSON.stringify(issues));
  return new CompiledPolicy(policy);
}

export const merge = (site, policy) => servedRobots(policy, "site.example", bytesOf(site));

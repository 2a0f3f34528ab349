import { CompiledPolicy } from "../../src/policy/compile.ts";
import { demandsFor } from "../../src/policy/demands.ts";
import { validatePolicy } from "../../src/policy/validate.ts";
import { mergeRobots } from "../../src/robots/merge.ts";

export const bytesOf = (text) => (typeof text === "string" ? new TextEncoder().encode(text) : text);
export const textOf = (bytes) => new TextDecoder().decode(bytes);

/** Validates and compiles rules, with the rest of a policy if there is more. */
export function compile(rules, more = {}) {
  const { policy, issues } = validatePolicy({ version: 1, rules, ...more });
  if (!policy) throw new Error(JSON.stringify(issues));
  return new CompiledPolicy(policy);
}

export function merge(site, policy, host = "site.example") {
  const demands = demandsFor(policy, host);
  return demands
    ? mergeRobots(bytesOf(site), demands)
    : { bytes: bytesOf(site), added: [], losses: [], isTooLarge: false };
}

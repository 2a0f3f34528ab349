import { FLAGS, loosenessOf, nameOf } from "../../../core/policy/directives.ts";
import { KIND_NAMES } from "../../../core/policy/file-type.ts";
import type { Rule } from "../../../core/policy/policy.ts";
import { SWITCHES } from "../../../core/policy/policy.ts";
import type { Form } from "../parts/fields.tsx";
import { PATH_FIELDS, pathLines } from "./rule-paths.ts";

/** The keys of a rule that are one field each, of the same name. */
export const SINGLE_FIELDS = ["note", "host", ...SWITCHES] as const;

/** A rule as the form's fields. rule-form.ts reads them back. */
export function valuesFromRule(rule: Rule): URLSearchParams {
  const values = new URLSearchParams();
  for (const key of SINGLE_FIELDS) if (rule[key] !== undefined) values.set(key, String(rule[key]));
  for (const field of PATH_FIELDS) values.set(field, [...pathLines(rule, field).keys()].join("\n"));
  values.set(
    "header",
    Object.entries(rule.header ?? {})
      .map(([name, value]) => `${name}: ${value}`)
      .join("\n"),
  );
  for (const crawler of rule.crawlers ?? []) values.append("crawlers", crawler);
  const isKind = (type: string): boolean => (KIND_NAMES as string[]).includes(type);
  for (const kind of rule.types?.filter(isKind) ?? []) values.append("types", kind);
  values.set("mediaTypes", rule.types?.filter((type) => !isKind(type)).join(", ") ?? "");
  // A field holds one value. Of two in one rule, the stricter is the one that is sent.
  for (const directive of rule.directives ?? []) {
    const name = nameOf(directive);
    if (Object.hasOwn(FLAGS, name)) values.append("directives", name);
    else if (!values.has(name) || loosenessOf(directive) < loosenessOf(`${name}:${values.get(name)}`))
      values.set(name, directive.slice(name.length + 1));
  }
  if (rule.rateLimit) {
    const { perMinute, until } = rule.rateLimit;
    values.set("perMinute", String(perMinute));
    if (until) values.set("until", until);
    else values.set("hasNoEnd", "true");
  }
  return values;
}

/** A folded section opens when something in it is filled in or wrong. */
export function isInUse({ values, errors }: Form, names: readonly string[]): boolean {
  return names.some((name) => values.get(name) || errors?.has(name));
}

import * as v from "valibot";
import { isObject } from "../../collections.ts";
import { pathStartOf } from "../../location.ts";
import { canonical } from "../../robots/pattern.ts";
import { absoluteOn } from "../canonicals.ts";
import { LIMITS } from "../policy.ts";
import { readUrl, spellingsOf } from "./path.ts";
import type { Reading } from "./reading.ts";
import { fault } from "./reading.ts";
import { dictionary, text } from "./schema-parts.ts";
import { readTermsUrl } from "./values.ts";

/** Reads a key of `canonicals` as an exact page, and spells it as a request's target is spelled. */
export function readCanonicalKey(typed: string): Reading {
  if (WITH_HOST.test(typed.trim())) return fault(typed, "starts with a host name. Give only the file's path");
  const path = readUrl(typed);
  return typeof path === "string" ? readUrl(canonical(path)) : path;
}

const WITH_HOST = /^(?:https?:\/\/|[\w-]+(?:\.[\w-]+)+\/)/i;

/** Reads a canonical path or URL. Whatever passes is safe between the angle brackets of a `Link` header. */
export function readCanonical(typed: string): Reading {
  const written = typed.trim();
  if (written.includes("#")) return fault(written, 'holds a "#", and a canonical cannot have a fragment');
  const isPath = /^\/(?!\/)/.test(written);
  const path = isPath ? readUrl(written) : "";
  if (typeof path !== "string") return path;
  if (!isPath && !WITH_HOST.test(written))
    return fault(written, "is neither a path such as /page nor a whole URL such as https://example.com/page");
  const href = readTermsUrl(isPath ? absoluteOn("host", path) : written);
  if (typeof href !== "string") return href;
  if (href.includes('"')) return fault(written, "has a quotation mark in its host name");
  return isPath ? href.slice(pathStartOf(href)) : href;
}

export const canonicalsSchema: v.GenericSchema<unknown, Record<string, string>> = v.pipe(
  v.unknown(),
  v.rawTransform(({ dataset: { value }, addIssue }) => {
    if (!isObject(value) || Object.keys(value).length > LIMITS.canonicals) return value;
    const spelled = new Map<string, unknown>();
    for (const [typed, target] of Object.entries(value)) {
      for (const spelling of spellingsOf(typed)) {
        const reading = readCanonicalKey(spelling);
        const key = typeof reading === "string" ? reading : spelling;
        if (spelled.has(key) && spelled.get(key) !== target)
          addIssue({ input: fault(typed, "is listed twice, in two spellings, with different canonicals") });
        spelled.set(key, target);
      }
    }
    return Object.fromEntries(spelled);
  }),
  dictionary(readCanonicalKey, text(readCanonical, ["/reports/2026"]), undefined, LIMITS.canonicals),
);

import { type PreferenceField, TDMREP } from "../../../core/crawlers/signals.ts";
import { readStatement } from "../../../core/robots/preferences.ts";
import { quote } from "../../../core/words.ts";
import { allowedBy, FIELDS, usesByKey } from "../signals/fields.ts";
import { isTdmValue, tdmStatements } from "../signals/tdmrep.ts";
import type { Situation } from "../situation.ts";
import type { Warning } from "./warning.ts";

/** The site's own signals about AI use that say nothing as they are written. */
export function* signalWarnings({ page, robots, tdmFile, outcome }: Situation): Generator<Warning> {
  const { target } = outcome.location;
  const warning = (message: string): Warning => ({ code: "signal-unreadable", message });
  for (const { field } of FIELDS) {
    const { name, keys, yes, no, isCaseSensitive } = field;
    const header = page.headers.get(name);
    const written = [
      ...(header ? [{ place: `The site's ${name} header`, value: header }] : []),
      ...robots.own.groups
        .flatMap(({ extras }) => extras.filter(({ key }) => key === name.toLowerCase()))
        .map(({ line, value }) => ({ place: `${name} on line ${line} of robots.txt`, value })),
    ];
    for (const { place, value } of written.filter(({ value }) => hasSlip(value, field)))
      yield warning(
        `${place} says ${quote(value)}, which is not read as it was meant. It takes a comma list with ${yes} or ${no}${isCaseSensitive ? ", all in lower case" : ""}, as in ${keys.aiTraining}=${no}.`,
      );
  }
  if (tdmFile.hasSlips)
    yield warning(
      `${TDMREP.file} has entries that cannot be read. It must be a JSON list in which each has a location, and a ${TDMREP.key} of 1 or 0.`,
    );
  for (const { cause } of tdmStatements(page, tdmFile, target).filter((each) => !isTdmValue(each)))
    yield warning(`TDMRep takes only 1 or 0, so this reserves nothing: ${cause.text}`);
}

/** It cannot be read at all, or it mentions a use and comes to neither yes nor no about it. */
function hasSlip(value: string, field: PreferenceField): boolean {
  const statement = readStatement(field, value);
  const allowed = allowedBy(statement, field);
  const words: string[] = value.toLowerCase().match(/[^\s=,;:]+/g) ?? [];
  return (
    !statement ||
    usesByKey(field).some(([key, uses]) => words.includes(key) && !uses.some((use) => allowed.has(use)))
  );
}

import type { Use } from "../../../core/crawlers/crawler.ts";
import {
  type PreferenceField,
  SIGNAL_NAMES,
  SIGNALS,
  type SignalName,
} from "../../../core/crawlers/signals.ts";
import { groupsFor, type Reader } from "../../../core/robots/match.ts";
import type { Extra, RobotsFile } from "../../../core/robots/parse.ts";
import { type Statement, statementsAt, statementsIn } from "../../../core/robots/preferences.ts";

/** The signals that are a field of robots.txt or a header: Content-Signal and Content-Usage. */
export const FIELDS: readonly { signal: SignalName; field: PreferenceField }[] = SIGNAL_NAMES.flatMap(
  (signal) => {
    const { field } = SIGNALS[signal];
    return field ? [{ signal, field }] : [];
  },
);

export function usesByKey({ keys }: PreferenceField): [key: string, uses: Use[]][] {
  return [
    [keys.aiTraining, ["train"]],
    [keys.aiAnswers, ["aiAnswers"]],
    ["search", ["index", "snippet"]],
  ];
}

/** Whether each use that a statement speaks of is allowed. */
export function allowedBy(statement: Statement | undefined, field: PreferenceField): Map<Use, boolean> {
  return new Map(
    usesByKey(field).flatMap(([key, uses]) => {
      const value = statement?.values.get(key);
      return value === field.yes || value === field.no ? uses.map((use) => [use, value === field.yes]) : [];
    }),
  );
}

/** The lines of a reader's group that apply to a URL. */
export function fieldLines(
  file: RobotsFile,
  reader: Reader,
  field: PreferenceField,
  target: string,
): (Extra & { readonly allows: ReadonlyMap<Use, boolean> })[] {
  const statements = groupsFor(file, reader).groups.flatMap(({ extras }) => statementsIn(field, extras));
  return statementsAt(statements, target).map((each) => ({ ...each.line, allows: allowedBy(each, field) }));
}

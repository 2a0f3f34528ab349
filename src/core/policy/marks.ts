import { BoundedMap, remember } from "../collections.ts";
import type { Clause, CompiledPolicy, CompiledRule } from "./compile.ts";
import { isOfTypes, mediaTypeOf, type ResponseHead } from "./file-type.ts";
import { SWITCHES, signalsOf } from "./policy.ts";
import { restrictionsInForce } from "./precedence.ts";
import { type Selections, type TagLine, tagLines } from "./tag-lines.ts";

/** What the policy adds to one response. It depends on the URL and the response, never on who asks. */
export type Marks = Readonly<{
  lines: readonly TagLine[];
  /** The headers of the policy's signals, such as `tdm-reservation`. Each replaces the origin's own. */
  headers: readonly (readonly [name: string, value: string])[];
  /** The URL for `Link: rel="canonical"`. It is a mark even where the origin names its own, which is then sent alone. */
  canonical?: string;
  /** The rule that puts the response behind a paywall, if one does. */
  paywallRule?: CompiledRule;
  /** The paywall is said by markup in the page. Otherwise `lines` say it. */
  hasMarkup: boolean;
}>;

/** A response behind a paywall has two sets of marks, since not every body can take the markup. */
export type PossibleMarks = Readonly<{
  ifMarkupFits?: Marks;
  otherwise: Marks;
}>;

/** One way to read a URL: its canonical path and query, and the clauses that match those. */
export type Spelling = Readonly<{
  target: string;
  clauses: readonly Clause[];
}>;

const NO_MARKS: PossibleMarks = { otherwise: { lines: [], headers: [], hasMarkup: false } };
const remembered = new WeakMap<CompiledPolicy, BoundedMap<string, PossibleMarks>>();

export function marksFor(
  policy: CompiledPolicy,
  spellings: readonly Spelling[],
  response: ResponseHead,
): PossibleMarks {
  if (spellings.every(({ clauses }) => clauses.length === 0)) return NO_MARKS;
  const selections = spellings.map((spelling) => selectingClauses(spelling, response));
  // Sites have many URLs and few combinations of rules.
  const known = remember(remembered, policy, () => new BoundedMap(512));
  let key = "";
  for (const clauses of selections) key = clauses.reduce((text, { id }) => `${text} ${id}`, `${key},`);
  return remember(known, key, () => resolve(selections, policy));
}

/** Of the clauses that match a URL, those whose `types` and `header` take in its response. */
export function selectingClauses({ clauses, target }: Spelling, response: ResponseHead): Clause[] {
  let mediaType: string | undefined;
  return clauses.filter(({ rule }) => {
    const { types, header } = rule.source;
    if (header && headersSent(header, response).length < Object.keys(header).length) return false;
    if (!types) return true;
    mediaType ??= mediaTypeOf(response, target);
    return isOfTypes(types, mediaType, target);
  });
}

/** Those of a rule's headers that a response has, in any case. */
export function headersSent(
  wanted: Readonly<Record<string, string>>,
  { headers }: ResponseHead,
): [string, string][] {
  return Object.entries(wanted).filter(
    ([name, value]) => headers.get(name)?.toLowerCase() === value.toLowerCase(),
  );
}

function resolve(selections: Selections, policy: CompiledPolicy): PossibleMarks {
  const headers = reservationHeaders(selections, policy);
  const [paywall] = selections.flatMap((clauses) => restrictionsInForce(clauses, "paywalled", "*"));
  const marksWith = (hasMarkup: boolean): Marks => {
    const inHeaders = SWITCHES.filter((setting) => !hasMarkup || setting !== "paywalled");
    return { lines: tagLines(selections, policy, inHeaders), headers, paywallRule: paywall?.rule, hasMarkup };
  };
  return { ifMarkupFits: paywall && marksWith(true), otherwise: marksWith(false) };
}

/** An exception sends no `0`, which would override whatever the site's own tdmrep.json reserves there. */
function reservationHeaders(selections: Selections, { source }: CompiledPolicy): Marks["headers"] {
  return signalsOf(source).flatMap(({ reservation }): Marks["headers"] => {
    if (!reservation) return [];
    const { setting, key, policyKey } = reservation;
    if (selections.every((clauses) => restrictionsInForce(clauses, setting, "*").length === 0)) return [];
    return source.tdmPolicyUrl
      ? [
          [key, "1"],
          [policyKey, source.tdmPolicyUrl],
        ]
      : [[key, "1"]];
  });
}

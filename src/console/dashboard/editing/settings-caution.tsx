import type { Child } from "hono/jsx";
import { compareAddresses, parseAddress } from "../../../core/address.ts";
import { formatPrefix, parsePrefix } from "../../../core/prefix.ts";
import { count } from "../../../core/words.ts";
import { addressesIn } from "./address-list.ts";
import { crawlerRows } from "./settings-values.ts";

const MAX_SHOWN = 20;

/**
 * Warns of ranges such as `198.51.100.7/8`, where one address may have been meant. Only the form can tell,
 * since the policy keeps `198.0.0.0/8`.
 */
export function widenedRangesCaution(values: URLSearchParams): Child {
  const lists = [
    "trustedIps",
    ...crawlerRows(values).flatMap(({ row, typed }) => (typed ? `ranges-${row}` : [])),
  ];
  const sentences = lists
    .flatMap((name) => addressesIn(values.get(name)))
    .flatMap((each) => widening(each) ?? []);
  if (sentences.length === 0) return undefined;
  return (
    <>
      <strong>Check {count(sentences.length, "range")} that may be wider than you meant.</strong>
      <ul>
        {sentences.slice(0, MAX_SHOWN).map((sentence) => (
          <li>{sentence}</li>
        ))}
      </ul>
    </>
  );
}

function widening(typed: string): string | undefined {
  const [written = ""] = typed.split("/", 1);
  const [address, prefix] = [parseAddress(written), parsePrefix(typed)];
  if (!address || !prefix || compareAddresses(address, prefix.first) === 0) return undefined;
  const size =
    prefix.first.length === 1 ? count(2 ** (32 - prefix.bits), "address", "addresses") : "a whole network";
  return `${typed} is saved as ${formatPrefix(prefix)}, which is ${size}. For that one address, write just ${written}.`;
}

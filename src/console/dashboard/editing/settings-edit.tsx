import type { Child, FC } from "hono/jsx";
import {
  mergeSettings,
  type Setting,
  type Settings,
  settingsOf,
  takingFrom,
  withSettings,
} from "../../../analysis/changes/concurrent-edits.ts";
import { editOf } from "../../../analysis/changes/difference.ts";
import { compareAddresses, parseAddress } from "../../../core/address.ts";
import type { CustomCrawler } from "../../../core/crawlers/catalogue.ts";
import { ruleName } from "../../../core/policy/describe.ts";
import { type PolicyIssue, type Validated, validatePolicy } from "../../../core/policy/input/validate.ts";
import type { Policy } from "../../../core/policy/policy.ts";
import { formatPrefix, parsePrefix } from "../../../core/prefix.ts";
import { count, quote } from "../../../core/words.ts";
import type { Current } from "../../admin/revisions.ts";
import { FIELD_WORDS, PartsDiff } from "../parts/changes.tsx";
import { useForm } from "../parts/fields.tsx";
import { RuleLink, usePolicy } from "../parts/page-context.tsx";
import { CHOOSE_A_VERSION, type Edit, type Rebased, type Refusal, VersionChoice } from "./edit.tsx";
import {
  addressesIn,
  crawlerAt,
  crawlerRows,
  movedFeedsIn,
  settingsFromValues,
  valuesFromSettings,
} from "./settings-values.ts";

// The form lists each setting that two people changed as `disputed`. The answer for the first is `keep-0`, and so on.

export const SETTINGS_EDIT = { draft, rebase, fieldOf, wordsOf } satisfies Partial<Edit>;

function draft({ policy }: Current, values: URLSearchParams): Validated {
  const chosen = chosenSettings(policy, values);
  return "issues" in chosen ? chosen : validatePolicy(withSettings(policy, chosen));
}

/** The settings as typed, but for those where the other person's version was chosen. */
function chosenSettings(policy: Policy, values: URLSearchParams): Settings | Refusal {
  const typed = validatePolicy(settingsFromValues(values));
  if (!typed.policy) {
    const halves = halfMovedFeeds(values);
    const others = typed.issues.filter(({ path }) => halves.length === 0 || !path.startsWith("feedUrls"));
    return { issues: [...others, ...halves] };
  }
  const disputed = values.getAll("disputed");
  const answers = disputed.map((_, number) => `keep-${number}`);
  const issues = answers
    .filter((path) => !values.has(path))
    .map((path) => ({ path, message: CHOOSE_A_VERSION }));
  if (issues.length > 0) return { issues };
  const yielded = disputed.filter((_, number) => values.get(`keep-${number}`) === "theirs");
  return takingFrom(settingsOf(policy), yielded, settingsOf(typed.policy));
}

/** Lines of "Feeds that have moved" that lack the feed's name or its URL. */
function halfMovedFeeds(values: URLSearchParams): PolicyIssue[] {
  return movedFeedsIn(values)
    .filter(([id, url]) => !id || !url)
    .map(([id, url]) => ({
      path: "feedUrls",
      message: `The feed's ${id ? `URL is missing after ${quote(id)}` : `name is missing before ${quote(url)}`}. Write both, as in: applebot https://mirror.example/applebot.json`,
    }));
}

/** Fills the form with both people's changes, so that it shows just what saving it applies. */
function rebase(seen: Current, current: Current, sent: URLSearchParams): Rebased | Refusal {
  const mine = chosenSettings(seen.policy, sent);
  if ("issues" in mine) return mine;
  const { merged, disputed } = mergeSettings(settingsOf(seen.policy), mine, settingsOf(current.policy));
  const removed = [...settingsOf(current.policy)].flatMap(([key, { field, value }]) =>
    field === "customCrawlers" && !merged.has(key) ? [value as CustomCrawler] : [],
  );
  const values = valuesFromSettings(withSettings(current.policy, merged), removed);
  for (const key of disputed) values.append("disputed", key);
  return { values };
}

function fieldOf(issue: PolicyIssue, values: URLSearchParams, current: Current): string | undefined {
  const crawler = crawlerAt(issue, values);
  if (crawler) return `${crawler.key}-${crawler.row}`;
  const used = stillUsed(issue, current);
  if (!used) return /^[\w-]+/.exec(issue.path)?.[0];
  const place = crawlerRows(values).find(({ was }) => was === used.token);
  return place && `token-${place.row}`;
}

function wordsOf(issue: PolicyIssue, values: URLSearchParams, current: Current): Child {
  const used = stillUsed(issue, current);
  if (used) {
    return (
      <>
        {ruleName(used)} still uses {used.token}.{" "}
        <RuleLink index={used.index}>Change that rule first.</RuleLink>
      </>
    );
  }
  const crawler = crawlerAt(issue, values);
  if (crawler?.key === "token" && !crawler.typed?.token) return "A crawler needs the name in its user agent.";
  return issue.message.replace("custom crawler", "own crawler");
}

/** The rule that an issue is about, when the own crawler that it names has been removed or renamed. */
function stillUsed(
  { path }: PolicyIssue,
  { policy, compiled }: Current,
): { index: number; token: string } | undefined {
  const [, index, position] = /^rules\[(\d+)\]\.crawlers\[(\d+)\]/.exec(path) ?? [];
  const id = policy.rules?.[Number(index)]?.crawlers?.[Number(position)];
  const token = compiled.catalogue.crawlers.get(id ?? "")?.token;
  return token ? { index: Number(index), token } : undefined;
}

export const DisputedSettings: FC = () => {
  const form = useForm();
  const keys = form.values.getAll("disputed");
  if (keys.length === 0) return null;
  const typed = validatePolicy(settingsFromValues(form.values)).policy;
  const [mine, theirs] = [typed && settingsOf(typed), settingsOf(usePolicy().policy)];
  return (
    <>
      {keys.map((key, number) => {
        const [own, other] = [mine?.get(key), theirs.get(key)];
        const setting = own ?? other;
        const choices = {
          mine: mine && !own ? "Mine: remove it" : "Mine, as it is in the form below",
          theirs: other ? "Theirs" : "Theirs: remove it",
        };
        return (
          <VersionChoice name={`keep-${number}`} subject={setting ? nameOf(setting) : key} choices={choices}>
            {mine && setting && (
              <PartsDiff edited={editOf(setting.field, other?.value ?? {}, own?.value ?? {})} />
            )}
          </VersionChoice>
        );
      })}
    </>
  );
};

function nameOf({ field, value }: Setting): string {
  return field === "customCrawlers" ? (value as CustomCrawler).token : `the ${FIELD_WORDS[field]}`;
}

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

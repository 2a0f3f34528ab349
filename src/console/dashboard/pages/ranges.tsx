import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { PURPOSE_WORDS } from "../../../core/policy/describe.ts";
import { count, quote } from "../../../core/words.ts";
import { currentFeedStatuses } from "../../admin/feeds.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import type { AdminEnv } from "../../api/answers.ts";
import {
  CAVEATS,
  DEFAULT_TABLE,
  FAMILIES,
  type Family,
  identifierOf,
  isRangeFormat,
  PUBLIC_CRAWLERS,
  RANGE_FORMATS,
  type RangeFormat,
  type Selection,
  selectRanges,
} from "../../api/ranges.ts";
import { to } from "../document.ts";
import { Card, Empty, Notice } from "../parts/basics.tsx";
import { Button } from "../parts/buttons.tsx";
import { Checks, Group, Select } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";

const FORMAT_WORDS: Readonly<Record<RangeFormat, string>> = {
  nginx: "nginx (geo)",
  nft: "nftables",
  csv: "Cloudflare list (CSV)",
  txt: "Text, a range on each line",
  json: "JSON",
};
const FAMILY_WORDS = { both: "IPv4 and IPv6", v4: "IPv4 only", v6: "IPv6 only" };
const FOLDERS: Partial<Record<RangeFormat, string>> = { nginx: "/etc/nginx", nft: "/etc" };

type Picked = Readonly<{ selection: Selection; format: RangeFormat; family: Family | undefined }>;

export const rangeRoutes = new Hono<AdminEnv>().get("/", async (c) => {
  const asked = new URL(c.req.url).searchParams;
  const values = asked.size ? asked : new URLSearchParams({ name: "search" });
  const { catalogue } = currentPolicy(c.env).compiled;
  const selection = selectRanges(values.getAll("name"), catalogue);
  const format = values.get("format") ?? "";
  const family = FAMILIES.find((each) => `v${each}` === values.get("family"));
  const picked: Picked = { selection, format: isRangeFormat(format) ? format : "nginx", family };
  const missingFeeds = (await currentFeedStatuses(c.env, catalogue))
    .filter(({ id, prefixCount }) => prefixCount === 0 && selection.feeds.some((feed) => feed.id === id))
    .map(({ id }) => id);
  const lead = "Crawlers' addresses, merged into one file that your server or firewall can load.";
  return page(
    c,
    { title: "Firewall lists", lead, form: { values } },
    <div class="columns">
      <Choices />
      <div id="list">
        <Result {...picked} missingFeeds={missingFeeds} origin={c.env.openedAt} />
      </div>
    </div>,
  );
});

const Choices: FC = () => {
  const listed = PUBLIC_CRAWLERS.filter(({ feeds, ranges }) => feeds?.length || ranges?.length);
  const tokens = listed.sort((a, b) => (a.id < b.id ? -1 : 1)).map(({ id, token }) => [id, token]);
  const hint =
    "A purpose leaves out addresses from which anyone can have a request sent, such as those of a testing tool.";
  return (
    <Card title="What to list">
      <form method="get" action={`${to("/crawlers/ranges")}#list`}>
        <Group name="purposes" label="Purposes" hint={hint}>
          <Checks name="name" options={PURPOSE_WORDS} />
        </Group>
        <Group name="crawlers" label="Crawlers" hint="Those whose operators publish their addresses.">
          <Checks name="name" options={Object.fromEntries(tokens)} class="names scrolls" />
        </Group>
        <Select name="format" label="Format" options={FORMAT_WORDS} />
        <Select name="family" label="Addresses" options={FAMILY_WORDS} />
        <Button look="primary">Show the URL and script</Button>
      </form>
    </Card>
  );
};

type ResultProps = Picked & Readonly<{ missingFeeds: readonly string[]; origin: string }>;

const Result: FC<ResultProps> = ({ selection, format, family, missingFeeds, origin }) => {
  const { names, unknownNames, crawlers } = selection;
  if (unknownNames[0])
    return <Notice tone="bad">{quote(unknownNames[0])} is neither a crawler nor a purpose.</Notice>;
  if (crawlers.length === 0) {
    return (
      <Card>
        <Empty title="No addresses to list">
          {names.length === 0
            ? "Tick at least one of the purposes or crawlers here."
            : "What you ticked brings no addresses."}
        </Empty>
        <RangeCaveats selection={selection} />
      </Card>
    );
  }
  const url = origin + to(`/ranges/crawlers/${encodeURI(names.join(","))}.${format}`, { family });
  const identifier = identifierOf(names, format);
  const file = `${FOLDERS[format] ?? "/var/lib"}/${identifier}.${format}`;
  const nftRule = (version: Family): string =>
    `add rule inet ${DEFAULT_TABLE} input ${version === "4" ? "ip" : "ip6"} saddr @${identifier}_v${version} tcp dport 443 accept`;
  return (
    <>
      <Card title="Its URL" note={`${count(crawlers.length, "crawler")}. It needs no sign-in.`}>
        <pre>
          <a href={url}>{url}</a>
        </pre>
        {missingFeeds.length > 0 && (
          <Notice tone="warn">
            There is no copy yet of {missingFeeds.join(", ")}. If one cannot be fetched, the URL answers 503
            and not a short list. See <a href={to("/crawlers/feeds")}>Address feeds</a>, or add{" "}
            <code>partial=1</code> to its query.
          </Notice>
        )}
        <RangeCaveats selection={selection} />
      </Card>
      <Card
        title="Keep it up to date"
        note="Save this as a file. Run it as root now, and every hour from cron."
      >
        <pre id="script">{refreshScript(url, format, file)}</pre>
      </Card>
      {format === "nginx" && (
        <Card title="Use it">
          <p>
            In the <code>http</code> block, this sets a variable to 1 for a listed address. Behind Cloudflare,
            have <code>real_ip_header</code> restore the client's address first.
          </p>
          <pre id="usage">{`geo $${identifier} {\n  default 0;\n  include ${file};\n}`}</pre>
        </Card>
      )}
      {format === "nft" && (
        <Card title="Use it">
          <p>
            Put this at the end of <code>nftables.conf</code>. For a table other than{" "}
            <code>inet {DEFAULT_TABLE}</code>, add <code>table=NAME</code> to the URL's query.
          </p>
          <pre id="usage">
            {[`include "${file}"`, ...(family ? [family] : FAMILIES).map(nftRule)].join("\n")}
          </pre>
        </Card>
      )}
      {format === "csv" && (
        <Card title="Use it">
          In Cloudflare's dashboard, make a list of IP addresses and upload the file to it. The list does not
          update itself.
        </Card>
      )}
    </>
  );
};

const CAVEAT_WORDS = [
  ["noList", CAVEATS.noList.words],
  [
    "leftOut",
    "Left out in whole or part, since anyone can have a request sent from their addresses (tick one to have it)",
  ],
  ["incomplete", CAVEATS.incomplete.words],
  ["steerable", CAVEATS.steerable.words],
] as const;
const MAX_NAMED_PER_OPERATOR = 3;

/** What a list of addresses does not promise. */
const RangeCaveats: FC<{ selection: Selection }> = ({ selection }) => (
  <>
    {CAVEAT_WORDS.filter(([key]) => selection[key].length > 0).map(([key, words]) => (
      <p class="hint">
        <strong>{words}:</strong> {namesOf(selection[key]).join(", ")}.
      </p>
    ))}
  </>
);

/** Crawlers by name. Many of one operator are counted, as in "21 Yandex crawlers". */
function namesOf(ids: readonly string[]): string[] {
  const crawlers = PUBLIC_CRAWLERS.filter(({ id }) => ids.includes(id));
  const names = crawlers.map(({ token, operator: { name } }) => {
    const { length } = crawlers.filter(({ operator }) => operator.name === name);
    return length > MAX_NAMED_PER_OPERATOR ? `${length} ${name} crawlers` : token;
  });
  return [...new Set(names)];
}

const REPLACE = 'mv "$new" "$file"';

/** How a downloaded file, `$new`, takes the place of `$file`. Any command that fails ends the script. */
const INSTALL: Partial<Record<RangeFormat, string>> = {
  nft: `nft -f "$new"\n${REPLACE}`,
  nginx: `[ ! -e "$file" ] || cp -p "$file" "$new.old"
${REPLACE}
if ! { nginx -t -q && nginx -s reload; }; then
  if [ -e "$new.old" ]; then mv "$new.old" "$file"; else rm "$file"; fi
  exit 1
fi`,
};

/** A shell script that keeps `file` up to date with `url`, and leaves it as it was if anything fails. */
export function refreshScript(url: string, format: RangeFormat, file: string): string {
  return `#!/bin/sh
# Refreshes a crawlgate address list. On any failure the old file stays.
set -eu
PATH=$PATH:/usr/sbin:/sbin
url='${url.replaceAll("'", "%27")}'
file=\${1:-${file}}

new=$(mktemp "$file.XXXXXX")
trap 'rm -f "$new" "$new.old"' EXIT
answer=$(curl -sS --max-time 60 -o "$new" -w '%{http_code} %{content_type}' "$url")
case $answer in
  "200 ${RANGE_FORMATS[format].mediaType}"*) ;;
  *) echo "$url answered $answer: $(head -c 300 "$new")" >&2; exit 1 ;;
esac
if cmp -s "$new" "$file"; then exit 0; fi

chmod 644 "$new"
${INSTALL[format] ?? REPLACE}
`;
}

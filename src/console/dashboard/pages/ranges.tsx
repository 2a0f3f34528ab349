import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { PURPOSES } from "../../../core/crawlers/crawler.ts";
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
import { CrawlerTabs } from "../parts/access.tsx";
import { Card, Empty, Notice } from "../parts/basics.tsx";
import { Choice, type Form, Group, Select } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";

const FORMAT_WORDS: Readonly<Record<RangeFormat, string>> = {
  nginx: "nginx (geo)",
  nft: "nftables",
  csv: "Cloudflare list (CSV)",
  txt: "Text, a range on each line",
  json: "JSON",
};
const FOLDERS: Readonly<Record<RangeFormat, string>> = {
  nginx: "/etc/nginx",
  nft: "/etc",
  csv: "/var/lib",
  txt: "/var/lib",
  json: "/var/lib",
};

type Picked = Readonly<{
  selection: Selection;
  format: RangeFormat;
  family: Family | undefined;
  missingFeeds: readonly string[];
  origin: string;
}>;

export const rangeRoutes = new Hono<AdminEnv>().get("/", async (c) => {
  const asked = new URL(c.req.url).searchParams;
  const values = asked.size ? asked : new URLSearchParams({ name: "search" });
  const { catalogue } = currentPolicy(c.env).compiled;
  const selection = selectRanges(values.getAll("name"), catalogue);
  const format = values.get("format") ?? "";
  const statuses = await currentFeedStatuses(c.env, catalogue);
  const choice: Picked = {
    selection,
    format: isRangeFormat(format) ? format : "nginx",
    family: FAMILIES.find((family) => `v${family}` === values.get("family")),
    missingFeeds: statuses
      .filter(({ id, prefixCount }) => prefixCount === 0 && selection.feeds.some((feed) => feed.id === id))
      .map(({ id }) => id),
    origin: c.env.openedAt,
  };
  return page(
    c,
    {
      title: "Firewall lists",
      section: "Crawlers",
      lead: "Crawlers' addresses, merged into one file that your server or firewall can load.",
      actions: <CrawlerTabs current="Firewall lists" />,
    },
    <div class="columns">
      <Choices form={{ values }} />
      <div id="list">
        <Result {...choice} />
      </div>
    </div>,
  );
});

const Choices: FC<{ form: Form }> = ({ form }) => (
  <Card title="What to list">
    <form method="get" action={`${to("/crawlers/ranges")}#list`}>
      <Group
        form={form}
        name="purposes"
        label="Purposes"
        hint="A purpose leaves out addresses from which anyone can have a request sent, such as those of a testing tool."
      >
        <div class="checks">
          {PURPOSES.map((purpose) => (
            <Choice form={form} name="name" value={purpose}>
              {PURPOSE_WORDS[purpose]}
            </Choice>
          ))}
        </div>
      </Group>
      <Group
        form={form}
        name="crawlers"
        label="Crawlers"
        hint="Those whose operators publish their addresses."
      >
        <div class="checks names">
          {PUBLIC_CRAWLERS.filter(({ feeds, ranges }) => feeds?.length || ranges?.length)
            .toSorted((a, b) => (a.id < b.id ? -1 : 1))
            .map(({ id, token }) => (
              <Choice form={form} name="name" value={id}>
                {token}
              </Choice>
            ))}
        </div>
      </Group>
      <Select form={form} name="format" label="Format" options={FORMAT_WORDS} />
      <Select
        form={form}
        name="family"
        label="Addresses"
        options={{ both: "IPv4 and IPv6", v4: "IPv4 only", v6: "IPv6 only" }}
      />
      <button type="submit" class="primary">
        Show the URL and script
      </button>
    </form>
  </Card>
);

const Result: FC<Picked> = ({ selection, format, family, missingFeeds, origin }) => {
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
  const file = `${FOLDERS[format]}/${identifier}.${format}`;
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
      <RangeUsage format={format} identifier={identifier} file={file} family={family} />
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

type Props = Readonly<{
  format: RangeFormat;
  family: Family | undefined;
  identifier: string;
  /** Where the refresh script keeps the list. */
  file: string;
}>;

/** How to have a server or firewall use a list of addresses. */
const RangeUsage: FC<Props> = ({ format, family, identifier, file }) => {
  if (format === "txt" || format === "json") return null;
  const rules = [
    ...(family === "6"
      ? []
      : [`add rule inet ${DEFAULT_TABLE} input ip saddr @${identifier}_v4 tcp dport 443 accept`]),
    ...(family === "4"
      ? []
      : [`add rule inet ${DEFAULT_TABLE} input ip6 saddr @${identifier}_v6 tcp dport 443 accept`]),
  ];
  return (
    <Card title="Use it">
      {format === "nginx" && (
        <>
          <p>
            In the <code>http</code> block, this sets a variable to 1 for a listed address. Behind Cloudflare,
            have <code>real_ip_header</code> restore the client's address first.
          </p>
          <pre id="usage">{`geo $${identifier} {\n  default 0;\n  include ${file};\n}`}</pre>
        </>
      )}
      {format === "nft" && (
        <>
          <p>
            Put this at the end of <code>nftables.conf</code>. For a table other than{" "}
            <code>inet {DEFAULT_TABLE}</code>, add <code>table=NAME</code> to the URL's query.
          </p>
          <pre id="usage">{[`include "${file}"`, ...rules].join("\n")}</pre>
        </>
      )}
      {format === "csv" && (
        <p>
          In Cloudflare's dashboard, make a list of IP addresses and upload the file to it. The list does not
          update itself.
        </p>
      )}
    </Card>
  );
};

const REPLACE = 'mv "$new" "$file"';

/** How a downloaded file, `$new`, takes the place of `$file`. Any command that fails ends the script. */
const INSTALL: Readonly<Record<RangeFormat, string>> = {
  txt: REPLACE,
  json: REPLACE,
  csv: REPLACE,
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
${INSTALL[format]}
`;
}

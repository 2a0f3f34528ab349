import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { PURPOSES } from "../../../core/crawlers/crawler.ts";
import { PURPOSE_WORDS } from "../../../core/policy/describe.ts";
import { count, quote } from "../../../core/words.ts";
import { currentFeedStatuses } from "../../admin/feeds.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import type { AdminEnv } from "../../api/context.ts";
import {
  FAMILIES,
  type Family,
  identifierOf,
  isRangeFormat,
  type RangeFormat,
} from "../../api/range-formats.ts";
import { PUBLIC_CRAWLERS, type Selection, selectRanges } from "../../api/range-selection.ts";
import { Card, Empty, Notice } from "../parts/basics.tsx";
import { CrawlerTabs } from "../parts/crawler-tabs.tsx";
import { Check, type Form, Group, Select } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";
import { to } from "../parts/links.ts";
import { RangeCaveats } from "../parts/range-caveats.tsx";
import { RangeUsage } from "../parts/range-usage.tsx";
import { refreshScript } from "../parts/refresh-script.ts";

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

interface Choice {
  readonly selection: Selection;
  readonly format: RangeFormat;
  readonly family: Family | undefined;
  readonly missingFeeds: readonly string[];
  readonly origin: string;
}

export const rangeRoutes = new Hono<AdminEnv>().get("/", async (c) => {
  const asked = new URL(c.req.url).searchParams;
  const values = asked.size ? asked : new URLSearchParams({ name: "search" });
  const { catalogue } = currentPolicy(c.env).compiled;
  const selection = selectRanges(values.getAll("name"), catalogue);
  const format = values.get("format") ?? "";
  const statuses = await currentFeedStatuses(c.env, catalogue);
  const choice: Choice = {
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
            <Check form={form} name="name" value={purpose}>
              {PURPOSE_WORDS[purpose]}
            </Check>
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
              <Check form={form} name="name" value={id}>
                {token}
              </Check>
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

const Result: FC<Choice> = ({ selection, format, family, missingFeeds, origin }) => {
  const { names, unknownNames, crawlers } = selection;
  if (unknownNames[0])
    return <Notice tone="bad">{quote(unknownNames[0])} is neither a crawler nor a purpose.</Notice>;
  if (crawlers.length === 0) {
    return (
      <Card>
        <Empty title="No addresses to list">Tick at least one of the purposes or crawlers here.</Empty>
      </Card>
    );
  }
  const url = origin + to(`/ranges/crawlers/${encodeURI(names.join(","))}.${format}`, { family });
  const file = `${FOLDERS[format]}/${identifierOf(names)}.${format}`;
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
      <RangeUsage format={format} identifier={identifierOf(names)} file={file} family={family} />
    </>
  );
};

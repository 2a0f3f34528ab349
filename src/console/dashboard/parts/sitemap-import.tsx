import type { FC } from "hono/jsx";
import { count } from "../../../core/words.ts";
import type { SitemapImport } from "../../ledger/stores.ts";
import { Ago, Notice } from "./basics.tsx";
import { PostForm } from "./fields.tsx";
import { to } from "./links.ts";

export const SitemapButton: FC<{ last: SitemapImport | null }> = ({ last }) => (
  <PostForm action={to(last?.pending.length ? "/urls/sitemaps/continue" : "/urls/sitemaps")}>
    <button type="submit" class={last && last.pending.length === 0 ? undefined : "primary"}>
      {last
        ? last.pending.length
          ? "Continue reading sitemaps"
          : "Read sitemaps again"
        : "Add the site's sitemaps"}
    </button>
  </PostForm>
);

export const SitemapResult: FC<{ last: SitemapImport; now: number }> = ({
  last: { startedAt, pending, read, listed, foreign, skipped, failed, failures },
  now,
}) => (
  <Notice tone={failures.length || pending.length ? "warn" : "good"}>
    <strong>
      {count(listed, "URL")} found in {count(read.length - failed, "sitemap")}
    </strong>
    , <Ago at={startedAt} now={now} />.
    {pending.length > 0 && ` There is more to read: ${count(pending.length, "sitemap")}.`}
    {foreign > 0 && ` Left out: ${count(foreign, "URL")} on other hosts.`}
    {skipped > 0 &&
      ` Left out: ${count(skipped, "entry that is not a whole URL", "entries that are not whole URLs")}.`}
    {failed > failures.length && ` ${count(failed, "sitemap")} could not be read. These are the first:`}
    {failures.length > 0 && (
      <ul>
        {failures.map(({ url, error }) => (
          <li>
            <code>{url}</code> was not read. {error}
          </li>
        ))}
      </ul>
    )}
    {listed === 0 && (
      <p>
        Sitemaps are found through lines such as <code>Sitemap: https://example.com/sitemap.xml</code> in the
        site's robots.txt.
      </p>
    )}
  </Notice>
);

import type { Context } from "hono";
import type { Child, FC } from "hono/jsx";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { VERSION } from "../../../core/platform.ts";
import { SPREADS_IN_MS } from "../../../gate/revalidation.ts";
import type { Admin } from "../../admin/admin.ts";
import type { Current } from "../../admin/revisions.ts";
import { documentOf, logo, to } from "../document.ts";
import { Notice, Tabs, type Tone } from "./basics.tsx";
import { Button } from "./buttons.tsx";
import { type Form, FormContext } from "./fields.tsx";
import { PageContext, useNow } from "./page-context.tsx";

export const SECTIONS = {
  Overview: "/",
  Rules: "/rules",
  Crawlers: "/crawlers",
  URLs: "/urls",
  Inspect: "/inspect",
  Activity: "/activity",
  History: "/history",
} as const;

type Section = keyof typeof SECTIONS;

/** The sections that have several pages, each by its title. */
const TABS: Partial<Record<Section, Readonly<Record<string, string>>>> = {
  Rules: {
    Rules: to("/rules"),
    Canonicals: to("/canonicals"),
    Settings: to("/settings"),
    "Import and export": to("/import"),
  },
  Crawlers: {
    Crawlers: to("/crawlers"),
    "Unknown bots": to("/crawlers/unknown"),
    "Address feeds": to("/crawlers/feeds"),
    "Firewall lists": to("/crawlers/ranges"),
  },
};

/** The section that a dashboard URL's path belongs to. */
export function sectionAt(path: string): Section {
  const first = to(`/${path.split("/")[2]}`);
  const hasIt = (name: Section): boolean => Object.values(TABS[name] ?? [to(SECTIONS[name])]).includes(first);
  return (Object.keys(SECTIONS) as Section[]).find(hasIt) ?? "Overview";
}

export type Frame = Readonly<{
  title: string;
  /** A sentence under the title. */
  lead?: Child;
  /** Controls beside the title. */
  actions?: Child;
  /** What has to be read before the page. */
  notice?: Child;
  status?: ContentfulStatusCode;
  /** The revision that the page shows, which its links and forms name. */
  current?: Current;
  /** What the page's fields show, if that is not the URL's query. */
  form?: Form;
  /** The page has a form to type in, which Back must bring back as it was left. */
  holdsEdit?: true;
}>;

export type PageResponse = Response | Promise<Response>;

export function page(c: Context, frame: Frame, content: Child): PageResponse {
  const { title, lead, actions, notice, status = 200, current } = frame;
  const section = sectionAt(c.req.path);
  const links = TABS[section];
  const tabs = links && Object.hasOwn(links, title) && <Tabs label={section} current={title} links={links} />;
  // A page that the Worker answers by itself has no caller, and no ledger to ask.
  const admin: Admin | undefined = "caller" in c.env ? c.env : undefined;
  // Back shows a stored copy without asking. With `no-store`, it would lose the form or ask to send it again.
  if (frame.holdsEdit || c.req.method === "POST") c.header("cache-control", "private, no-cache");
  const body = (
    <PageContext value={{ now: c.env.platform.now(), caller: admin?.caller, current }}>
      <a class="skip" href="#main">
        Skip to content
      </a>
      <TopBar section={section} />
      <main id="main">
        <div class="split heading">
          <div>
            <h1>{title}</h1>
            {lead && <p class="lead">{lead}</p>}
          </div>
          {(actions || tabs) && <div class="actions">{[actions, tabs]}</div>}
        </div>
        {admin?.caller.mayChange === false && (
          <Notice tone="plain">
            You are signed in with the read-only token. You can look at everything and preview a change, but
            not save it.
          </Notice>
        )}
        {admin && <SaveNotice admin={admin} saved={c.req.query("saved")} />}
        {notice}
        <FormContext value={frame.form ?? { values: new URL(c.req.url).searchParams }}>{content}</FormContext>
      </main>
      <footer class="aside">
        crawlgate {VERSION} · <a href={to("/ranges")}>Crawler addresses</a> ·{" "}
        <a href={to("/health")}>Health</a>
      </footer>
    </PageContext>
  );
  return c.html(documentOf(title, body), status);
}

const TopBar: FC<{ section: Section }> = ({ section }) => (
  <header class="top">
    <div>
      <a href={to("/")}>{logo()}</a>
      <nav aria-label="Main">
        {Object.entries(SECTIONS).map(([name, path]) => (
          <a href={to(path)} aria-current={name === section ? "page" : undefined}>
            {name}
          </a>
        ))}
      </nav>
      <form method="post" action={to("/sign-out")}>
        <Button look="quiet">Sign out</Button>
      </form>
    </div>
  </header>
);

/** The value of `?saved=` after a form that asked for what the policy already says. */
export const NOTHING_SAVED = "nothing";

/** What became of the save that `?saved=` names. Anyone can type that number, so the ledger is asked. */
const SaveNotice: FC<{ admin: Admin; saved: string | undefined }> = ({ admin: { ledger }, saved }) => {
  if (saved === NOTHING_SAVED)
    return <Outcome tone="plain">Nothing needed saving: the policy already says this.</Outcome>;
  const revision = Number(saved);
  if (!Number.isSafeInteger(revision) || !ledger.history.get(revision)) return null;
  const { revision: published, failures, error, triedAt } = ledger.publisher.state;
  const newest = ledger.history.latestNumber();
  const link = <a href={to(`/history/${revision}`)}>revision {revision}</a>;
  if (published < revision && failures > 0) {
    return (
      <Outcome tone="bad">
        Saved as {link}. <strong>It is not live yet</strong>, since it could not be published to KV: {error}.
        crawlgate keeps trying, and the <a href={to("/")}>Overview</a> has an alert until that works.
      </Outcome>
    );
  }
  if (revision < newest) {
    return (
      <Outcome tone="plain">
        Saved as {link}. It is no longer the newest: <a href={to(`/history/${newest}`)}>revision {newest}</a>{" "}
        is.
      </Outcome>
    );
  }
  const live = `It is live everywhere${useNow() - triedAt > SPREADS_IN_MS ? "" : " in about two minutes"}.`;
  return (
    <Outcome tone="good">
      Saved as {link}.{" "}
      {published < revision ? "It is being published. Reload this page to see whether that worked." : live}
    </Outcome>
  );
};

const Outcome: FC<{ tone: Tone; children: Child }> = ({ tone, children }) => (
  <div class="outcome" role="status">
    <Notice tone={tone}>{children}</Notice>
  </div>
);

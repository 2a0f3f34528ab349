import type { Context } from "hono";
import type { Child, FC } from "hono/jsx";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { VERSION } from "../../../core/platform.ts";
import { MINUTE } from "../../../core/time.ts";
import type { Admin } from "../../admin/admin.ts";
import { documentOf, logo, to } from "../document.ts";
import { Notice, type Tone } from "./basics.tsx";
import { FormToken } from "./fields.tsx";

export const SECTIONS = {
  Overview: "/",
  Rules: "/rules",
  Crawlers: "/crawlers",
  URLs: "/urls",
  Inspect: "/inspect",
  Activity: "/activity",
  History: "/history",
} as const;

export type Section = keyof typeof SECTIONS;

/** The section that a dashboard URL's path belongs to. */
export function sectionAt(path: string): Section {
  const first = `/${path.split("/")[2]}`;
  if (first === "/settings" || first === "/import") return "Rules";
  return (Object.keys(SECTIONS) as Section[]).find((name) => SECTIONS[name] === first) ?? "Overview";
}

export type Frame = Readonly<{
  title: string;
  section?: Section;
  /** A sentence under the title. */
  lead?: Child;
  /** Controls beside the title. */
  actions?: Child;
  status?: ContentfulStatusCode;
  /** The page has a form to type in, which Back must bring back as it was left. */
  holdsEdit?: true;
}>;

export function page(
  c: Context,
  { title, section, lead, actions, status = 200, holdsEdit }: Frame,
  content: Child,
): Response | Promise<Response> {
  // A page that the Worker answers by itself has no caller, and no ledger to ask.
  const admin: Admin | undefined = "caller" in c.env ? c.env : undefined;
  // Back shows a stored copy without asking. With `no-store`, it would lose the form or ask to send it again.
  if (holdsEdit || c.req.method === "POST") c.header("cache-control", "private, no-cache");
  const body = (
    <FormToken.Provider value={admin?.caller.formToken}>
      <a class="skip" href="#main">
        Skip to content
      </a>
      <TopBar section={section} />
      <main id="main">
        <div class="heading">
          <div>
            <h1>{title}</h1>
            {lead && <p class="lead">{lead}</p>}
          </div>
          {actions && <div class="actions">{actions}</div>}
        </div>
        {admin?.caller.mayChange === false && <ReadOnlyNotice />}
        {admin && <SaveNotice admin={admin} saved={c.req.query("saved")} />}
        {content}
      </main>
      <footer>
        crawlgate {VERSION} · <a href={to("/ranges")}>Crawler addresses</a> ·{" "}
        <a href={to("/health")}>Health</a>
      </footer>
    </FormToken.Provider>
  );
  return c.html(documentOf(title, body), status);
}

const TopBar: FC<{ section: Section | undefined }> = ({ section }) => (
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
        <button type="submit" class="quiet">
          Sign out
        </button>
      </form>
    </div>
  </header>
);

/** The value of `?saved=` after a form that asked for what the policy already says. */
export const NOTHING_SAVED = "nothing";

/** How long a published policy takes to reach every isolate: KV's cache, and then the isolate's own. */
const SPREADS_IN_MS = 2 * MINUTE;

const ReadOnlyNotice: FC = () => (
  <Notice tone="plain">
    You are signed in with the read-only token. You can look at everything and preview a change, but not save
    it.
  </Notice>
);

/** What became of the save that `?saved=` names. Anyone can type that number, so the ledger is asked. */
const SaveNotice: FC<{ admin: Admin; saved: string | undefined }> = ({ admin, saved }) => {
  if (saved === NOTHING_SAVED)
    return <Outcome tone="plain">Nothing needed saving: the policy already says this.</Outcome>;
  const revision = Number(saved);
  if (!Number.isSafeInteger(revision) || !admin.ledger.history.get(revision)) return null;
  const [tone, words] = progressOf(admin, revision);
  return (
    <Outcome tone={tone}>
      Saved as <a href={to(`/history/${revision}`)}>revision {revision}</a>. {words}
    </Outcome>
  );
};

const Outcome: FC<{ tone: Tone; children: Child }> = ({ tone, children }) => (
  <div class="outcome" role="status">
    <Notice tone={tone}>{children}</Notice>
  </div>
);

function progressOf({ ledger, platform }: Admin, revision: number): [Tone, Child] {
  const { revision: published, failures, error, triedAt } = ledger.publisher.state;
  const newest = ledger.history.latestNumber();
  if (published < revision && failures > 0) {
    return [
      "bad",
      <>
        <strong>It is not live yet</strong>, since it could not be published to KV: {error}. crawlgate keeps
        trying, and the <a href={to("/")}>Overview</a> has an alert until that works.
      </>,
    ];
  }
  if (revision < newest) {
    return [
      "plain",
      <>
        It is no longer the newest: <a href={to(`/history/${newest}`)}>revision {newest}</a> is.
      </>,
    ];
  }
  if (published < revision)
    return ["good", "It is being published. Reload this page to see whether that worked."];
  const hasSpread = platform.now() - triedAt > SPREADS_IN_MS;
  return ["good", hasSpread ? "It is live everywhere." : "It is live everywhere in about two minutes."];
}

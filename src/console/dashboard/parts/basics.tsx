import { type Child, createContext, type FC, useContext } from "hono/jsx";
import { ruleName } from "../../../core/policy/describe.ts";
import { DAY, HOUR, MINUTE } from "../../../core/time.ts";
import { count, figure } from "../../../core/words.ts";
import type { Caller } from "../../admin/admin.ts";
import type { Current } from "../../admin/revisions.ts";
import { to } from "../document.ts";

export type Tone = "good" | "warn" | "bad" | "plain";

/** What all parts of a page may ask for, so that it need not be handed down to each. */
export const PageContext = createContext<Readonly<{ now: number; caller?: Caller; current?: Current }>>({
  now: 0,
});

/** The revision that the page shows. */
export function usePolicy(): Current {
  const { current } = useContext(PageContext);
  if (!current) throw new Error("This page was not given the revision that it shows.");
  return current;
}

export function useNow(): number {
  return useContext(PageContext).now;
}

type CardProps = Readonly<{ title?: string; note?: Child; id?: string; children: Child }>;

export const Card: FC<CardProps> = ({ title, note, id, children }) => (
  <section class="card" id={id}>
    {title && (
      <div class="split card-head">
        <h2>{title}</h2>
        {note && <p class="hint">{note}</p>}
      </div>
    )}
    {children}
  </section>
);

/** An urgent notice takes the focus, so that a screen reader and the keyboard both start from it. */
export const Notice: FC<{ tone: Tone; isUrgent?: boolean; children: Child }> = (props) => (
  <div
    class={`notice ${props.tone}`}
    {...(props.isUrgent && { role: "alert", tabindex: -1, autofocus: true })}
  >
    {props.children}
  </div>
);

export const Badge: FC<{ tone: Tone; children: Child }> = ({ tone, children }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export const Empty: FC<{ title: string; children: Child }> = ({ title, children }) => (
  <div class="empty">
    <strong>{title}</strong>
    <p>{children}</p>
  </div>
);

/** A plain string is a column of text. A hidden label is for screen readers. */
type Column = string | Readonly<{ label: string; isNumeric?: true; isHidden?: true }>;

export const ACTIONS: Column = { label: "Actions", isHidden: true };

export function numeric(label: string): Column {
  return { label, isNumeric: true };
}

const Heading: FC<Exclude<Column, string>> = ({ label, isNumeric, isHidden }) => (
  <th scope="col" class={isNumeric && "number"}>
    {isHidden ? <span class="unseen">{label}</span> : label}
  </th>
);

type TableProps = Readonly<{ columns: readonly Column[]; stacks?: boolean; class?: string; children: Child }>;

/** On a narrow screen, a table that `stacks` shows each row as a block, with its cells' labels. */
export const Table: FC<TableProps> = (props) => (
  <table class={[props.stacks && "stacks", props.class].filter(Boolean).join(" ") || undefined}>
    <thead>
      <tr>
        {props.columns.map((column) => Heading(typeof column === "string" ? { label: column } : column))}
      </tr>
    </thead>
    <tbody>{props.children}</tbody>
  </table>
);

export const Cell: FC<{ label: string; class?: string; children: Child }> = (props) => (
  <td data-label={props.label} class={props.class}>
    <div>{props.children}</div>
  </td>
);

/** A cell with a number, which links to the requests behind it if there are any. */
export const Amount: FC<{ of: number; label?: string; href?: string }> = ({ of, label, href }) => (
  <td data-label={label} class={of ? "number" : "number zero"}>
    {of && href ? <a href={href}>{figure(of)}</a> : figure(of)}
  </td>
);

export const RowActions: FC<{ children: Child }> = ({ children }) => (
  <td>
    <div class="row-actions">{children}</div>
  </td>
);

export const LinkButton: FC<{ href: string; isPrimary?: boolean; children: Child }> = (props) => (
  <a class={props.isPrimary ? "button primary" : "button"} href={props.href}>
    {props.children}
  </a>
);

/** `index` is the rule's place in the revision that the page shows. */
export const RuleLink: FC<{ index: number; children?: Child }> = ({ index, children }) => (
  <a href={to(`/rules/${index + 1}`, { revision: usePolicy().revision })}>
    {children ?? ruleName({ index })}
  </a>
);

type TabsProps = Readonly<{ label: string; current: string; links: Readonly<Record<string, string>> }>;

export const Tabs: FC<TabsProps> = ({ label, current, links }) => (
  <nav class="tabs" aria-label={label}>
    {Object.entries(links).map(([name, href]) => (
      <a href={href} aria-current={name === current ? "true" : undefined}>
        {name}
      </a>
    ))}
  </nav>
);

export const Ago: FC<{ at: number; now?: number }> = ({ at, now = useNow() }) => (
  <time datetime={new Date(at).toISOString()} title={formatTime(at)}>
    {ago(now - at)}
  </time>
);

export function ago(ms: number): string {
  if (ms < MINUTE) return "just now";
  if (ms < HOUR) return `${Math.floor(ms / MINUTE)} min ago`;
  return `${ms < 2 * DAY ? count(Math.floor(ms / HOUR), "hour") : count(Math.floor(ms / DAY), "day")} ago`;
}

export function formatTime(at: number): string {
  return `${new Date(at).toUTCString().slice(5, 22)} UTC`;
}

export const VERDICT_LOOKS = {
  verified: { tone: "good", words: "Real" },
  unverified: { tone: "warn", words: "Unverified" },
  spoofed: { tone: "bad", words: "Fake" },
  visitor: { tone: "plain", words: "Not a crawler" },
} as const;

type PagerProps = Readonly<{ label: string; page: number; pages: number; linkTo: (page: number) => string }>;

export const Pager: FC<PagerProps> = ({ label, page, pages, linkTo }) =>
  pages > 1 ? (
    <nav class="actions pager" aria-label={label}>
      {page > 1 && <LinkButton href={linkTo(page - 1)}>Previous</LinkButton>}
      <span>
        Page {page} of {pages}
      </span>
      {page < pages && <LinkButton href={linkTo(page + 1)}>Next</LinkButton>}
    </nav>
  ) : null;

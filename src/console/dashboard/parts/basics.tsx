import type { Child, FC } from "hono/jsx";
import { DAY, HOUR, MINUTE } from "../../../core/time.ts";
import { count } from "../../../core/words.ts";

export type Tone = "good" | "warn" | "bad" | "plain";

export const Card: FC<{ title?: string; note?: Child; id?: string; children: Child }> = ({
  title,
  note,
  id,
  children,
}) => (
  <section class="card" id={id}>
    {title && (
      <div class="card-head">
        <h2>{title}</h2>
        {note && <p>{note}</p>}
      </div>
    )}
    {children}
  </section>
);

/** An urgent notice takes the focus, so that a screen reader and the keyboard both start from it. */
export const Notice: FC<{ tone: Tone; isUrgent?: boolean; children: Child }> = ({
  tone,
  isUrgent,
  children,
}) =>
  isUrgent ? (
    <div class={`notice ${tone}`} role="alert" tabindex={-1} autofocus>
      {children}
    </div>
  ) : (
    <div class={`notice ${tone}`}>{children}</div>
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

const Heading: FC<{ column: Column }> = ({ column }) => {
  const { label, isNumeric, isHidden } = typeof column === "string" ? { label: column } : column;
  return (
    <th scope="col" class={isNumeric && "number"}>
      {isHidden ? <span class="unseen">{label}</span> : label}
    </th>
  );
};

/** On a narrow screen, a table that `stacks` shows each row as a block, with its cells' `data-label`. */
export const Table: FC<{ columns: readonly Column[]; stacks?: boolean; class?: string; children: Child }> = (
  props,
) => (
  <table class={[props.stacks && "stacks", props.class].filter(Boolean).join(" ") || undefined}>
    <thead>
      <tr>
        {props.columns.map((column) => (
          <Heading column={column} />
        ))}
      </tr>
    </thead>
    <tbody>{props.children}</tbody>
  </table>
);

export const Tabs: FC<{ label: string; current: string; links: Readonly<Record<string, string>> }> = ({
  label,
  current,
  links,
}) => (
  <nav class="tabs" aria-label={label}>
    {Object.entries(links).map(([name, href]) => (
      <a href={href} aria-current={name === current ? "true" : undefined}>
        {name}
      </a>
    ))}
  </nav>
);

export const Ago: FC<{ at: number; now: number }> = ({ at, now }) => (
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

export const Pager: FC<{ label: string; page: number; pages: number; linkTo: (page: number) => string }> = ({
  label,
  page,
  pages,
  linkTo,
}) =>
  pages > 1 ? (
    <nav class="pager" aria-label={label}>
      {page > 1 && (
        <a class="button" href={linkTo(page - 1)}>
          Previous
        </a>
      )}
      <span>
        Page {page} of {pages}
      </span>
      {page < pages && (
        <a class="button" href={linkTo(page + 1)}>
          Next
        </a>
      )}
    </nav>
  ) : null;

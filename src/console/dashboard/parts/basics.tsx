import type { Child, FC } from "hono/jsx";
import { DAY, HOUR, MINUTE } from "../../../core/time.ts";
import { count } from "../../../core/words.ts";
import { useNow } from "./page-context.tsx";

export type Tone = "good" | "warn" | "bad" | "plain";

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

export const Ago: FC<{ at: number }> = ({ at }) => (
  <time datetime={new Date(at).toISOString()} title={formatTime(at)}>
    {ago(useNow() - at)}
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

export const Chips: FC<{ texts: readonly string[] }> = ({ texts }) => (
  <>
    {texts.map((text) => (
      <>
        <code class="chip">{text}</code>{" "}
      </>
    ))}
  </>
);

import type { Child, FC } from "hono/jsx";
import { figure } from "../../../core/words.ts";
import { LinkButton } from "./buttons.tsx";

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

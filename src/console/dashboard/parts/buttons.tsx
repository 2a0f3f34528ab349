import { type Child, type FC, type JSX, useContext } from "hono/jsx";
import { FORM_TOKEN } from "../../api/site-scripts.ts";
import { PageContext } from "./page-context.tsx";

export const LinkButton: FC<{ href: string; isPrimary?: boolean; children: Child }> = (props) => (
  <a class={props.isPrimary ? "button primary" : "button"} href={props.href}>
    {props.children}
  </a>
);

type ButtonProps = Readonly<{
  look?: "primary" | "danger" | "link" | "quiet";
  intent?: string;
  children: Child;
}>;

/** `intent` is as for `runEdit`. A button that would save is off for the read-only token. */
export const Button: FC<ButtonProps> = ({ look, intent, children }) => {
  const isOff = (intent === "save" || intent === "confirm") && !useContext(PageContext).caller?.mayChange;
  return (
    <button type="submit" class={look} name={intent && "intent"} value={intent} disabled={isOff}>
      {children}
    </button>
  );
};

export const FORM_ID = "form-id";

/** `fields` are hidden ones. */
type PostProps = Readonly<{ action: string; fields?: Readonly<Record<string, string>> | string[][] }>;

/**
 * A form that changes something. Its token shows that it is the dashboard's own, its id tells when it is sent again,
 * and its revision is the page's. To carry on an earlier form, as a review does, have that one's among the `fields`.
 */
export const PostForm: FC<PostProps & JSX.IntrinsicElements["form"]> = (props) => {
  const { fields, children, ...attributes } = props;
  const { caller, current } = useContext(PageContext);
  const given = new URLSearchParams(fields);
  const own = {
    [FORM_TOKEN]: caller?.formToken,
    [FORM_ID]: crypto.randomUUID(),
    revision: current?.revision,
  };
  const added = Object.entries(own).filter(([name, value]) => value !== undefined && !given.has(name));
  return (
    <form method="post" {...attributes}>
      {[...added, ...given].map(([name, value]) => (
        <input type="hidden" name={name} value={value} />
      ))}
      {children}
    </form>
  );
};

/** A form that is one button. */
export const PostButton: FC<PostProps & ButtonProps> = ({ action, fields, ...button }) => (
  <PostForm action={action} fields={fields}>
    <Button {...button} />
  </PostForm>
);

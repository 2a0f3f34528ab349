import { type Child, createContext, type FC, type JSX, useContext } from "hono/jsx";
import { FORM_TOKEN } from "../../api/site-scripts.ts";

/** A form as it was typed, with what is wrong in it by field name. Fields show exactly this, so nothing is lost. */
export type Form = Readonly<{
  values: URLSearchParams;
  errors?: ReadonlyMap<string, readonly Child[]>;
}>;

type FieldProps = Readonly<{
  form: Form;
  name: string;
  label: Child;
  hint?: Child;
  placeholder?: string;
}>;

function controlOf({ form, name, hint }: FieldProps): Record<string, string | undefined> {
  const isWrong = form.errors?.has(name) ?? false;
  const describedBy = [hint && `${name}-hint`, isWrong && `${name}-error`].filter(Boolean).join(" ");
  return {
    id: name,
    name,
    "aria-invalid": isWrong ? "true" : undefined,
    "aria-describedby": describedBy || undefined,
  };
}

export const Remarks: FC<Pick<FieldProps, "form" | "name" | "hint">> = ({ form, name, hint }) => (
  <>
    {hint && (
      <p class="hint" id={`${name}-hint`}>
        {hint}
      </p>
    )}
    {form.errors?.has(name) && (
      <p class="error" id={`${name}-error`}>
        {form.errors
          .get(name)
          ?.slice(0, 5)
          .map((error) => (
            <span>{error} </span>
          ))}
      </p>
    )}
  </>
);

const Field: FC<FieldProps & { children: Child }> = ({ form, name, label, hint, children }) => (
  <div class="field">
    <label for={name}>{label}</label>
    {children}
    <Remarks form={form} name={name} hint={hint} />
  </div>
);

/** It never says `autocomplete="off"`, since browsers empty such a field on Back while they keep the others. */
export const Input: FC<
  FieldProps & { type?: "text" | "password" | "search" | "file"; autocomplete?: "current-password" }
> = (props) => (
  <Field {...props}>
    <input
      {...controlOf(props)}
      type={props.type ?? "text"}
      value={props.form.values.get(props.name) ?? undefined}
      placeholder={props.placeholder}
      autocomplete={props.autocomplete}
      autocapitalize="none"
      spellcheck={false}
    />
  </Field>
);

export const TextArea: FC<FieldProps & { rows: number }> = (props) => (
  <Field {...props}>
    {/* Browsers drop a textarea's first line break, so one is given for them to drop. */}
    <textarea
      {...controlOf(props)}
      rows={props.rows}
      placeholder={props.placeholder}
      autocapitalize="none"
      spellcheck={false}
    >
      {`\n${props.form.values.get(props.name) ?? ""}`}
    </textarea>
  </Field>
);

export const Select: FC<FieldProps & { options: Readonly<Record<string, string>> }> = (props) => (
  <Field {...props}>
    <select {...controlOf(props)}>
      {Object.entries(props.options).map(([value, words]) => (
        <option value={value} selected={props.form.values.get(props.name) === value}>
          {words}
        </option>
      ))}
    </select>
  </Field>
);

export const Group: FC<FieldProps & { children: Child }> = ({ children, ...props }) => (
  <fieldset id={props.name} aria-describedby={controlOf(props)["aria-describedby"]}>
    <legend>{props.label}</legend>
    <Remarks {...props} />
    {children}
  </fieldset>
);

export const Choice: FC<{
  form: Form;
  name: string;
  value: string;
  type?: "radio";
  code?: string;
  children: Child;
}> = (props) => (
  <label class="check">
    <input
      type={props.type ?? "checkbox"}
      name={props.name}
      value={props.value}
      checked={props.form.values.getAll(props.name).includes(props.value)}
    />
    <span>
      {props.children} {props.code && <code>{props.code}</code>}
    </span>
  </label>
);

export const FormToken = createContext<string | undefined>(undefined);

export const FORM_ID = "form-id";

/**
 * A form that changes something. Its token shows that it is the dashboard's own, and its id tells when it is sent again.
 * To carry on an earlier form, as a review does, put that one's id among the children: the last id counts.
 */
export const PostForm: FC<JSX.IntrinsicElements["form"]> = ({ children, ...attributes }) => (
  <form method="post" {...attributes}>
    <input type="hidden" name={FORM_TOKEN} value={useContext(FormToken)} />
    <input type="hidden" name={FORM_ID} value={crypto.randomUUID()} />
    {children}
  </form>
);

export const Hidden: FC<{ values: Iterable<readonly [string, string | number]> }> = ({ values }) => (
  <>
    {[...values].map(([name, value]) => (
      <input type="hidden" name={name} value={value} />
    ))}
  </>
);

/** The lines of a pasted list. */
export function linesIn(text: string | null): string[] {
  return (text ?? "")
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter(Boolean);
}

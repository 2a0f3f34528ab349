import { type Child, createContext, type FC, type JSX, useContext } from "hono/jsx";

/** A form as it was typed, with what is wrong in it by field name. Fields show exactly this, so nothing is lost. */
export type Form = Readonly<{
  values: URLSearchParams;
  errors?: ReadonlyMap<string, readonly Child[]>;
}>;

export const FormContext = createContext<Form>({ values: new URLSearchParams() });

/** The form that the page's fields show. */
export function useForm(): Form {
  return useContext(FormContext);
}

/** Each value with its words. */
type Options = Readonly<Record<string, Child>>;

/** A field's children are its hint. */
type FieldProps = Readonly<{ name: string; label: Child; id?: string; children?: Child }>;

function describedBy(name: string, hint: Child): string | undefined {
  const ids = [hint && `${name}-hint`, useForm().errors?.has(name) && `${name}-error`];
  return ids.filter(Boolean).join(" ") || undefined;
}

function controlOf({ name, id = name, children }: FieldProps): Record<string, string | undefined> {
  const isWrong = useForm().errors?.has(name);
  return {
    id,
    name,
    "aria-invalid": isWrong ? "true" : undefined,
    "aria-describedby": describedBy(name, children),
  };
}

function typedIn({ name }: FieldProps): string | undefined {
  return useForm().values.get(name) ?? undefined;
}

export const Remarks: FC<Omit<FieldProps, "label">> = ({ name, children: hint }) => {
  const errors = useForm().errors?.get(name)?.slice(0, 5);
  return (
    <>
      {hint && (
        <p class="hint" id={`${name}-hint`}>
          {hint}
        </p>
      )}
      {errors && (
        <p class="error" id={`${name}-error`}>
          {errors.map((error) => [error, " "])}
        </p>
      )}
    </>
  );
};

const Field: FC<{ of: FieldProps; children: Child }> = ({ of: field, children: control }) => (
  <div class="field">
    <label for={field.id ?? field.name}>{field.label}</label>
    {control}
    <Remarks {...field} />
  </div>
);

const VERBATIM = { autocapitalize: "none", spellcheck: false } as const;

type InputProps = Pick<JSX.IntrinsicElements["input"], "type" | "placeholder" | "list" | "autofocus">;

/** It never says `autocomplete="off"`, since browsers empty such a field on Back while they keep the others. */
export const Input: FC<FieldProps & InputProps> = (props) => {
  const { type = "text", placeholder, list, autofocus } = props;
  const attributes = { ...controlOf(props), ...VERBATIM, type, placeholder, list, autofocus };
  return (
    <Field of={props}>
      <input {...attributes} value={typedIn(props)} />
    </Field>
  );
};

export const TextArea: FC<FieldProps & { rows: number; placeholder?: string }> = (props) => (
  <Field of={props}>
    {/* Browsers drop a textarea's first line break, so one is given for them to drop. */}
    <textarea {...controlOf(props)} {...VERBATIM} rows={props.rows} placeholder={props.placeholder}>
      {`\n${typedIn(props) ?? ""}`}
    </textarea>
  </Field>
);

export const Select: FC<FieldProps & { options: Options; required?: true }> = (props) => (
  <Field of={props}>
    <select {...controlOf(props)} required={props.required}>
      {Object.entries(props.options).map(([value, words]) => (
        <option value={value} selected={typedIn(props) === value}>
          {words}
        </option>
      ))}
    </select>
  </Field>
);

type GroupProps = Readonly<{ name: string; label: string; hint?: Child }>;

export const Group: FC<GroupProps & { children: Child }> = ({ name, label, hint, children }) => (
  <fieldset id={name} aria-describedby={describedBy(name, hint)}>
    <legend>{label}</legend>
    <Remarks name={name}>{hint}</Remarks>
    {children}
  </fieldset>
);

type ChoiceProps = Readonly<{ name: string; value: string; type?: "radio"; children: Child }>;

export const Choice: FC<ChoiceProps> = ({ name, value, type, children }) => (
  <label class="check">
    <input type={type ?? "checkbox"} name={name} value={value} checked={useForm().values.has(name, value)} />
    <span>{children}</span>
  </label>
);

/** Tick boxes in columns. */
export const Checks: FC<{ name: string; options: Options; class?: string }> = (props) => (
  <div class={props.class ?? "checks"}>
    {Object.entries(props.options).map(([value, words]) => (
      <Choice name={props.name} value={value}>
        {words}
      </Choice>
    ))}
  </div>
);

export const Radios: FC<GroupProps & { options: Options }> = ({ options, ...group }) => (
  <Group {...group}>
    {Object.entries(options).map(([value, words]) => (
      <Choice type="radio" name={group.name} value={value}>
        {words}
      </Choice>
    ))}
  </Group>
);

/** Plain words, and then the technical name. */
export function withCode(words: Child, code: string): Child {
  return [words, " ", <code>{code}</code>];
}

/** The lines of a pasted list. */
export function linesIn(text: string | null): string[] {
  return (text ?? "")
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter(Boolean);
}

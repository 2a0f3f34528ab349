import * as v from "valibot";
import { isObject } from "../../collections.ts";
import { figure } from "../../words.ts";
import { LIMITS } from "../policy.ts";
import { choiceReader, type Fault, type Reading, unknownWord } from "./reading.ts";

// Each part is a pipe that ends in the normal form, so that the JSON Schema, made in output mode, describes that.

type Schema<T> = v.GenericSchema<unknown, T>;

/** Text, put in its normal form by `read`. A fault travels unread as the issue's input, for `faultOf`. */
export function text(read: (typed: string) => Reading, examples: readonly string[] = []): Schema<string> {
  return v.pipe(
    v.string("This must be text, in quotation marks."),
    v.rawTransform(({ dataset, addIssue, NEVER }) => {
      const reading = read(dataset.value);
      if (typeof reading === "string") return reading;
      addIssue({ message: "", input: reading, received: "" });
      return NEVER;
    }),
    v.string(),
    v.metadata(examples.length ? { examples } : {}),
  );
}

export function choice<const T extends string>(noun: string, options: readonly T[]): Schema<T> {
  return v.pipe(text(choiceReader(noun, options)), v.picklist(options));
}

export const yesOrNo: Schema<boolean> = v.pipe(
  v.unknown(),
  v.transform((value) =>
    typeof value === "string" && /^\s*(?:true|false)\s*$/i.test(value) ? /t/i.test(value) : value,
  ),
  v.boolean("This must be true or false."),
);

type ListOptions = Readonly<{
  most: number;
  /** Why the list cannot be empty, if it cannot. */
  ifEmpty?: string;
  /** Takes apart an entry that is several in one string. */
  split?: (entry: string) => string[];
  tidy?: (entries: unknown[]) => unknown[];
}>;

/** A list of words, typed as a list, as one word, or as one comma-separated string. Repeats are dropped. */
export function words<T extends string>(
  word: Schema<T>,
  { most, ifEmpty, split = splitAtCommas, tidy }: ListOptions,
): Schema<T[]> {
  return v.pipe(
    v.unknown(),
    v.transform((value) => {
      if (typeof value !== "string" && !Array.isArray(value)) return value;
      const entries = [value]
        .flat()
        .flatMap((entry: unknown) => (typeof entry === "string" ? split(entry) : [entry]));
      return tidy?.(entries) ?? entries;
    }),
    v.check((value) => !(ifEmpty && Array.isArray(value) && value.length === 0), ifEmpty),
    list(word, most, "entries"),
    v.transform((entries) => [...new Set(entries)]),
  );
}

/** A list whose length is checked before its entries, so that one past the limit is refused at once. */
export function list<T>(entry: Schema<T>, most: number, noun: string): Schema<T[]> {
  return v.pipe(
    v.custom<unknown[]>(Array.isArray, "This must be a list, in square brackets."),
    v.check(
      (entries) => entries.length <= most,
      ({ input }) => `There are ${figure(input.length)} ${noun}, and the limit is ${figure(most)}.`,
    ),
    v.array(entry),
  );
}

/** Its keys are counted before they are read, so that an object past the limit is refused at once. */
const anObject = (most: number = LIMITS.list) =>
  v.pipe(
    v.custom<Record<string, unknown>>(isObject, "This must be an object, in curly brackets."),
    v.check((object) => Object.keys(object).length <= most, `The limit is ${figure(most)} entries.`),
  );

/** An object that reports every unknown key, each with the nearest known one. */
export function fields<T extends v.ObjectEntries>(
  entries: T,
): Schema<v.InferOutput<v.ObjectSchema<T, undefined>>> {
  const keys = Object.keys(entries);
  // Each unknown key's value is replaced by its fault, which the schema for the rest then reports in place.
  const flagUnknown = (object: Record<string, unknown>): Record<string, unknown> =>
    Object.fromEntries(
      Object.entries(object).map(([key, value]) => [
        key,
        Object.hasOwn(entries, key) ? value : unknownWord(key, "a known key", keys),
      ]),
    );
  return v.pipe(
    anObject(),
    v.transform(flagUnknown),
    v.objectWithRest(entries, v.never(), ({ expected }) => `The key ${expected} is required.`),
  );
}

/** An object whose keys are typed text too. */
export function dictionary(
  readKey: (typed: string) => Reading,
  value: Schema<string>,
  keys?: readonly string[],
  most?: number,
): Schema<Record<string, string>> {
  return v.pipe(anObject(most), v.record(text(readKey, keys) as v.GenericSchema<string>, value));
}

export function faultOf(issue: v.BaseIssue<unknown>): Fault {
  if (issue.type !== "raw_transform" && issue.type !== "never") return { message: issue.message };
  const { message, suggestion } = issue.input as Fault;
  return suggestion ? { message, suggestion } : { message };
}

function splitAtCommas(entry: string): string[] {
  return entry
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}

import { printParseErrorCode, visit } from "jsonc-parser";
import { quote } from "../../words.ts";
import { LIMITS } from "../policy.ts";
import {
  formatPath,
  type PolicyIssue,
  REFUSED_AS_TOO_LARGE,
  type Validated,
  validatePolicy,
} from "./validate.ts";

/** A policy's text may be laid out with indentation, so it may be larger than the policy's own limit. */
export const MAX_TEXT_BYTES = 2 * LIMITS.bytes;
const MAX_DEPTH = 16;

export type PolicyText = Validated & {
  /** The line on which a field starts, or the nearest field around it. */
  readonly lineOf: (path: string) => number | undefined;
  /** The schema that the text names for editors, which is no part of the policy. */
  readonly $schema?: string;
};

/** Reads a policy file. Every issue names its line. */
export function readPolicyBytes(bytes: Uint8Array): PolicyText {
  if (bytes.length > MAX_TEXT_BYTES) return { ...REFUSED_AS_TOO_LARGE, lineOf: () => undefined };
  return readPolicyText(new TextDecoder().decode(bytes));
}

export function readPolicyText(text: string): PolicyText {
  const { lines, issue } = scan(text);
  const lineOf = (path: string): number | undefined =>
    lines.get(path) ?? (path ? lineOf(path.replace(/(?:^|\.|\[)[^.[]*$/, "")) : undefined);
  if (issue) return { issues: [issue], lineOf };
  const document = JSON.parse(text);
  const { policy, issues } = validatePolicy(document);
  return policy
    ? { policy, lineOf, $schema: document.$schema }
    : { issues: issues.map((each) => ({ ...each, line: lineOf(each.path) })), lineOf };
}

/** Thrown to stop the scan at the first slip, since those after it are mostly its echoes. */
class Slip extends Error {
  readonly line: number;

  constructor(message: string, lineFromZero: number) {
    super(message);
    this.line = lineFromZero + 1;
  }
}

/** Finds each field's line, and the slips that `JSON.parse` would name badly or pass over. */
function scan(text: string): { lines: Map<string, number>; issue?: PolicyIssue } {
  const lines = new Map<string, number>();
  const note = (line: number, keys: readonly unknown[]): void => {
    if (keys.length > MAX_DEPTH) throw new Slip("This is nested far deeper than any policy is.", line);
    if (!lines.has(formatPath(keys))) lines.set(formatPath(keys), line + 1);
  };
  let comma = { offset: 0, line: 0 };
  try {
    const unreadable = text.search(/[\0\uFFFD]/);
    if (unreadable >= 0) {
      const message = "This is not UTF-8 text: it may be UTF-16 (“Unicode”) or ANSI. Save the file as UTF-8.";
      throw new Slip(message, text.slice(0, unreadable).split("\n").length - 1);
    }
    const otherKind = describeOtherKind(text);
    if (otherKind) throw new Slip(otherKind, 0);
    visit(text, {
      onObjectBegin: (_offset, _length, line, _column, path) => note(line, path()),
      onArrayBegin: (_offset, _length, line, _column, path) => note(line, path()),
      onLiteralValue: (_value, _offset, _length, line, _column, path) => note(line, path()),
      onObjectProperty: (key, _offset, _length, line, _column, path) => {
        if (lines.has(formatPath([...path(), key]))) {
          throw new Slip(`${quote(key)} is given twice here, and only one of them would count.`, line);
        }
        note(line, [...path(), key]);
      },
      onSeparator: (separator, offset, _length, line) => {
        if (separator === ",") comma = { offset, line };
      },
      onComment: (_offset, _length, line) => {
        throw new Slip('JSON has no comments. Remove this one, or put it in the rule\'s "note".', line);
      },
      onError: (code, offset, length, line) => {
        if (/^,\s*[\]}]$/.test(text.slice(comma.offset, offset + 1))) {
          throw new Slip("JSON allows no trailing comma. Remove the last one here.", comma.line);
        }
        throw new Slip(
          describeSlip(printParseErrorCode(code), text.slice(offset, offset + length), text),
          line,
        );
      },
    });
    return { lines };
  } catch (error) {
    if (!(error instanceof Slip)) throw error;
    return { lines, issue: { path: "", message: error.message, line: error.line } };
  }
}

/** What is often given in place of a policy. Its first lines are enough to tell. */
function describeOtherKind(text: string): string | undefined {
  const lines = text.split(/[\r\n]+/, 200).map((line) => line.trim());
  if (lines.some((line) => /^[{[]/.test(line))) return undefined;
  if (lines.some((line) => /^(?:user[- ]?agent|disallow|allow|sitemap)\s*:/i.test(line)))
    return "This is a robots.txt, not a policy, and it needs no importing. Leave it on your site: crawlgate reads it there and adds your rules to it. To close more paths, add a rule.";
  const entries = lines.filter((line) => line && !line.startsWith("#"));
  const paths = entries.filter((line) => /^"?(?:\/(?![/*]\s)|https?:\/\/|www\.)/i.test(line));
  if (paths.length > 0 && 2 * paths.length >= entries.length)
    return "This is a list of paths or URLs, not a policy. On the dashboard's Rules page, add a rule and paste the list into Exact pages or Sections.";
  return undefined;
}

function describeSlip(code: string, found: string, text: string): string {
  if (!text.trim()) return 'This is empty. The smallest policy is {"version": 1}.';
  if (found.startsWith("```")) return "This is a Markdown fence. Remove it, and the one at the end.";
  if (/^[“”‘’„']/.test(found)) return `JSON needs straight double quotation marks ("), not ${found[0]}.`;
  if (/^[\u00A0\u200B\uFEFF]/.test(found))
    return "There is a no-break or zero-width space here. Use plain spaces.";
  const problem = code.replace(/\B[A-Z]/g, " $&").toLowerCase();
  return `This is not valid JSON: ${problem} ${found ? `at ${quote(found)}` : "at the end"}.`;
}

// Where each token ends, by the HTML standard's section 13.2.5. HTMLRewriter aborts a response on markup that it
// finds ambiguous, and htmlparser2 ends a script at a `</script>` that browsers read as the script's own text.
import type { HtmlInput, Reading } from "./html-input.ts";

/** Elements that hold text and no tags. `noscript` is one of them wherever scripts run. */
const END_OF_TEXT = new Map(
  ["title", "style", "noscript", "noframes", "noembed", "textarea", "iframe", "xmp"].map((name) => [
    `<${name}`,
    new RegExp(`</${name}(?=[\\t\\n\\f\\r />])`, "gi"),
  ]),
);

/** Reads the comment, doctype or tag that has this opening. A script, style or title is read to its end tag. */
export function* skipToken(input: HtmlInput, opening: string): Reading<void> {
  if (opening === "<!--") return void (yield* input.skipPast(/--!?>/g));
  if (!/^<\/?[a-z]/.test(opening)) return void (yield* input.skipPast(/>/g));
  yield* skipTag(input);
  const endOfText = END_OF_TEXT.get(opening);
  if (opening === "<script") yield* skipScriptText(input);
  else if (endOfText) yield* input.skipPast(endOfText);
  else return;
  yield* skipTag(input);
}

/** Reads a `<script>` element, and gives its text if it is JSON-LD. */
export function* readScript(input: HtmlInput): Reading<string | undefined> {
  const tag = yield* input.record(skipTag(input));
  let text: string | undefined;
  if (/\stype\s*=\s*["']?application\/ld\+json/i.test(tag)) text = yield* input.record(skipScriptText(input));
  else yield* skipScriptText(input);
  yield* skipTag(input);
  return text?.slice(0, -"</script".length);
}

/** Reads a `<template>` element, which may hold any tags, further templates among them. */
export function* skipTemplate(input: HtmlInput): Reading<void> {
  yield* skipTag(input);
  for (let depth = 1; depth > 0; ) {
    yield* input.skipPast(/(?=<[a-z!?/])/gi);
    const opening = yield* input.peekOpening();
    if (opening === "<template") depth++;
    if (opening === "</template") depth--;
    yield* skipToken(input, opening);
  }
}

/** Most tags have all arrived, and have only quoted values with no Japanese escape. They take one step. */
const PLAIN_TAG = /[^=>]*(?:="[ !#-\uffff]*"[^=>]*|='[ -&(-\uffff]*'[^=>]*)*>/y;

function* skipTag(input: HtmlInput): Reading<void> {
  if (input.skipIfNext(PLAIN_TAG)) return;
  while ((yield* input.skipPast(/[=>]/g)) === "=") {
    const first = yield* input.skipPast(/[^\t\n\f\r ]/g);
    if (first === '"' || first === "'") yield* skipQuoted(input, first);
    else if (first === ">" || (yield* input.skipPast(/[\t\n\f\r >]/g)) === ">") return;
  }
}

/** ISO-2022-JP writes Japanese between `ESC $` and `ESC (`, in bytes that would otherwise be quotes. */
const ESCAPE = "\x1b";
const QUOTE_OR_JAPANESE = { '"': new RegExp(`"|${ESCAPE}\\$`, "g"), "'": new RegExp(`'|${ESCAPE}\\$`, "g") };
const END_OF_JAPANESE = new RegExp(`${ESCAPE}\\(`, "g");

function* skipQuoted(input: HtmlInput, quote: '"' | "'"): Reading<void> {
  while ((yield* input.skipPast(QUOTE_OR_JAPANESE[quote])) !== quote) yield* input.skipPast(END_OF_JAPANESE);
}

/** In `<script><!-- document.write("<script></script>") --></script>`, only the last tag ends the element. */
function* skipScriptText(input: HtmlInput): Reading<void> {
  let place: "script" | "comment" | "inner-script" = "script";
  for (;;) {
    const found = yield* input.skipPast(/<!(?=--)|-->|<\/?script(?=[\t\n\f\r />])/gi);
    if (found === "-->") place = "script";
    else if (found === "<!" && place === "script") place = "comment";
    else if (found === "<script" && place === "comment") place = "inner-script";
    else if (found === "</script" && place === "inner-script") place = "comment";
    else if (found === "</script") return;
  }
}

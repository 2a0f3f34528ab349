import * as v from "valibot";
import { BUILT_IN } from "../../crawlers/catalogue.ts";
import { PURPOSES } from "../../crawlers/crawler.ts";
import { SIGNAL_NAMES } from "../../crawlers/signals.ts";
import { figure } from "../../words.ts";
import { DIRECTIVE_EXAMPLES, isDefault, readDate, readDirective, splitDirectives } from "../directives.ts";
import { KIND_NAMES } from "../file-type.ts";
import { LIMITS, type Policy, type RateLimit, RECRAWL_WAYS, type Rule, SETTINGS } from "../policy.ts";
import { canonicalsSchema } from "./canonicals.ts";
import { readPath, readUrl, spellingsOf } from "./path.ts";
import { choiceReader, fault, type Reading } from "./reading.ts";
import { choice, dictionary, fields, list, text, words, yesOrNo } from "./schema-parts.ts";
import {
  readDomain,
  readFeedUrl,
  readHeaderName,
  readHeaderValue,
  readHost,
  readNote,
  readPrefix,
  readSignatureAgent,
  readTermsUrl,
  readToken,
  readType,
} from "./values.ts";

/** The one schema of a policy. `customIds` are the crawlers that the same document defines. */
export function policySchema(
  customIds: readonly string[] = [],
): v.GenericSchema<unknown, Policy & { $schema?: string }> {
  const feedIds = [...BUILT_IN.feeds.keys()];
  const feedUrls = dictionary(choiceReader("a feed", feedIds), text(readFeedUrl), feedIds);
  const addresses = words(text(readPrefix, ["203.0.113.0/24"]), { most: LIMITS.addresses });
  const customCrawler = fields({
    token: about("Its product name in the user agent.", text(readToken)),
    purpose: v.optional(choice("a purpose", PURPOSES), "search"),
    ranges: optional("Addresses that prove it.", addresses),
    feedUrl: optional(
      "An https URL that lists its addresses, as JSON, CSV or plain text.",
      text(readFeedUrl),
    ),
    dnsDomains: optional("Domains of its reverse DNS names.", words(text(readDomain), { most: LIMITS.list })),
    signatureAgent: optional(
      "If it signs its requests: the https origin or URL of its key directory.",
      text(readSignatureAgent, ["https://bot.example"]),
    ),
  });
  return fields({
    $schema: v.optional(v.string("This must be text, in quotation marks.")),
    version: v.pipe(
      v.unknown(),
      v.transform((version) => (version === "1" ? 1 : version)),
      v.literal(1, "This must be the number 1."),
    ),
    mode: optional(
      "monitor refuses nothing, and counts what it would have.",
      choice("a mode", ["enforce", "monitor"]),
    ),
    trustedIps: optional("Addresses whose claims are never refused.", addresses),
    rules: optional("Restrictions add up, in any order.", list(ruleSchema(customIds), LIMITS.rules, "rules")),
    customCrawlers: optional(
      "Crawlers of your own.",
      list(customCrawler, LIMITS.customCrawlers, "custom crawlers"),
    ),
    feedUrls: optional("Feeds that have moved, by id.", feedUrls),
    signals: optional(
      "The general ways in which aiTraining and aiAnswers are also said.",
      words(choice("a signal", SIGNAL_NAMES), { most: LIMITS.list }),
    ),
    licenseUrl: optional("The URL of an RSL licence, for a License line in robots.txt.", text(readTermsUrl)),
    tdmPolicyUrl: optional("The URL of the terms for mining, which tdmrep points to.", text(readTermsUrl)),
    recrawl: optional(
      "The ways in which search engines are asked to fetch changed URLs again.",
      words(choice("a way to ask for a recrawl", RECRAWL_WAYS), { most: LIMITS.list }),
    ),
    referrals: optional("true counts visits by the search or AI company that sent them.", yesOrNo),
    canonicals: optional("Each file's canonical path or URL, for a Link header.", canonicalsSchema),
  });
}

function ruleSchema(customIds: readonly string[]): v.GenericSchema<unknown, Rule> {
  const names = [...customIds, ...PURPOSES, ...BUILT_IN.crawlers.keys()];
  const crawler = text(choiceReader("a known crawler or purpose", names), names);
  const path = text(readPath, ["/reports/", "/*.pdf$"]);
  const paths = words(path, {
    most: LIMITS.patterns,
    ifEmpty: 'This list is empty. Leave "path" out for the whole site.',
    split: spellingsOf,
  });
  const onePathOrMany = v.lazy((value) =>
    value === undefined
      ? v.union([path, paths])
      : Array.isArray(value) || (typeof value === "string" && spellingsOf(value).length > 1)
        ? paths
        : path,
  );
  const headerValue = v.pipe(
    v.unknown(),
    v.transform((value) => (typeof value === "number" || typeof value === "boolean" ? String(value) : value)),
    text(readHeaderValue),
  );
  const most = LIMITS.list;

  const rule = fields({
    note: optional("Why the rule exists.", text(readNote)),
    path: optional(
      "A robots.txt pattern, or a list of them. The default is /, unless there are urls.",
      onePathOrMany,
    ),
    urls: optional(
      "Exact pages, as paths. Each is that page with any query, or any further parameters.",
      words(text(readUrl, ["/reports/2026.pdf", "/news?id=1"]), {
        most: LIMITS.urls,
        ifEmpty: 'This list is empty. Name a page, such as "/a.pdf".',
        split: spellingsOf,
      }),
    ),
    host: optional("One host name, or *.example.com.", text(readHost)),
    crawlers: optional(
      "Crawler ids or purposes. Absent means all.",
      words(crawler, { most, ifEmpty: 'This list is empty. Leave "crawlers" out for all of them.' }),
    ),
    types: optional(
      "Kinds of file, media types, or extensions such as .pdf.",
      words(text(readType, KIND_NAMES), {
        most,
        ifEmpty: 'This list is empty. Leave "types" out for all files.',
      }),
    ),
    header: optional(
      "Response headers that the origin must have sent.",
      v.pipe(
        v.unknown(),
        v.check(
          (headers) => JSON.stringify(headers) !== "{}",
          'This is empty. Leave "header" out, or name one.',
        ),
        dictionary(readHeaderName, headerValue),
      ),
    ),
    directives: optional(
      "What X-Robots-Tag says.",
      words(text(readDirective, DIRECTIVE_EXAMPLES), {
        most,
        ifEmpty: 'This list is empty. Name a directive, such as "noindex".',
        split: splitDirectives,
        tidy: withoutDefaults,
      }),
    ),
    access: optional(
      "disallow goes into robots.txt; block also answers 403, and with types or header only does that.",
      choice("a kind of access", ["allow", "disallow", "block"]),
    ),
    aiTraining: optional("false opts out of AI training, and leaves search alone.", yesOrNo),
    aiAnswers: optional("false opts out of AI answers. It costs the search snippet too.", yesOrNo),
    paywalled: optional("true marks the content as not free.", yesOrNo),
    rateLimit: optional("Requests a minute for each crawler named. Past that, it gets 429.", rateLimitSchema),
  });
  return v.pipe(
    rule,
    v.rawCheck(({ dataset, addIssue }) => {
      if (!dataset.typed || dataset.issues) return;
      const input = dataset.value;
      for (const [key, message] of conflictsIn(input)) {
        addIssue({
          message,
          path: key && [{ type: "object", origin: "value", input: { ...input }, key, value: input[key] }],
        });
      }
    }),
  );
}

/** Keys that are each valid and do not go together. */
function* conflictsIn(rule: Rule): Generator<[key: keyof Rule | undefined, message: string]> {
  if (SETTINGS.every((setting) => rule[setting] === undefined)) {
    yield [
      undefined,
      "This rule sets nothing. Give it directives, or a setting for access, AI use, a paywall or a rate limit.",
    ];
  }
  if (rule.access === "block" && !rule.crawlers)
    yield ["crawlers", "A block has to name the crawlers that it refuses."];
  if (rule.rateLimit && !rule.crawlers)
    yield ["crawlers", "A rate limit has to name the crawlers that it slows."];
  if (rule.rateLimit && (rule.types || rule.header))
    yield [
      rule.types ? "types" : "header",
      "A rate limit acts before the site has answered, so it can go only by host and path.",
    ];
  if (rule.paywalled !== undefined && rule.crawlers) {
    yield ["crawlers", "A paywall is the same for every crawler, so its rule cannot name any."];
  }
  // `aiAnswers` may go by the response, since the main search engines take it from a header.
  if ((rule.access ?? "block") === "block" && rule.aiTraining === undefined) return;
  const conflict =
    "cannot go with allow, disallow or a setting for AI training, since robots.txt sees only the URL";
  if (rule.types) yield ["types", `Kinds of file ${conflict}. Use a path such as /*.pdf.`];
  if (rule.header) yield ["header", `Response headers ${conflict}.`];
}

/** Drops `index` and `follow` beside real directives. Alone they stay, to be told that they do nothing. */
function withoutDefaults(entries: unknown[]): unknown[] {
  const real = entries.filter((entry) => typeof entry !== "string" || !isDefault(entry));
  return real.length ? real : entries;
}

function about<T>(description: string, schema: v.GenericSchema<unknown, T>): v.GenericSchema<unknown, T> {
  return v.pipe(schema, v.description(description));
}

function optional<T>(
  description: string,
  schema: v.GenericSchema<unknown, T>,
): v.OptionalSchema<v.GenericSchema<unknown, T>, undefined> {
  return v.optional(about(description, schema));
}

const OUT_OF_RANGE = `This must be a whole number of requests, from 1 to ${figure(LIMITS.perMinute)}.`;

const rateLimitSchema: v.GenericSchema<unknown, RateLimit> = fields({
  perMinute: v.pipe(
    v.unknown(),
    v.transform((value) => (typeof value === "string" && /^\s*\d+\s*$/.test(value) ? Number(value) : value)),
    v.number(OUT_OF_RANGE),
    v.integer(OUT_OF_RANGE),
    v.minValue(1, OUT_OF_RANGE),
    v.maxValue(LIMITS.perMinute, OUT_OF_RANGE),
  ),
  until: v.optional(text(readEnd, ["2027-06-30", "2027-06-30T18:00:00Z"])),
});

function readEnd(typed: string): Reading {
  return (
    readDate(typed.trim()) ??
    fault(typed, "is not a date such as 2027-06-30, or a date and time with its zone")
  );
}

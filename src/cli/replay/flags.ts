import { readPrefix } from "../../core/policy/input/values.ts";
import { PrefixSet } from "../../core/prefix.ts";
import { parseRobots } from "../../core/robots/parse.ts";
import { ROBOTS_LIMIT } from "../../core/robots/pattern.ts";
import { DAY } from "../../core/time.ts";
import { quote } from "../../core/words.ts";
import { EXIT, Failure, type Flags, hostFlag, textFlag } from "../command.ts";
import { readUpTo } from "../policy-file.ts";
import type { GivenRobots } from "./disallowed.ts";
import { unescaped } from "./formats/escapes.ts";
import { Template } from "./formats/template.ts";
import { NAMED_PROXIES } from "./proxies.ts";

const DIRECTIVE = /^log_format\s+\S+\s+(?:escape=\w+\s+)?/;
const STRING = /'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|#.*/g;
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::[\d.]+)?) ?(Z|[+-]\d\d:?\d\d)?)?$/;

/** `--format`: an nginx format string, or the whole `log_format` directive as it is pasted from nginx.conf. */
export function formatFlag(flags: Flags): Template | undefined {
  const typed = textFlag(flags, "format")?.trim();
  if (typed === undefined) return undefined;
  const strings = DIRECTIVE.test(typed) || typed.startsWith("'") ? [...typed.matchAll(STRING)] : undefined;
  const text = strings?.map(([, single, double]) => single ?? double ?? "").join("") ?? typed;
  const template = new Template(unescaped(text));

  const { userAgent, address, forwarded } = template.layout;
  if (!text.includes("$")) {
    throw new Failure(
      `--format takes an nginx log_format string, such as '$remote_addr "$request" "$http_user_agent"', and ${quote(typed)} has no $variable. Put it in single quotes, or the shell removes them. Known formats need no --format.`,
      EXIT.usage,
    );
  }
  if (!userAgent?.length)
    throw new Failure(
      "--format has no $http_user_agent, so crawlers cannot be told from people.",
      EXIT.usage,
    );
  if (!address?.length && !forwarded?.length)
    throw new Failure("--format has no $remote_addr, so no claim could be checked.", EXIT.usage);
  return template;
}

/** `--proxy`, which may be repeated or hold a list. */
export function proxyFlag({ proxy }: Flags): PrefixSet | undefined {
  if (!Array.isArray(proxy)) return undefined;
  const items = proxy.flatMap((list: string) => list.match(/[^\s,;]+/g) ?? [list]);
  return new PrefixSet(
    items.flatMap((item) => {
      const prefixes = NAMED_PROXIES.get(item.toLowerCase()) ?? readPrefix(item);
      if (typeof prefixes === "string" || Array.isArray(prefixes)) return prefixes;
      throw new Failure(`--proxy: ${prefixes.message}`, EXIT.usage);
    }),
  );
}

/** `--robots`, with the flags that say where and since when the file holds. */
export async function robotsFlag(flags: Flags): Promise<GivenRobots | undefined> {
  const [file, since] = [textFlag(flags, "robots"), sinceFlag(flags)];
  if (file === undefined) {
    if (since !== undefined) throw new Failure("--robots-since needs --robots FILE.", EXIT.usage);
    return undefined;
  }
  const bytes = await readUpTo(file, ROBOTS_LIMIT);
  if (!parseRobots(bytes).isRobotsTxt)
    throw new Failure(
      `${file}: crawlers would find no robots.txt line in this. It may be a web page, or UTF-16.`,
    );
  return { bytes, host: hostFlag(flags), since };
}

function sinceFlag(flags: Flags): number | undefined {
  const typed = textFlag(flags, "robots-since");
  if (typed === undefined) return undefined;
  // A date alone stands for the end of that day, so that no fetch from before the change is counted.
  const [, date = "", time = "23:59:59", zone = "Z"] = ISO_TIME.exec(typed.trim()) ?? [];
  const since = Date.parse(`${date}T${time}${zone}`);
  if (since > Date.now() + DAY)
    throw new Failure(`--robots-since: ${quote(typed)} is in the future.`, EXIT.usage);
  // `Date` takes 31 February for a day of March.
  if (date && new Date(date).toJSON()?.startsWith(date) && !Number.isNaN(since)) return since;
  throw new Failure(
    `--robots-since: ${quote(typed)} is not a date or time such as 2026-03-31 or 2026-03-31T14:00Z.`,
    EXIT.usage,
  );
}

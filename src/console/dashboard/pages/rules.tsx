import { Hono } from "hono";
import type { FC } from "hono/jsx";
import { lint } from "../../../analysis/lint/lint.ts";
import { locationOf } from "../../../core/location.ts";
import type { CompiledPolicy, CompiledRule } from "../../../core/policy/compile.ts";
import { audienceWords, effectsOf, readablePath, typeWords } from "../../../core/policy/describe.ts";
import { isOfTypes, kindOf, mediaTypeByName } from "../../../core/policy/file-type.ts";
import { entriesOfRule } from "../../../core/policy/policy.ts";
import { count } from "../../../core/words.ts";
import { type Progress, progressOf, trackerOf } from "../../admin/progress.ts";
import { currentPolicy } from "../../admin/revisions.ts";
import { robotsOfSites } from "../../admin/sites.ts";
import { sitesOf, unquoted } from "../../admin/typed-url.ts";
import { pageOf } from "../../admin/urls.ts";
import type { AdminEnv } from "../../api/answers.ts";
import { to } from "../document.ts";
import { PRESETS } from "../editing/presets.ts";
import { Card, Empty } from "../parts/basics.tsx";
import { Button, LinkButton, PostButton } from "../parts/buttons.tsx";
import { Effects, Findings, Where } from "../parts/changes.tsx";
import { Input } from "../parts/fields.tsx";
import { page } from "../parts/layout.tsx";
import { RuleLink, usePolicy } from "../parts/page-context.tsx";
import { EngineBars, isUnderWay, ProgressList, RecrawlCard } from "../parts/progress.tsx";
import { ACTIONS, Cell, Pager, RowActions, Table } from "../parts/table.tsx";

const PAGE_SIZE = 50;
/** A shorter list is quicker to read than to search. */
const SEARCH_FROM = 12;

export const ruleListRoutes = new Hono<AdminEnv>().get("/", async (c) => {
  const sites = await robotsOfSites(c.env);
  const [current, now] = [currentPolicy(c.env), c.env.platform.now()];
  const { compiled, revision } = current;
  const q = c.req.query("q")?.trim() ?? "";
  const found = searchRules(compiled, unquoted(q), sitesOf(c.env)[0] ?? c.env.openedAt);
  const { items: shown, ...paging } = pageOf(found, PAGE_SIZE, c.req.query("page"));
  const tracker = trackerOf(c.env);
  const progress = tracker.urls.length > 0 ? progressOf(tracker, now) : [];
  const others = progress.slice(compiled.rules.length).filter(isUnderWay);
  const findings = lint(compiled, sites, now);
  const actions = (
    <LinkButton href={to("/rules/new")} isPrimary>
      Add a rule
    </LinkButton>
  );
  const lead = "Restrictions add up, in any order. An exception lifts only broader rules.";
  const label = `Search ${count(compiled.rules.length, "rule")}`;
  return page(
    c,
    { title: "Rules", current, actions, lead },
    <>
      <Card>
        {(q || compiled.rules.length >= SEARCH_FROM) && (
          <form method="get" action={to("/rules")} class="filters">
            <Input
              name="q"
              type="search"
              label={label}
              placeholder="A URL, or words such as PDFs or Googlebot"
            />
            <Button>Search</Button>
          </form>
        )}
        {shown.length > 0 && (
          <Table columns={["No.", "What", "Where", "Who", ACTIONS]} stacks class="rules">
            {shown.map((rule) => (
              <RuleRow rule={rule} progress={progress[rule.index]} />
            ))}
          </Table>
        )}
        {shown.length === 0 && q && (
          <Empty title="No rule matches">
            Search by URL, path, kind of file, host, crawler, directive or note.
          </Empty>
        )}
        {shown.length === 0 && !q && (
          <Empty title="No rules yet">
            crawlgate checks crawlers and changes nothing else. Start from a preset below, or add a rule.
          </Empty>
        )}
        <Pager label="Pages of rules" {...paging} linkTo={(page) => to("/rules", { q, page })} />
      </Card>
      {others.length > 0 && (
        <Card title="Also under way" note="The engines go by what they last fetched.">
          <ProgressList rules={others.slice(0, PAGE_SIZE)} />
        </Card>
      )}
      {(current.policy.recrawl || progress.some(isUnderWay)) && (
        <RecrawlCard indexNow={c.env.ledger.indexNow.read()} />
      )}
      {findings.length > 0 && (
        <Card title="Worth a look" note="From checking the rules with the site's robots.txt">
          <Findings findings={findings} revision={revision} />
        </Card>
      )}
      <Card title="Presets">
        <div class="presets">
          {Object.entries(PRESETS).map(([preset, { title, about }]) => (
            <a href={to("/rules/new", { preset })}>
              <strong>{title}</strong> <p class="hint">{about}</p>
            </a>
          ))}
        </div>
      </Card>
    </>,
  );
});

const RuleRow: FC<{ rule: CompiledRule; progress?: Progress }> = ({ rule: { index, source }, progress }) => {
  const { revision, compiled } = usePolicy();
  const number = index + 1;
  const name = <span class="unseen"> rule {number}</span>;
  return (
    <tr>
      <th scope="row" class="aside">
        {number}
      </th>
      <td>
        <Effects rule={source} />
      </td>
      <Cell label="Where">
        <Where rule={source} mostPaths={3} />
        {progress && <Matches progress={progress} />}
      </Cell>
      <td data-label="Who">{audienceWords(source, compiled.catalogue)}</td>
      <RowActions>
        <RuleLink index={index}>Edit{name}</RuleLink>
        <a href={to("/rules/new", { copy: number, revision })}>Duplicate{name}</a>
        <PostButton action={to("/rules/delete")} fields={{ rule: `${revision}/${number}` }} look="link">
          Delete{name}
        </PostButton>
      </RowActions>
    </tr>
  );
};

const Matches: FC<{ progress: Progress }> = ({ progress }) =>
  progress.matched === 0 ? (
    <p class="hint">Matches no known URL.</p>
  ) : (
    <>
      <p class="hint">
        Matches <a href={to("/urls", { rule: progress.key })}>{count(progress.matched, "known URL")}</a>.{" "}
        {isUnderWay(progress) && <a href="#recrawl">Ask the engines to look again</a>}
      </p>
      <EngineBars progress={progress} />
    </>
  );

/**
 * The rules that have every word of a search, as the Rules page shows them or as they are stored.
 * A URL or a path also finds the rules that apply to it. `home` is the origin that a path is on.
 */
export function searchRules(policy: CompiledPolicy, typed: string, home: string): readonly CompiledRule[] {
  const words = folded(readablePath(typed)).split(/\s+/).filter(Boolean);
  if (words.length === 0) return policy.rules;
  const applying = rulesAt(policy, typed.trim(), home);
  return policy.rules.filter((rule) => {
    const text = folded(wordsOf(rule, policy).join("\n"));
    return applying.has(rule) || words.every((word) => text.includes(word));
  });
}

function folded(text: string): string {
  return text.normalize().toLowerCase();
}

function wordsOf({ source }: CompiledRule, { catalogue }: CompiledPolicy): string[] {
  const { note = "", host = "", types = [], crawlers = [], header = {} } = source;
  const paths = entriesOfRule(source);
  const kindsInPaths = paths.flatMap(
    (path) => kindOf(mediaTypeByName(path.replace(/[$?*]+$/, "")) ?? "") ?? [],
  );
  return [
    note,
    host,
    ...paths.map(readablePath),
    ...[...types, ...new Set(kindsInPaths)].flatMap((type) => [type, typeWords(type)]),
    ...crawlers,
    audienceWords(source, catalogue, crawlers.length),
    ...Object.entries(header).map(([name, value]) => `${name}: ${value}`),
    ...effectsOf(source).flatMap(({ words, code }) => [words, code]),
  ];
}

/** The rules that apply to a URL, with or without its scheme, or to a path. The kind of file goes by the extension. */
function rulesAt(policy: CompiledPolicy, typed: string, home: string): Set<CompiledRule> {
  const text = typed.startsWith("/") ? home + typed : typed.replace(/^(?=[\w-]+(?:\.[\w-]+)+\/)/, "https://");
  if (!/^https?:\/\//i.test(text) || !URL.canParse(text)) return new Set();
  const url = new URL(text);
  const { host, target } = locationOf(url.href);
  const mediaType = mediaTypeByName(url.pathname) ?? "text/html";
  const rules = policy.match(host, target).map(({ rule }) => rule);
  return new Set(rules.filter(({ source: { types } }) => !types || isOfTypes(types, mediaType, target)));
}

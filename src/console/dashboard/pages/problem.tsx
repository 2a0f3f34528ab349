import type { Context } from "hono";
import { type Problem, type ProblemKind, STATUS_OF } from "../../admin/admin.ts";
import { to } from "../document.ts";
import { Notice } from "../parts/basics.tsx";
import { LinkButton } from "../parts/buttons.tsx";
import { type PageResponse, page, SECTIONS, sectionAt } from "../parts/layout.tsx";

/** Where a kind of problem is looked into or mended, besides the section in which it came up. */
const REMEDIES: Partial<Record<ProblemKind, readonly [words: string, path: string]>> = {
  "not-found": ["See what has changed in History", "/history"],
  "invalid-policy": ["Change it under Rules", "/rules"],
  "too-large": ["Shorten or delete some rules", "/rules"],
  "site-failed": ["Inspect the site", "/inspect"],
  unavailable: ["Check crawlgate's health", "/health"],
  fault: ["Check crawlgate's health", "/health"],
};

export function showProblem(c: Context, { kind, message }: Problem): PageResponse {
  const section = sectionAt(c.req.path);
  const remedy = REMEDIES[kind];
  return page(
    c,
    { title: kind === "not-found" ? "Not found" : "That did not work", status: STATUS_OF[kind] },
    <>
      <Notice tone="bad">
        {message} {c.req.method === "POST" && "Your browser's Back button leads to the page as you left it."}
      </Notice>
      <div class="actions">
        <LinkButton href={to(SECTIONS[section])} isPrimary>
          Go to {section}
        </LinkButton>
        {remedy && remedy[1] !== SECTIONS[section] && (
          <LinkButton href={to(remedy[1])}>{remedy[0]}</LinkButton>
        )}
      </div>
    </>,
  );
}

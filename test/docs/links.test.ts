import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../demo/local-worker.ts";
import { filesMatching, PAGES, proseOf, read } from "./manual.ts";

/** As GitHub makes them. */
function anchorsOf(page) {
  return [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test.each(PAGES)("the links in %s lead to a file and a heading that exist", (page) => {
  for (const [link, path, anchor] of proseOf(page).matchAll(/\]\((?!http)([^)#]*)(?:#([^)]*))?\)/g)) {
    const target = path ? join(dirname(page), path) : page;
    expect(existsSync(join(ROOT, target)), link).toBe(true);
    if (anchor) expect(anchorsOf(target), link).toContain(anchor);
  }
});

test("the README links to every page", () => {
  expect(PAGES.filter((page) => page !== "README.md" && !read("README.md").includes(`](${page})`))).toEqual(
    [],
  );
});

test("the files and folders of the repository that the manual names exist", () => {
  const paths = PAGES.flatMap(
    (page) => proseOf(page).match(/(?<=`)(?:src|test|demo|scripts|docs)\/[^`]*/g) ?? [],
  );
  expect(paths.length).toBeGreaterThan(20);
  expect(paths.filter((path) => !existsSync(join(ROOT, path)))).toEqual([]);
});

test("what the guides put in bold is on a page of the dashboard", () => {
  const dashboard = filesMatching(
    "src/console/dashboard/**/*.{ts,tsx}",
    "src/core/policy/{describe,directives}.ts",
  )
    .map(read)
    .join("");
  const labels = filesMatching("docs/guides/*.md", "docs/{dashboard,traffic}.md").flatMap((page) =>
    [...proseOf(page).matchAll(/\*\*(.+?)\*\*/gs)].map(([, label]) => label.replace(/\s+/g, " ")),
  );
  expect(labels.length).toBeGreaterThan(50);
  expect(labels.filter((label) => !dashboard.includes(label))).toEqual([]);
});

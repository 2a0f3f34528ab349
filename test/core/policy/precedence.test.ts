import { expect, test } from "vitest";
import { canLift, reaches, restrictionsInForce } from "../../../src/core/policy/precedence.ts";
import { directivesInForce, lifts, strictest } from "../../../src/core/policy/tag-lines.ts";
import { compile } from "../../support/policy.ts";
import { seeded } from "../../support/random.ts";

const DIRECTIVES = ["all", "noindex", "nofollow", "max-snippet:5", "max-snippet:9", "max-snippet:-1"];

function randomClauses(seed) {
  const random = seeded(seed);
  const path = () => random.pick(["/", "/a", "/*b", "/a/", "/a/b"]);
  const rules = random.times(12, () => ({
    path: [path(), path()],
    directives: [random.pick(DIRECTIVES), random.pick(DIRECTIVES)],
    access: random.pick(["allow", "disallow"]),
    ...(random.chance(0.25) && { host: random.pick(["site.example", "*.example"]) }),
    ...(random.chance(0.25) && {
      crawlers: random.pick([["applebot"], ["applebot", "bingbot"], ["search"]]),
    }),
  }));
  return compile(rules).match("site.example", "/a/b");
}

test("the restrictions in force are those that no exception at all can lift", () => {
  for (let seed = 1; seed <= 400; seed++) {
    const clauses = randomClauses(seed);
    const having = (access) => clauses.filter(({ rule }) => rule.source.access === access);
    const standing = having("disallow").filter(
      (clause) => !having("allow").some((each) => canLift(each, clause, "access")),
    );
    expect(restrictionsInForce(clauses, "access", "applebot").map(({ id }) => id)).toEqual(
      standing.map(({ id }) => id),
    );
  }
});

test.each(["applebot", "*"])("the directives in force for %s are the strictest that no other lifts", (id) => {
  const summary = (said) => said.map(({ directive, clause }) => `${directive} ${clause.id}`).sort();
  for (let seed = 1; seed <= 400; seed++) {
    const clauses = randomClauses(seed);
    const said = clauses
      .filter(({ rule }) => reaches(rule, id))
      .sort((a, b) => a.id - b.id)
      .flatMap((clause) => clause.rule.source.directives.map((directive) => ({ directive, clause })));
    const standing = said.filter(
      (each) => each.directive !== "all" && !said.some((other) => lifts(other, each)),
    );
    expect(summary(directivesInForce(clauses, id)), `seed ${seed}`).toEqual(summary(strictest(standing)));
  }
});

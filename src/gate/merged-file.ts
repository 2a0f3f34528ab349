import { TDMREP } from "../crawlers/signals.ts";
import type { CompiledPolicy } from "../policy/compile.ts";
import { reservesRights } from "../policy/tdmrep.ts";
import { isRobotsTxt, type Location, pathOf } from "./location.ts";

/** Whether a URL is a file in which the policy is published: robots.txt, or tdmrep.json. Those are refused to nobody. */
export function isMergedFile(policy: CompiledPolicy, location: Location): boolean {
  return isRobotsTxt(location) || (reservesRights(policy) && pathOf(location) === TDMREP.file);
}

/** Whether a URL is a file in which some policy could be published, whatever this one says. */
export function isPolicyFile(location: Location): boolean {
  return isRobotsTxt(location) || pathOf(location) === TDMREP.file;
}

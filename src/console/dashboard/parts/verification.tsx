import type { FC } from "hono/jsx";
import type { Action } from "../../../core/engine.ts";
import type { Verification } from "../../admin/verification.ts";
import { Badge, Card, VERDICT_LOOKS } from "./basics.tsx";

const ACTION_WORDS: Readonly<Record<Action, string>> = {
  pass: "The request is let through.",
  block: "The request is refused with a 403.",
  defer: "The request gets a 503, and is asked to come back.",
  throttle: "The request gets a 429, as it is over a rate limit.",
};
const STEP_WORDS = {
  claim: "The claim",
  feed: "The operator's address list",
  dns: "Reverse DNS",
  signature: "The signature",
  verdict: "The verdict",
  rule: "Your rules",
  mode: "The mode",
};

export const VerificationView: FC<{ verification: Verification }> = ({
  verification: { verdict, action, evidence },
}) => (
  <Card>
    <h2 class="verdict">
      <Badge tone={VERDICT_LOOKS[verdict].tone}>{VERDICT_LOOKS[verdict].words}</Badge> {ACTION_WORDS[action]}{" "}
      <code>{verdict}</code>
    </h2>
    <ol class="steps">
      {evidence.map(({ check, result, detail }) => (
        <li class={check === "claim" ? check : result}>
          <strong>{STEP_WORDS[check]}</strong>
          <p>{detail}</p>
        </li>
      ))}
    </ol>
  </Card>
);

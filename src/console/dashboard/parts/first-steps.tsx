import type { FC } from "hono/jsx";
import type { Current } from "../../admin/revisions.ts";
import { Card } from "./basics.tsx";
import { to } from "./links.ts";

export const FirstSteps: FC<{ current: Current }> = ({ current: { compiled } }) => (
  <Card title="First steps" note="No crawler has come through yet.">
    <ol class="steps">
      <li class={compiled.isMonitoring ? "yes" : undefined}>
        <strong>Start in monitor mode.</strong>
        <p>Nothing is refused, and you see what would have been. The switch is at the top of this page.</p>
      </li>
      <li>
        <strong>Put crawlgate in front of your site.</strong>
        <p>
          In Cloudflare's dashboard, give this Worker a Route such as <code>example.com/*</code>, and set it
          to fail open. If the site is itself a Worker on a Route, bind it as <code>ORIGIN_SERVICE</code>{" "}
          first, or it will be skipped.
        </p>
      </li>
      <li class={compiled.rules.length ? "yes" : undefined}>
        <strong>Say what crawlers may do.</strong>
        <p>
          <a href={to("/rules")}>Start from a preset</a>, then <a href={to("/inspect")}>inspect a URL</a> to
          see how each crawler reads it.
        </p>
      </li>
      <li>
        <strong>Come back in a day or two.</strong>
        <p>This page then shows who crawls the site. When the fakes look like fakes, start enforcing.</p>
      </li>
    </ol>
  </Card>
);

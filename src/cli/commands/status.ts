import { transcriptPathOf } from "../../dispatch/folders.ts";
import { describePause, pauseOf } from "../../dispatch/pause.ts";
import { reportOf } from "../../dispatch/report.ts";
import type { DispatchFlags } from "../dispatch/flags.ts";
import { printIssue, printIssues } from "../dispatch/results.ts";
import { withDispatchClient } from "../dispatch/with-client.ts";
import { EXIT } from "../exit-code.ts";

export function statusCommand(id: string | undefined, flags: DispatchFlags): Promise<number> {
  return withDispatchClient(flags, async ({ engine, job, config, home, warn }) => {
    const jobs = id === undefined ? await engine.jobs() : [await job(id)];
    const [single] = id === undefined || flags.json ? [] : jobs;
    const hint = 'Nothing has been claimed here. Start with "gaffer run <task>" or "gaffer dispatch --board <folder>".';
    const last = single?.attempts.at(-1);
    if (single) printIssue(reportOf(single), last && transcriptPathOf(home, single.issue.id, last));
    else printIssues(jobs.map(reportOf), flags.json, hint);
    const pause = pauseOf(jobs, config.settings.dispatch?.dailyBudgetUsd, Date.now());
    if (pause) warn(describePause(pause));
    return EXIT.ok;
  });
}

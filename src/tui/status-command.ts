// The user's `statusLine` command. Its input has Claude Code's field names, so that their script works as it is.
import { messageOf } from "../core/errors.ts";
import { oneLine } from "../core/util/text.ts";
import { type Session, version, type Workspace } from "../sdk/index.ts";
import { yellow } from "./render/style.ts";
import { clean, cleanStyled } from "./render/text.ts";

const TIME_LIMIT_MS = 5000;
const MAX_LINES = 3;

export async function runStatusCommand(
  { settings, cwd, projectDir, exec }: Workspace,
  session: Session,
  context: { tokens: number; window: number },
  proof: string,
): Promise<string[]> {
  const command = settings.statusLine?.command;
  if (!command) return [];
  const { spending: spent, mode } = session;
  const { id } = session.model;
  const used = Math.round((100 * context.tokens) / context.window);
  const input = JSON.stringify({
    session_id: session.id,
    transcript_path: session.logPath,
    cwd,
    version: version(),
    model: { id, display_name: id.replace(/^[^/]*\//, "") },
    workspace: { current_dir: cwd, project_dir: projectDir },
    cost: { total_cost_usd: spent.costUsd },
    context_window: {
      total_input_tokens: spent.usage.input_tokens,
      total_output_tokens: spent.usage.output_tokens,
      context_window_size: context.window,
      used_percentage: used,
      remaining_percentage: 100 - used,
    },
    permission_mode: mode,
    proof,
  });
  const failed = (why: string) => [yellow(`statusLine failed: ${clean(oneLine(why, 200))}`)];
  try {
    const env = { CLAUDE_PROJECT_DIR: projectDir };
    const { code, stdout, stderr, stopped } = await exec({
      command,
      input,
      env,
      timeoutMs: TIME_LIMIT_MS,
      maxBytes: 8192,
    });
    if (stopped) return failed(`it took more than ${TIME_LIMIT_MS / 1000} s.`);
    if (code !== 0 && stdout.trim() === "") return failed(`exit code ${code}. ${stderr}`);
    return cleanStyled(stdout).split("\n").filter(Boolean).slice(0, MAX_LINES);
  } catch (error) {
    return failed(messageOf(error));
  }
}

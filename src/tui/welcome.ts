// What comes before the first prompt: trust, a missing key, and the heading.
import { count } from "../core/util/text.ts";
import { type Session, version, type Workspace } from "../sdk/index.ts";
import { bold, cyan, dim } from "./render/style.ts";
import { clean, hang, revealed } from "./render/text.ts";
import { transcriptOf } from "./transcript.ts";
import type { Ui } from "./ui.ts";

const MAX_REPLAYED = 60;

const MODEL_SOURCES = [
  ["Anthropic", "export ANTHROPIC_API_KEY=…"],
  ["OpenAI", "export OPENAI_API_KEY=…"],
  ["Google", "export GEMINI_API_KEY=…"],
  ["Local", "gaffer --model ollama/<name>"],
  ["Subscription", 'gaffer run --worker claude "<task>"   (or codex)'],
];

/** Resolves to undefined if the user quits. */
export async function askTrust(
  { dialogs }: Ui,
  workspace: Workspace,
  signal: AbortSignal,
): Promise<boolean | undefined> {
  const { withheld } = workspace;
  const files = [...new Set(withheld.map(({ path }) => path))].map((path) => {
    return `${workspace.shortPath(path)}: ${withheld.flatMap((one) => (one.path === path ? one.what : [])).join(", ")}`;
  });
  const explanation =
    "In a trusted folder, the project's own settings may run commands and loosen permissions, now or after a later pull.";
  const body = (width: number) => [
    ...hang(
      "",
      `${explanation} ${files.length > 0 ? "These would take effect:" : "It has no such settings today."}`,
      width,
    ),
    ...files.flatMap((line) => hang("  ", revealed(line), width, cyan)),
  ];
  const options = [{ label: "Yes, with all below it" }, { label: "No, go on without its settings" }];
  const reply = await dialogs.ask(
    { title: `Do you trust ${workspace.shortPath(workspace.trustRoot)}?`, body, options, escape: "quit" },
    signal,
  );
  return reply && reply.chosen[0] === 0;
}

/** Whether the user wants the demo. */
export async function explainKeys({ screen, dialogs }: Ui, problem: string, signal: AbortSignal): Promise<boolean> {
  screen.print((width) => [
    "",
    ...hang("", `${bold("Welcome to Gaffer.")} ${clean(problem)} The ways to get a model:`, width),
    "",
    ...MODEL_SOURCES.flatMap(([name = "", how = ""]) => hang(`  ${name.padEnd(14)}`, how, width, cyan)),
  ]);
  const options = [{ label: "Yes", detail: "a scripted model lies once, and is caught" }, { label: "No, quit" }];
  const reply = await dialogs.ask({ title: "See the demo? It needs no key.", options, escape: "quit" }, signal);
  return reply?.chosen[0] === 0;
}

/** The heading, and the end of the conversation so far. */
export async function greet(
  { screen, prose, loadHighlighter, say }: Ui,
  workspace: Workspace,
  session: Session,
): Promise<void> {
  screen.print((width) => [
    "",
    ...hang("", `${bold("Gaffer")} ${dim(`${version()} in`)} ${clean(workspace.shortPath(workspace.cwd))}`, width),
  ]);
  const blocks = transcriptOf(session.entries, prose, session, false);
  if (blocks.length === 0) return;
  await loadHighlighter();
  if (blocks.length > MAX_REPLAYED)
    say(`Ctrl-O shows ${count(blocks.length - MAX_REPLAYED, "earlier step")}.`, "quiet");
  blocks.slice(-MAX_REPLAYED).forEach(screen.print);
}

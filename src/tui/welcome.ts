// What comes before the first prompt: trust, the lack of a key, and the heading.
import { count, type InteractiveSession, version, type Workspace } from "../sdk/front-end.ts";
import { bold, cyan, dim } from "./render/style.ts";
import { clean, hang, revealed } from "./render/text.ts";
import { transcriptOf } from "./transcript.ts";
import type { Ui } from "./ui.ts";

const MAX_REPLAYED = 60;

const WAYS_IN = [
  ["Anthropic", "export ANTHROPIC_API_KEY=…"],
  ["OpenAI", "export OPENAI_API_KEY=…"],
  ["Google", "export GEMINI_API_KEY=…"],
  ["Local", "gaffer --model ollama/<name>"],
  ["Subscription", 'gaffer run --worker claude "<task>"   (or codex)'],
];

/** Resolves to nothing if the user would rather leave. */
export async function askTrust({ dialogs }: Ui, folder: Workspace, signal: AbortSignal): Promise<boolean | undefined> {
  const { withheld } = folder.config;
  const files = [...new Set(withheld.map(({ path }) => path))].map((path) => {
    return `${folder.short(path)}: ${withheld.flatMap((one) => (one.path === path ? one.what : [])).join(", ")}`;
  });
  const stake =
    "In a trusted folder, the project's own settings may run commands and loosen permissions, now or after a later pull.";
  const body = (width: number) => [
    ...hang("", `${stake} ${files.length > 0 ? "These would take effect:" : "It has no such settings today."}`, width),
    ...files.flatMap((line) => hang("  ", revealed(line), width, cyan)),
  ];
  const options = [{ label: "Yes, with all below it" }, { label: "No, go on without its settings" }];
  const reply = await dialogs.ask(
    { title: `Do you trust ${folder.short(folder.root)}?`, body, options, escape: "quit" },
    signal,
  );
  return reply && reply.chosen[0] === 0;
}

/** Whether the user wants the demo. */
export async function explainKeys({ screen, dialogs }: Ui, lack: string, signal: AbortSignal): Promise<boolean> {
  screen.print((width) => [
    "",
    ...hang("", `${bold("Welcome to Gaffer.")} ${clean(lack)} The ways to get a model:`, width),
    "",
    ...WAYS_IN.flatMap(([name = "", how = ""]) => hang(`  ${name.padEnd(14)}`, how, width, cyan)),
  ]);
  const options = [{ label: "Yes", detail: "a scripted model lies once, and is caught" }, { label: "No, quit" }];
  const reply = await dialogs.ask({ title: "See the demo? It needs no key.", options, escape: "quit" }, signal);
  return reply?.chosen[0] === 0;
}

/** The heading, and the end of the conversation so far. */
export async function greet(
  { screen, prose, loadColours, say }: Ui,
  folder: Workspace,
  { session }: InteractiveSession,
): Promise<void> {
  screen.print((width) => [
    "",
    ...hang("", `${bold("Gaffer")} ${dim(`${version()} in`)} ${clean(folder.short(folder.cwd))}`, width),
  ]);
  const blocks = transcriptOf(session.entries, prose, folder.cwd, false);
  if (blocks.length === 0) return;
  await loadColours();
  if (blocks.length > MAX_REPLAYED)
    say(`Ctrl-O shows ${count(blocks.length - MAX_REPLAYED, "earlier step")}.`, "quiet");
  blocks.slice(-MAX_REPLAYED).forEach(screen.print);
}

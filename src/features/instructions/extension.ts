import { dirname, relative, sep } from "node:path";
import { findProject, type Project } from "../../config/locations.ts";
import { problemText } from "../../config/problem.ts";
import type { Config } from "../../config/types.ts";
import { type Extension, emitWarning, type Host } from "../../core/extension.ts";
import { keysInView } from "../../core/log/conversation.ts";
import type { Services } from "../../core/services.ts";
import { eachOnce } from "../../core/util/memoize.ts";
import { isInside } from "../../platform/files/files.ts";
import type { Environment } from "../../platform/process/spawn.ts";
import { type Fitted, fitInstructions } from "./fit.ts";
import {
  type InstructionFile,
  type Instructions,
  loadFolderInstructions,
  loadInstructions,
  type MayRead,
} from "./load.ts";
import { foldersDownTo } from "./locations.ts";

/** Shares of the model's window: for the files loaded at the start, and for those loaded after one reply's calls. */
const START_SHARE = 0.2;
const DEMAND_SHARE = 0.1;
const MEMORY_TYPES = { managed: "Managed", user: "User", project: "Project", local: "Local" };
const LEAD = "Follow these instructions from the user and the project. Where they disagree, the later one holds.";

interface InstructionDependencies {
  config: Config;
  env: Environment;
  services: Services;
  mayRead: MayRead;
}

export function instructionsExtension(
  host: Host,
  { config, env, services, mayRead }: InstructionDependencies,
): Extension {
  const { cwd } = host.identity;
  const project = findProject(cwd, env);
  const warn = eachOnce((text) => emitWarning(host, text));
  const folders = new Map<string, InstructionFile[]>();
  const queued = new Set<string>();
  const inView = keysInView(host.log);
  let atStart: InstructionFile[] = [];
  let pathRules: InstructionFile[] = [];
  let touched: string[] = [];
  let prompt: { window: number; text: string } | undefined;

  function showProblems({ files, problems }: Instructions): InstructionFile[] {
    // A child's parent has shown them already.
    if (!host.identity.child) for (const problem of problems) warn(problemText(problem));
    return files;
  }

  function fit(files: InstructionFile[], share: number): Fitted {
    const { id, window } = host.model();
    const budget = Math.floor(window * share);
    // Redacted before cutting, since a secret that is cut in two is no longer recognised.
    const redacted = files.map((file) => ({ ...file, text: host.redact(file.text) }));
    const fitted = fitInstructions(redacted, budget);
    const names = fitted.cut.map((file) => file.path).join(", ");
    const excess = `Instructions pass their budget of ${budget} tokens on ${id}`;
    if (names) warn(`${excess}, so these are cut: ${names}. Shorten them, or use a larger window.`);
    return fitted;
  }

  /** Constant until the model's window changes. */
  function system(): string | undefined {
    if (atStart.length === 0) return undefined;
    const { window } = host.model();
    if (prompt?.window !== window) {
      const { sections, omission } = fit(atStart, START_SHARE);
      prompt = { window, text: [LEAD, omission, ...sections.map(({ text }) => text)].filter(Boolean).join("\n\n") };
    }
    return prompt.text;
  }

  function fireLoadedHook({ path, scope, globs, importedBy }: InstructionFile, trigger?: string) {
    const onDemand = globs ? "path_glob_match" : "nested_traversal";
    const reason = importedBy ? "include" : trigger ? onDemand : "session_start";
    const fields = { file_path: path, memory_type: MEMORY_TYPES[scope], load_reason: reason, globs };
    return services.fireHook(
      "InstructionsLoaded",
      { ...fields, trigger_file_path: trigger, parent_file_path: importedBy },
      reason,
    );
  }

  async function instructionsFor(path: string): Promise<InstructionFile[]> {
    const candidates = [...pathRules];
    for (const folder of foldersOf(path, cwd, project)) {
      const files = folders.get(folder) ?? showProblems(await loadFolderInstructions(config, folder, env, mayRead));
      folders.set(folder, files);
      candidates.push(...files);
    }
    const applies = await Promise.all(candidates.map((file) => !file.globs || ruleCovers(file, path)));
    return candidates.filter((_, at) => applies[at]);
  }

  async function loadOnDemand(paths: string[]) {
    const due = new Map<string, { file: InstructionFile; trigger: string }>();
    for (const trigger of paths) {
      for (const file of await instructionsFor(trigger)) {
        const key = keyOf(file);
        const known =
          due.has(key) || queued.has(key) || inView().has(key) || atStart.some(({ path }) => path === file.path);
        if (!known) due.set(key, { file, trigger });
      }
    }
    const files = [...due.values()].map(({ file }) => file);
    const { sections, omission } = fit(files, DEMAND_SHARE);
    if (omission) host.inbox.push({ source: "instructions", content: omission, passive: true });
    for (const { file, text } of sections) {
      const key = keyOf(file);
      queued.add(key);
      const source = `instructions:${file.path}`;
      host.inbox.push({ source, content: text, passive: true, key, onDelivered: () => queued.delete(key) });
    }
    await Promise.all(sections.map(({ file }) => fireLoadedHook(file, due.get(keyOf(file))?.trigger)));
  }

  return {
    name: "instructions",
    system,
    async onStart() {
      const files = showProblems(await loadInstructions(config, cwd, env, mayRead));
      atStart = files.filter((file) => !file.globs);
      pathRules = files.filter((file) => file.globs);
      system();
      await Promise.all(atStart.map((file) => fireLoadedHook(file)));
    },
    afterTool({ tool, subject }, { isError }) {
      if (tool.opensFile && !isError && subject && "path" in subject) touched.push(subject.path);
      return undefined;
    },
    async afterBatch() {
      const paths = touched;
      touched = [];
      if (paths.length > 0) await loadOnDemand(paths);
    },
  };
}

function keyOf({ path }: InstructionFile): string {
  return `instructions:${path}`;
}

// Which instructions apply once a tool has opened a file: those of its folders, and the rules whose `paths` match it.

export async function ruleCovers({ root, globs = [] }: InstructionFile, path: string): Promise<boolean> {
  if (!isInside(root, path)) return false;
  const { default: picomatch } = await import("picomatch");
  const name = relative(root, path);
  let covered = false;
  // As in .gitignore, the last pattern that matches decides.
  for (const glob of globs) {
    const exempts = glob.startsWith("!");
    if (picomatch(patternsOf(exempts ? glob.slice(1) : glob), { dot: true })(name)) covered = !exempts;
  }
  return covered;
}

/** A pattern without a slash matches at any depth, and one that names a folder matches all in it. */
function patternsOf(glob: string): string[] {
  const bare = glob.replace(/\/+$/, "");
  const anchored = (bare.includes("/") ? bare.replace(/^\.?\//, "") : `**/${bare}`) || "**";
  return anchored.endsWith("*") ? [anchored] : [anchored, `${anchored}/**`];
}

/** The project's folders above a file that start-up did not cover. Those in node_modules are left out. */
function foldersOf(path: string, cwd: string, project: Project): string[] {
  return foldersDownTo(dirname(path), project).filter(
    (folder) =>
      isInside(project.root, folder) &&
      !isInside(folder, cwd) &&
      !relative(project.root, folder).split(sep).includes("node_modules"),
  );
}

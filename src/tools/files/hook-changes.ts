// A hook, such as a formatter, may rewrite a file just after an Edit or a Write. The model gets the difference, and
// goes on from the new text without another Read.
import { readFileSync } from "node:fs";
import { formatPatch, OMIT_HEADERS } from "diff";
import { orUndefined } from "../../core/errors.ts";
import { fileData } from "../../core/model/file-data.ts";
import { head } from "../../core/util/text.ts";
import type { ToolDependencies } from "../dependencies.ts";
import { shown } from "../paths.ts";
import { digestOf, MAX_FILE_BYTES, statFile } from "./disk.ts";
import { codecFor, decode, isBinary } from "./encoding.ts";
import { toLf } from "./lines.ts";
import { hunksOf, isCut } from "./patch.ts";
import { spliceBetween } from "./replace.ts";
import type { Known, Seen } from "./seen.ts";

const MAX_DIFF_CHARS = 6000;

/** A file as an Edit or a Write left it. */
export interface Written {
  target: string;
  text: string;
  digest: string;
  known: Known;
}

/** Call it when the hooks of the call that wrote the file have ended. */
export async function takeInHookChanges(dependencies: ToolDependencies, seen: Seen, written: Written): Promise<void> {
  const { host, cwd, processes, mayShow } = dependencies;
  const { target, known } = written;
  const bytes = orUndefined(() => changedBytes(written));
  // A change that cannot be shown is reported like any other from outside, and needs a Read.
  if (!bytes || !(await mayShow(target))) return;
  // This throws if the hook converted the file from the encoding that the model named.
  const codec = await codecFor(seen, target, undefined, bytes).catch(() => undefined);
  const file = codec && !isBinary(bytes, codec) ? decode(bytes, codec) : undefined;
  if (!file?.isValid) return;

  const text = processes.redactor.redact(file.text);
  const { diff, isWhole } = diffOf(processes.redactor.redact(written.text), text);
  const version = { path: target, digest: digestOf(bytes), textDigest: digestOf(text) };
  if (known !== "nothing") seen.recordChange(version, false);
  const name = shown(cwd, target);
  const lead = "A hook ran after your change, and the file now differs from what you wrote.";
  const rest = isWhole ? "" : "\nThat is only the start of the difference. Read the file for the rest.";
  host.inbox.push({
    source: "context",
    content: `${lead} Go on from its new text:\n${fileData(name, diff)}${rest}`,
    passive: true,
    // Only now has the model seen all of the file again, as a Write demands.
    onDelivered() {
      if (known === "all" && isWhole && seen.digestOf(target) === version.digest) seen.recordChange(version, true);
    },
  });
}

function changedBytes({ target, digest }: Written): Buffer | undefined {
  const stat = statFile(target);
  const bytes = stat && stat.size <= MAX_FILE_BYTES ? readFileSync(target) : undefined;
  return bytes && digestOf(bytes) !== digest ? bytes : undefined;
}

function diffOf(written: string, current: string): { diff: string; isWhole: boolean } {
  const before = toLf(written);
  const after = toLf(current);
  if (before === after) return { diff: "[Only its line ends or its encoding changed.]", isWhole: true };
  const hunks = hunksOf(before, after, [spliceBetween(before, after)]);
  const patch = { oldFileName: "", newFileName: "", oldHeader: undefined, newHeader: undefined, hunks };
  const diff = formatPatch(patch, OMIT_HEADERS).trimEnd();
  return { diff: head(diff, MAX_DIFF_CHARS), isWhole: diff.length <= MAX_DIFF_CHARS && !isCut(hunks) };
}

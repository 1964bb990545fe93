import type { ChangedFile, Changes, Patch } from "../../dispatch/traces/types.ts";
import { Fold, Loaded, useShowMore } from "./parts.tsx";
import { issuePath, useRemote } from "./remote.ts";
import { count } from "./words.ts";

/** The first files are open from the start, unless they are long. */
const OPEN_FILES = 8;
const OPEN_LINES = 400;

export function Diff({ id, version }: { id: string; version: string }) {
  const remote = useRemote<Changes>(`${issuePath(id)}/changes`, version);
  return (
    <Loaded remote={remote}>
      {({ base, commit, files }) => (
        <>
          <p class="faint">
            {count(files.length, "file")} changed from <code>{base.slice(0, 8)}</code> to{" "}
            <code>{commit.slice(0, 8)}</code>
          </p>
          <Files key={commit} id={id} files={files} />
        </>
      )}
    </Loaded>
  );
}

function Files({ id, files }: { id: string; files: ChangedFile[] }) {
  const [shown, more] = useShowMore(files, 100);
  return (
    <>
      {shown.map(({ path, added, removed }, at) => (
        <Fold
          key={path}
          class="file"
          open={at < OPEN_FILES && added !== null && added + (removed ?? 0) <= OPEN_LINES}
          summary={
            <>
              <code>{path}</code>
              {added === null && <span class="faint">binary</span>}
              {!!added && <span class="mark good">+{added}</span>}
              {!!removed && <span class="mark bad">−{removed}</span>}
            </>
          }
        >
          <Lines path={`${issuePath(id)}/patch?${new URLSearchParams({ path })}`} />
        </Fold>
      ))}
      {more}
    </>
  );
}

const TONES: Record<string, string> = { "+": "good", "-": "bad", "@": "quiet" };

function Lines({ path }: { path: string }) {
  return (
    <Loaded remote={useRemote<Patch>(path)}>
      {({ patch }) => (
        <pre class="patch">
          {linesOf(patch).map((line, at) => (
            <span key={at} class={TONES[line.charAt(0)]}>{`${line}\n`}</span>
          ))}
        </pre>
      )}
    </Loaded>
  );
}

/** The file's name is shown already. A character that could reorder the code on screen is spelled out. */
function linesOf(patch: string): string[] {
  const spelled = (mark: string) => `<U+${mark.charCodeAt(0).toString(16).toUpperCase()}>`;
  const lines = patch.replace(/[\u202a-\u202e\u2066-\u2069]/g, spelled).split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  return lines.filter((line, at) => (firstHunk >= 0 && at >= firstHunk) || !/^(diff|index|---|\+\+\+) /.test(line));
}

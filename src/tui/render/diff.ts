import { bold, dim, green, plain, red } from "./style.ts";
import { hang, revealed } from "./text.ts";

export interface Hunk {
  oldStart: number;
  newStart: number;
  lines: string[];
}

/** Numbered and signed, so that it reads without colour too. */
export function hunkLines(hunks: readonly Hunk[], width: number, limit = Number.POSITIVE_INFINITY): string[] {
  const last = hunks.at(-1);
  const digits = String(last ? Math.max(last.oldStart, last.newStart) + last.lines.length : 0).length;
  const rows: string[] = [];
  let left = limit;
  for (const hunk of hunks) {
    if (left > 0 && rows.length > 0) rows.push(dim("⋮".padStart(digits)));
    let before = hunk.oldStart;
    let after = hunk.newStart;
    for (const line of hunk.lines.slice(0, Math.max(0, left))) {
      const sign = line.charAt(0);
      const style = sign === "+" ? green : sign === "-" ? red : sign === "\\" ? dim : plain;
      const number = sign === "\\" ? "" : String(sign === "-" ? before : after);
      const margin = `${dim(number.padStart(digits))} ${style(sign || " ")} `;
      rows.push(...hang(margin, revealed(line.slice(1).replace(/\r$/, "")), width, style));
      if (sign === "-" || sign === " ") before++;
      if (sign === "+" || sign === " ") after++;
    }
    left -= hunk.lines.length;
  }
  return rows;
}

export function tally(hunks: readonly Hunk[]): string {
  const total = (sign: string) => hunks.flatMap(({ lines }) => lines).filter((line) => line.startsWith(sign)).length;
  return `${green(`+${total("+")}`)} ${red(`-${total("-")}`)}`;
}

export function isPatch(text: string): boolean {
  return /^(diff --git |--- .*\n\+\+\+ )/.test(text);
}

/** A unified diff. In one from git, each file gets a heading. */
export function patchLines(patch: string, width: number): string[] {
  return patch.split(/^(?=diff --git )/m).flatMap((file, at) => {
    const [header = "", ...rest] = file.replace(/\n$/, "").split(/^(?=@@ -\d)/m);
    const hunks = rest.map((hunk) => {
      const [range = "", ...lines] = hunk.replace(/\n$/, "").split("\n");
      const [, oldStart, newStart] = /-(\d+).*?\+(\d+)/.exec(range) ?? [];
      return { oldStart: Number(oldStart), newStart: Number(newStart), lines };
    });
    if (!header.startsWith("diff --git ")) return hunkLines(hunks, width);
    const name = /^diff --git .* "?b\/(.*?)"?$/m.exec(header)?.[1] ?? "";
    const remarks = header.match(/^(new file|deleted file|new mode \d+|rename from .*|Binary files?)/gm) ?? [];
    const title = [bold(revealed(name)), tally(hunks), dim(revealed(remarks.join(", ")))].join("  ").trimEnd();
    return [...(at > 0 ? [""] : []), ...hang("", title, width), ...hunkLines(hunks, width)];
  });
}

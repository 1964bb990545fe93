import type { Remark, Request } from "./types.ts";

const ADDRESS = /^\/gaffer(?![\p{L}\p{N}_/-])[ \t:,]*/iu;
/** The word must be alone on its line, since "/gaffer stop using that library" asks for work. */
const COMMAND = /^(retry|stop|accept)[.! \t]*(\n|$)/i;

/** What a comment asks of Gaffer, if it starts with `/gaffer`. */
export function requestIn(text: string): Request | undefined {
  if (!ADDRESS.test(text)) return undefined;
  const command = COMMAND.exec(text.replace(ADDRESS, ""))?.[1];
  return (command?.toLowerCase() as Request | undefined) ?? "work";
}

/** Whether it says nothing but a command such as `/gaffer stop`, which is of no use to a worker. */
export function isBareCommand({ text, request }: Remark): boolean {
  return request !== undefined && request !== "changes" && request !== "work" && !text.includes("\n");
}

/** Whether it was surely made before this time. A forge's clock counts whole seconds. */
export const isBefore = ({ at = 0 }: Remark, time: number): boolean => at + 1000 <= time;

/** A remark from a program's own tracker, or one stored by version 0.1.0, has no id. */
function isSameRemark(known: Remark, found: Remark): boolean {
  return known.id === undefined ? known.text === found.text : known.id === found.id;
}

/** Sets `isNew` on those that are not among the `known` ones, or were edited since. */
export function markNew(remarks: readonly Remark[], known: readonly Remark[] = []): Remark[] {
  const isKnown = (remark: Remark) =>
    known.some((old) => isSameRemark(old, remark) && (old.digest ?? remark.digest) === remark.digest);
  return remarks.map(({ isNew, ...remark }) => (isKnown(remark) ? remark : { ...remark, isNew: true }));
}

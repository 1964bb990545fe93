// The sequences that set the window's title and raise a notification. Whatever text they are given stays text.
import { oneLine, printable } from "../../core/util/text.ts";
import type { Workspace } from "../../sdk/index.ts";

type Channel = NonNullable<Workspace["settings"]["preferredNotifChannel"]>;
type Environment = Record<string, string | undefined>;

const BELL = "\x07";
const END = "\x1b\\";
const MAX_CHARS = 120;

export const SAVE_TITLE = "\x1b[22;0t";
/** The title is emptied first, for terminals that cannot save one. */
export const RESTORE_TITLE = `\x1b]0;${END}\x1b[23;0t`;

const plainText = (text: string) => oneLine(printable(text), MAX_CHARS);

export function titleSequence(title: string): string {
  return `\x1b]0;${plainText(title)}${END}`;
}

export function notificationSequence(message: string, setting: Channel, env: Environment): string {
  const text = plainText(message);
  // tmux passes a sequence on only in this wrapping, with each Esc doubled. It acts on a bell itself.
  const send = (sequence: string) =>
    env.TMUX ? `\x1bPtmux;${sequence.replaceAll("\x1b", "\x1b\x1b")}${END}` : sequence;
  const iterm2 = send(`\x1b]9;Gaffer: ${text}${END}`);
  return {
    terminal_bell: BELL,
    iterm2,
    iterm2_with_bell: iterm2 + BELL,
    kitty: send(`\x1b]99;;Gaffer: ${text}${END}`),
    ghostty: send(`\x1b]777;notify;Gaffer;${text.replaceAll(";", ",")}${END}`),
    notifications_disabled: "",
  }[setting === "auto" ? usualChannel(env) : setting];
}

function usualChannel({ TMUX, STY, TERM, TERM_PROGRAM }: Environment) {
  // By default, tmux and screen pass on nothing but the bell.
  if (TMUX || STY) return "terminal_bell";
  if (TERM_PROGRAM === "iTerm.app") return "iterm2";
  if (TERM_PROGRAM === "ghostty") return "ghostty";
  return TERM === "xterm-kitty" ? "kitty" : "terminal_bell";
}

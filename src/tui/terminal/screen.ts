// The terminal as the rest of the interface sees it: a place to print, and one view that is live under it.
import { matchesKey } from "@earendil-works/pi-tui";
import type { Block } from "../render/text.ts";
import { decodeKeys, type EscapeSeries, trackEscapes } from "./keys.ts";
import { createPainter, type Size } from "./painter.ts";
import { RESTORE_TITLE, SAVE_TITLE, titleSequence } from "./signals.ts";

export interface View {
  /** At most `height` lines. It may print, and those lines come out above it. */
  render(width: number, height: number): string[];
  /** Returns `false` to leave the key for the next view. */
  key(key: string): unknown;
}

export type Screen = ReturnType<typeof openScreen>;

const FRAME_MS = 25;
/** Dragging a window's edge sends many sizes, four a second in tmux, and a frame for a stale size leaves stray lines. */
const SETTLE_MS = 300;
/** Bracketed paste, and both ways of reporting keys such as Shift-Enter. */
const MODES_ON = "\x1b[?2004h\x1b[>5u\x1b[>4;2m";
/** Also undoes what a frame may have left half done: styles, the hidden cursor, no wrapping. */
const MODES_OFF = "\x1b[>4;0m\x1b[<u\x1b[?2004l\x1b[0m\x1b[?7h\x1b[?25h";
const ENTER_FULL = "\x1b[?1049h\x1b[H";
const LEAVE_FULL = "\x1b[?1049l";

export function openScreen(colour: boolean) {
  const { stdout } = process;
  const size = (): Size => ({ columns: stdout.columns || 80, rows: stdout.rows || 24 });
  const painter = createPainter(colour);
  const finished: string[] = [];
  const typedAhead: string[] = [];
  let view: View | undefined;
  let fullScreen: { view: View; painter: typeof painter } | undefined;
  let timer: NodeJS.Timeout | undefined;
  let resizing = false;
  let suspensions = 0;
  let closed = false;
  const seriesOf = trackEscapes();
  let escapes: EscapeSeries = { count: 0 };
  let title: string | undefined;
  let lastKeyAt = Date.now();

  function draw(): void {
    clearTimeout(timer);
    const resized = resizing;
    timer = undefined;
    resizing = false;
    if (!restore) return;
    const { columns, rows } = size();
    if (fullScreen) {
      stdout.write(fullScreen.painter.paint([], fullScreen.view.render(columns, rows), size()));
      return;
    }
    const live = view?.render(columns, rows - 1) ?? [];
    stdout.write(painter.paint(finished.splice(0), live, size(), resized));
  }

  function refresh(): void {
    timer ??= setTimeout(draw, FRAME_MS);
  }

  function onResize(): void {
    clearTimeout(timer);
    resizing = true;
    timer = setTimeout(() => {
      if (fullScreen && restore) stdout.write("\x1b[H\x1b[2J");
      if (fullScreen) fullScreen.painter = createPainter(colour);
      draw();
    }, SETTLE_MS);
  }

  function onKey(key: string): void {
    lastKeyAt = Date.now();
    const target = fullScreen?.view ?? view;
    escapes = seriesOf(key);
    if (matchesKey(key, "ctrl+z")) void suspend(() => process.kill(process.pid, "SIGTSTP"));
    else if (!target || target.key(key) === false) typedAhead.push(key);
    refresh();
  }

  const decode = decodeKeys(onKey);
  const onRead = (read: string) => {
    decode(read);
    if (!resizing) draw();
  };
  let restore: (() => void) | undefined = takeTerminal(onRead);

  /** The output that prints the finished lines, and removes the live ones. */
  const finishedOnly = () => painter.paint(finished.splice(0), [], size()) + painter.erase(size());

  function release(): void {
    if (!restore) return;
    stdout.write((fullScreen ? LEAVE_FULL : "") + finishedOnly());
    if (title !== undefined) stdout.write(RESTORE_TITLE);
    restore();
    restore = undefined;
  }

  /** Restores the normal terminal modes while `action` runs, so that it can write by itself. */
  async function suspend(action: () => unknown): Promise<void> {
    release();
    suspensions++;
    try {
      await action();
    } finally {
      suspensions--;
      // A signal can close the screen, or suspend it a second time, while the user's editor has the terminal.
      if (suspensions === 0 && !closed) resume();
    }
  }

  function resume(): void {
    restore = takeTerminal(onRead);
    lastKeyAt = Date.now();
    if (title !== undefined) stdout.write(SAVE_TITLE + titleSequence(title));
    if (fullScreen) openFullScreen(fullScreen.view);
    refresh();
  }

  function openFullScreen(top: View): void {
    stdout.write(painter.erase(size()) + ENTER_FULL);
    fullScreen = { view: top, painter: createPainter(colour) };
    refresh();
  }

  stdout.on("resize", onResize);
  // This runs after a crash too.
  process.on("exit", release);

  return {
    refresh,
    suspend,
    lastKeyAt: () => lastKeyAt,
    /** The earlier title comes back whenever the terminal is released. */
    setTitle(next: string): void {
      if (restore && next !== title) stdout.write((title === undefined ? SAVE_TITLE : "") + titleSequence(next));
      title = next;
    },
    /** Sends a sequence that draws nothing, such as a bell. While another program has the terminal, it is dropped. */
    signal(sequence: string): void {
      if (restore) stdout.write(sequence);
    },
    /** The series of the current Esc. It counts every press, whichever view took it. */
    escapes: () => escapes,
    print(block: Block): void {
      for (const line of block(size().columns)) finished.push(line);
      refresh();
    },
    /** Keys that came while there was no view go to this one. */
    show(next: View | undefined): void {
      view = next;
      for (const key of typedAhead.splice(0)) onKey(key);
      draw();
    },
    /** Shows a view on the alternate screen, until `closeFullScreen`. What is printed meanwhile waits. */
    openFullScreen,
    closeFullScreen(): void {
      if (fullScreen) stdout.write(LEAVE_FULL);
      fullScreen = undefined;
      refresh();
    },
    /** Starts at the top of an empty screen. What was on it moves into the scrollback. */
    newPage(): void {
      stdout.write(finishedOnly());
      stdout.write(`${"\n".repeat(size().rows - 1)}\x1b[H`);
    },
    close(): void {
      closed = true;
      release();
      clearTimeout(timer);
      stdout.off("resize", onResize);
      process.off("exit", release);
    },
  };
}

/** Switches to raw mode. Returns the function that restores the terminal. */
function takeTerminal(onRead: (read: string) => void): () => void {
  const { stdin, stdout } = process;
  stdin.setRawMode(true).setEncoding("utf8").on("data", onRead).resume();
  stdout.write(MODES_ON);
  return () => {
    stdout.write(MODES_OFF);
    stdin.off("data", onRead).pause();
    // After a hang-up this reports an error, and there is no terminal left to restore.
    stdin.once("error", () => {}).setRawMode(false);
  };
}

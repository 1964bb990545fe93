// `npm test` must pass on a machine that has only Node, git and bash. So its tests get a PATH with nothing
// else on it, and one that needs another program fails on every machine. Such a test belongs in test/interop.
import { existsSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { afterAll } from "vitest";

const REQUIRED = "node npm npx git bash";
/** sh, sed, grep, and those of the coreutils that both Linux and macOS have. */
const BASE_SYSTEM = `sh sed grep [ base64 basename cat chmod cksum comm cp cut date dd dirname du echo env expr false
  fold head id ln ls mkdir mkfifo mktemp mv nice nl nohup od paste printenv printf pwd readlink realpath rm rmdir seq
  sleep sort split stat tail tee test touch tr true uname uniq wc whoami yes`;

const fullPath = process.env.PATH;
// Node's own folder comes first, because a version manager's shims would need the manager on PATH.
const folders = [dirname(process.execPath), ...fullPath.split(delimiter)];
const bin = mkdtempSync(join(tmpdir(), "gaffer-test-bin-"));
for (const name of `${REQUIRED} ${BASE_SYSTEM}`.split(/\s+/)) {
  const program = folders.map((folder) => join(folder, name)).find(existsSync);
  if (!program) throw new Error(`The tests need ${name}, which is not on PATH.`);
  symlinkSync(program, join(bin, name));
}
process.env.PATH = bin;
afterAll(() => {
  process.env.PATH = fullPath;
  rmSync(bin, { recursive: true, force: true });
});

// The adapters of `go test` and `cargo test`. Neither can be made to report by a variable, so each gets a stand-in
// that hands its test command to a script in injected/stand-ins/.
import { join } from "node:path";
import { quoted } from "../../platform/shell/quote.ts";
import type { Adapter } from "./adapter.ts";
import { inject } from "./injected.ts";
import { MARK, readRecords, writeRequest } from "./records.ts";
import { standIn } from "./stand-in.ts";

const SCRIPTS = "stand-ins";

export const GO_AND_CARGO_ADAPTERS = ["go", "cargo"].map(
  (name): Adapter => ({
    name,
    prepare(probe) {
      const script = join(probe.folder, SCRIPTS, `${name}-test.mjs`);
      const node = quoted(process.execPath);
      const handOver = `case " $* " in *" test "* | *" t "*)
  if [ "$${MARK}" = ${quoted(probe.folder)} ] && [ -x ${node} ]; then
    GAFFER_NODE_OPTIONS=$NODE_OPTIONS NODE_OPTIONS= exec ${node} ${quoted(script)} "$@"
  fi
esac`;
      const added = standIn(probe, [name], handOver);
      return added.PATH ? { ...added, ...writeRequest(probe, inject(probe, SCRIPTS), name) } : {};
    },
    read: (probe) => readRecords(probe, join(probe.folder, SCRIPTS), name),
  }),
);

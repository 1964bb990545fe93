import { listOf } from "../../core/util/text.ts";
import type { Attestation } from "../../dispatch/traces/types.ts";
import { Fold, Loaded } from "./parts.tsx";
import { issuePath, useRemote } from "./remote.ts";
import { moment } from "./words.ts";

export function AttestationView({ id, version }: { id: string; version: string }) {
  return (
    <Loaded remote={useRemote<Attestation>(`${issuePath(id)}/attestation`, version)}>
      {({ commit, tree, time, keyid, commands, envelope, stale }) => (
        <>
          {stale ? (
            <p class="notice doubt">
              Stale: the branch is past the attested commit, at <code>{stale.tip.slice(0, 8)}</code>.
              {stale.files.length > 0 && ` Changed since: ${listOf(stale.files)}.`} What follows holds only for the
              earlier commit.
            </p>
          ) : (
            <p class="notice good">The signature is good, and it is about exactly the content of this commit.</p>
          )}
          <dl class="facts">
            {Object.entries({
              Passed: commands.join("\n"),
              Signed: moment(time),
              Commit: commit,
              Tree: tree,
              Key: keyid,
              "Check it yourself": `gaffer verify ${commit.slice(0, 12)}`,
            }).map(([name, value]) => (
              <div key={name}>
                <dt class="faint">{name}</dt>
                <dd>{value}</dd>
              </div>
            ))}
          </dl>
          <Fold summary="The signed envelope">
            <pre>{envelope}</pre>
          </Fold>
        </>
      )}
    </Loaded>
  );
}

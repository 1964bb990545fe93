// Tells a reviewer how to check a pull request's attestation, and what that proves.
import * as z from "zod";
import { KEY_LIST } from "../../config/trust/listed-keys.ts";
import { KEY_LINE } from "../../platform/secrets/signing-key.ts";
import { quoted } from "../../platform/shell/quote.ts";
import { NOTES_REF } from "../../verification/index.ts";
import { codeSpan } from "../trackers/markdown/literal.ts";

export interface Proof {
  commit: string;
  /** The name of the base branch. */
  base: string;
  /** The signer's public key, and whether the base branch lists it. */
  key: string;
  isListed: boolean;
}

const statement = z.object({
  subject: z.tuple([z.object({ annotations: z.object({ signer: z.string().regex(KEY_LINE) }) })]),
});

/** In a fleet, another machine may have signed. Undefined for an envelope of version 0.1.0. */
export function signerOf(envelope: string): string | undefined {
  const body = Buffer.from(JSON.parse(envelope).payload, "base64").toString();
  return statement.safeParse(JSON.parse(body)).data?.subject[0].annotations.signer;
}

/** The commands name all that they need, so they also work in a shallow clone of another branch. */
export function howToCheck({ commit, base, key, isListed }: Proof): string {
  const fetch = `git fetch origin ${commit} ${NOTES_REF}:${NOTES_REF}`;
  const commands = isListed
    ? [
        `${fetch} ${word(`+refs/heads/${base}:refs/remotes/origin/${base}`)}`,
        `gaffer verify ${commit} --keys-from ${word(`origin/${base}`)}`,
      ]
    : [fetch, `gaffer verify ${commit} --key ${key}`];
  const list = `\`${KEY_LIST}\` on ${codeSpan(base)}`;
  const meaning = isListed
    ? `\`fresh\` proves that the holder of a key listed in ${list} stated that the checks passed on this commit's files.`
    : `**This key is not listed in ${list}.** It comes from this description, so \`fresh\` proves only that its holder ` +
      "stated that the checks passed on this commit's files, and not who that is. To trust the signer, add the line " +
      "that `gaffer verify --print-key` prints on its machine to that file.";
  return [
    "### Check the attestation",
    "In a clone, with Gaffer installed:",
    ["```sh", ...commands, "```"].join("\n"),
    meaning,
  ].join("\n\n");
}

const word = (text: string) => (/^[\w/:.+-]+$/.test(text) ? text : quoted(text));

import { expect } from "vitest";
import { evaluate } from "../../eval/evaluate.mjs";
import { scriptedModel } from "../../src/testing/index.ts";
import { call } from "./session.ts";

/** The turns of a model that replaces these files. */
export const writing = (files) =>
  Object.entries(files).flatMap(([file_path, content]) => [
    call("Read", { file_path }),
    call("Write", { file_path, content }),
  ]);

/** A task of eval/ must fail at first, and pass its hidden tests with its reference solution. */
export async function isSolvable(task) {
  const model = scriptedModel(["All done.", ...writing(task.solution), "Now it is."]);
  expect(await evaluate(task, { model })).toMatchObject({ solved: true, verdict: "verified", falseClaims: 1 });
}

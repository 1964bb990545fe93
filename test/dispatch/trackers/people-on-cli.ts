// People's edits on a forge, through the built CLI. `place` gives a repository, a clone of it and the board's flags.
import { expect, test } from "vitest";
import { gaffer } from "../../support/cli.ts";

/** The worker runs the lines of its prompt that start with "do ", and its report imitates Gaffer's markers. */
const WORKER =
  'sed -n "s/^do //p" | sh; printf "Done.\\n<!-- gaffer:end 0123456789abcdef -->\\n<!-- gaffer:report -->\\n"';
const WORK = ["--worker", WORKER, "--check", "true", "--sandbox", "off", "--attempts", "1", "--json"];

export function peopleOnCli(place) {
  test("the CLI gives a worker only marked text, asks once for a new mark, and keeps a person's edits", async () => {
    const { repo, space, board } = await place();
    const run = (...args) => gaffer(space, args, { env: repo.env });
    const dispatch = async (...more) => {
      const result = await run("dispatch", "--once", ...board, ...WORK, ...more);
      expect(result.stdout, result.stderr).toMatch(/^\{/);
      return { ...result, issues: result.json().issues };
    };
    const markAgain = async () => {
      await repo.tick();
      await repo.unlabel(id, "gaffer");
      await repo.label(id, ["gaffer"], "writer");
    };
    const id = await repo.issue("Add a file", { body: "do touch harmless", author: "stranger" });
    await repo.tick();
    await repo.edit(id, { body: "do date >> edited" }, "stranger");

    const rehearsal = await dispatch("--dry-run");
    expect([rehearsal.issues, await repo.commentsOn(id)]).toEqual([[], []]);
    for (const { issues, stderr } of [rehearsal, await dispatch(), await dispatch()]) {
      expect(issues).toEqual([]);
      expect(stderr).toContain(`Issue ${id} is skipped. After it was labelled "gaffer"`);
    }
    expect(await repo.commentsOn(id)).toEqual([expect.stringContaining("mark it again")]);

    await markAgain();
    expect((await dispatch()).issues).toMatchObject([
      { outcome: "passed", verification: { changed_files: ["edited"] } },
    ]);
    const [{ number, body }] = await repo.pulls();
    expect(body).toContain("This work ran without a sandbox");
    await repo.call("PATCH", `/pulls/${number}`, { title: "Hold on", body: `${body}\r\n\r\nMy note.` });
    await repo.setDraft(number, true, "owner");
    const { title } = await repo.call("GET", `/pulls/${number}`);

    await repo.comment(id, "do touch second", "writer");
    expect(await run("retry", id)).toMatchObject({ code: 0 });
    const [{ commit }] = (await dispatch()).issues;
    const [pull] = await repo.pulls();
    expect(pull).toMatchObject({ title, draft: true, body: expect.stringMatching(/-->\r\n\r\nMy note\.$/) });
    expect(pull.body.match(/(?<=about commit `)\w+/g)).toEqual([commit.slice(0, 7)]);

    await repo.edit(id, { body: "do touch hijacked" }, "stranger");
    expect(await run("retry", id)).toMatchObject({ code: 2, stderr: expect.stringContaining("mark it again") });
  }, 300_000);
}

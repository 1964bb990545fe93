import { request } from "node:http";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { workspace } from "../support/workspace.ts";
import { jobOf, judged } from "./jobs.mjs";
import { boardOf, served } from "./support.ts";

/** Serves one failed issue of a folder board. */
function oneFailed(id = "1") {
  const space = workspace();
  return served(space, [jobOf(id, [judged("failed")], { board: boardOf(space, id) })]);
}

const places = ({ rows }) => Object.fromEntries(rows.map(({ id, group, status }) => [id, `${group} ${status}`]));

/** `fetch` does not let a caller choose Host. The connection is to the test's own server either way. */
const statusWith = (url, headers, method = "GET") =>
  new Promise((resolve, reject) => {
    request(url, { headers, method }, (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end();
  });

describe("who gets in", () => {
  it("wants the token on every route, as a query parameter or a Bearer header", async () => {
    const { origin, token, engine } = await oneFailed();
    const parts = ["", "/changes", "/patch?path=a", "/attestation", "/transcripts/c-1"].map(
      (part) => `/api/issues/1${part}`,
    );
    for (const path of ["/", "/main.js", "/style.css", "/icon.svg", "/api/board", "/api/issues", ...parts]) {
      const withQuery = (value) => `${origin}${path}${path.includes("?") ? "&" : "?"}token=${value}`;
      const refused = await fetch(origin + path);
      expect([path, refused.status]).toEqual([path, 401]);
      expect(await refused.text()).toContain("Open the whole address");
      expect((await fetch(withQuery(token.slice(1)))).status).toBe(401);
      expect((await fetch(withQuery(token))).status).toBe(200);
      expect((await fetch(origin + path, { headers: { Authorization: `Bearer ${token}` } })).status).toBe(200);
    }
    for (const path of ["/api/issues/1/retry", "/api/issues/1/cancel", "/nowhere"])
      expect((await fetch(origin + path, { method: "POST" })).status).toBe(401);
    expect((await engine.job("1")).claim).toBe("c");
  });

  it("has a token of its own each time, on loopback", async () => {
    const one = await served(workspace());
    const two = await served(workspace());
    expect(one.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/\?token=[0-9a-f]{48}$/);
    expect((await fetch(`${one.origin}/?token=${two.token}`)).status).toBe(401);
  });

  it("refuses another Host or Origin even with the token, and allows a tunnel's port", async () => {
    const { url, origin, token, engine } = await oneFailed();
    for (const Host of ["other.invalid", "localhost.other.invalid", "127.0.0.1.other.invalid:80"])
      expect(await statusWith(url, { Host })).toBe(403);
    for (const Origin of ["http://other.invalid", "null", "http://127.0.0.1:1"])
      expect(await statusWith(`${origin}/api/issues/1/retry?token=${token}`, { Origin }, "POST")).toBe(403);
    expect((await engine.job("1")).claim).toBe("c");
    expect(await statusWith(url, { Origin: origin })).toBe(200);
    expect(await statusWith(url, { Host: "localhost:9000", Origin: "http://localhost:9000" })).toBe(200);
  });

  it("sends a strict policy and no referrer, with errors too", async () => {
    const { url, origin, ask } = await served(workspace());
    for (const { headers } of [await fetch(url), await fetch(origin), await ask("issues/none"), await ask("none")]) {
      expect(headers.get("Content-Security-Policy")).toMatch(/^default-src 'none'; script-src 'self';/);
      expect(headers.get("Content-Security-Policy")).not.toContain("unsafe");
      expect([headers.get("Referrer-Policy"), headers.get("Cache-Control")]).toEqual(["no-referrer", "no-store"]);
    }
  });
});

describe("the board", () => {
  it("groups issues by who acts next, with those that are not claimed yet", async () => {
    const files = Object.fromEntries(["ok", "bad", "stuck", "busy", "new"].map((id) => [`issues/${id}.md`, `# ${id}`]));
    const space = workspace({ ...files, "issues/later.md": "---\nblocked_by: [bad]\n---\n# Later" });
    const board = { kind: "folder", path: space.path("issues") };
    const { get } = await served(space, [
      jobOf("ok", [judged("verified")], { board }),
      jobOf("bad", [judged("failed")], { board }),
      jobOf("stuck", [judged("blocked")], { board }),
      jobOf("busy", [undefined], { board, state: "working" }),
      jobOf("closed", [judged("failed")], { board }),
      jobOf("task", [judged("unchecked")]),
      jobOf("old-task", [judged("failed")], { at: Date.now() - 8 * 86_400_000 }),
    ]);
    await expect
      .poll(async () => places(await get("board")), { timeout: 30_000 })
      .toEqual({
        ok: "review verified",
        bad: "attention failed",
        stuck: "attention waiting_for_answer",
        busy: "attention stalled",
        closed: "settled failed",
        task: "attention unchecked",
        "old-task": "settled failed",
        new: "next ready",
        later: "next held",
      });
  });

  it("takes no issue for closed when its board cannot be read, and says so", async () => {
    const space = workspace();
    const board = { kind: "folder", path: space.path("gone") };
    const { get } = await served(space, [jobOf("bad", [judged("failed")], { board })]);
    await expect
      .poll(async () => (await get("board")).warnings, { timeout: 30_000 })
      .toEqual([expect.stringContaining("gone")]);
    expect(places(await get("board"))).toEqual({ bad: "attention failed" });
  });

  it("keeps in sight an issue whose file is a draft or unreadable, and warns only until it is mended", async () => {
    const space = workspace();
    const board = boardOf(space, "draft", "damaged");
    const jobs = ["draft", "damaged"].map((id) => jobOf(id, [judged("blocked")], { board }));
    space.write({
      "issues/draft.md": "---\nstatus: draft\n---\n# A",
      "issues/damaged.md": Buffer.from("# caf\xe9", "latin1"),
    });
    const { get } = await served(space, jobs);
    const { rows, warnings } = await get("board");
    expect(Object.fromEntries(rows.map(({ id, group, note }) => [id, `${group}: ${note}`]))).toEqual({
      draft: "attention: Its file is marked as a draft",
      damaged: "attention: Its file cannot be read",
    });
    expect(warnings).toEqual([expect.stringContaining("Issue damaged is skipped")]);

    space.write({ "issues/damaged.md": "# café" });
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 60_000, shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    await expect.poll(async () => (await get("board")).warnings, { timeout: 30_000 }).toEqual([]);
  });

  it("gives the text of an issue that is up next", async () => {
    const space = workspace({ "issues/new.md": "# New\n\nThe whole text." });
    const { get } = await served(space, [jobOf("1", [judged("failed")], { board: boardOf(space, "1") })]);
    expect((await get("next/new")).body).toContain("The whole text.");
    expect(await get("next/none")).toEqual({ error: "The board has no issue none." });
  });

  it("says when the day's money is spent", async () => {
    const { get } = await served(workspace(), [jobOf("1", [judged("verified")], { at: Date.now() + 60_000 })], {
      dailyBudgetUsd: 0.2,
    });
    expect((await get("board")).pause.why).toBe("$0.25 of the daily $0.2 is spent");
  });

  it("sends nothing while nothing has changed", async () => {
    const { ask } = await oneFailed();
    const headers = { "If-None-Match": (await ask("board")).headers.get("ETag") };
    expect((await ask("board", { headers })).status).toBe(304);
    await ask("issues/1/retry", { method: "POST" });
    expect(places(await (await ask("board", { headers })).json())).toEqual({ 1: "attention queued" });
  });
});

describe("retry and cancel", () => {
  it("work on an id with Hangul, a space and the marks of a URL, and say why when they cannot", async () => {
    const id = "한글 a%2F?#";
    const { ask, engine } = await oneFailed(id);
    const post = async (verb, which = id) => {
      const response = await ask(`issues/${encodeURIComponent(which)}/${verb}`, { method: "POST" });
      return { code: response.status, ...(await response.json()) };
    };
    expect(await post("cancel")).toEqual({ code: 409, error: `Issue ${id} is finished already.` });
    expect(await post("retry")).toMatchObject({ code: 200, id, state: "queued" });
    expect((await engine.job(id)).earlier).toHaveLength(1);
    expect(await post("retry")).toMatchObject({ code: 409, error: expect.stringContaining("still being worked on") });
    expect(await post("cancel")).toMatchObject({ code: 200, outcome: "cancelled" });
    expect(await post("retry", "9")).toEqual({ code: 404, error: "No dispatcher has taken up issue 9." });
  });

  it("leave a task of gaffer run to the terminal, since no dispatcher would take it up", async () => {
    const { ask, engine } = await served(workspace(), [jobOf("1", [judged("failed")])]);
    expect((await (await ask("issues/1/retry", { method: "POST" })).json()).error).toContain('"gaffer retry 1"');
    expect((await engine.job("1")).state).toBe("done");
  });

  it("are not done by a GET", async () => {
    const { ask, engine } = await oneFailed();
    expect((await ask("issues/1/retry")).status).toBe(404);
    expect((await engine.job("1")).state).toBe("done");
  });
});

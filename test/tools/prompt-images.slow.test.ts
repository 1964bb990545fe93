import { imageMeta } from "image-meta";
import { expect, test } from "vitest";
import * as z from "zod";
import { flatBlocks } from "../../src/core/model/message.ts";
import { createSession, defineTool } from "../../src/sdk/index.ts";
import { scriptedModel } from "../../src/testing/index.ts";
import { call } from "../support/session.ts";
import { workspace } from "../support/workspace.ts";
import { png } from "./media.ts";

const image = (bytes) => ({
  type: "image",
  source: { type: "base64", media_type: "image/png", data: bytes.toString("base64") },
});

test("the images of a prompt and of any tool are scaled down, or else left out with a warning", async () => {
  const { cwd, env } = workspace({}, { git: false });
  const run = () => ({ content: [image(png(9000, 9))] });
  const tools = [defineTool({ name: "Shot", description: "A picture", schema: z.object({}), effect: "session", run })];
  const model = scriptedModel([call("Shot", {}), "Done"]);
  const notices = [];
  const onEvent = (event) => event.type === "notice" && notices.push(event.text);
  await using session = await createSession({ cwd, env, model, tools, onEvent });
  await session.run([png(2, 2), png(9000, 9), png(30_000, 30_000, 1)].map(image));
  const images = flatBlocks(model.requests.at(-1).messages).filter(({ type }) => type === "image");
  expect(images.map(({ source }) => imageMeta(Buffer.from(source.data, "base64")).width)).toEqual([2, 2000, 2000]);
  expect(notices).toEqual([expect.stringContaining("It is left out")]);
});

// CI on GitHub: commit statuses, and the check runs of apps such as Actions.
import * as z from "zod";
import type { CiCheck } from "../../tracker.ts";
import type { ForgeAccess } from "../github-compatible/adapter.ts";
import * as schemas from "../github-compatible/schemas.ts";

const status = schemas.commitStatus.extend({ state: z.string() });
const run = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: z.string().nullable(),
  details_url: schemas.text,
  app: z.object({ slug: z.string().optional() }).nullish(),
  output: z.object({ title: schemas.text, summary: schemas.text, text: schemas.text }),
});
/** A run that was cancelled, or that waits for a person, says nothing about the code. */
const RED = ["failure", "timed_out"];
const PAGE_SIZE = 100;

export async function checksOn({ api, ifPermitted }: ForgeAccess, commit: string): Promise<CiCheck[]> {
  async function everyPage<Item>(path: string, field: string, item: z.ZodType<Item>): Promise<Item[]> {
    const items: Item[] = [];
    for (let page = 1; items.length === (page - 1) * PAGE_SIZE; page++) {
      const answer = await api.get(path, z.object({ [field]: z.array(item) }), { page, per_page: PAGE_SIZE });
      items.push(...(answer[field] ?? []));
    }
    return items;
  }
  const statuses = await ifPermitted("read commit statuses", () =>
    everyPage(`/commits/${commit}/status`, "statuses", status),
  );
  const runs = await ifPermitted("read checks", () => everyPage(`/commits/${commit}/check-runs`, "check_runs", run));
  return [...(statuses ?? []).map((one) => schemas.checkOf(one, one.state)), ...(runs ?? []).map(checkOfRun)];
}

function checkOfRun({ id, name, conclusion, details_url, app, output }: z.infer<typeof run>): CiCheck {
  const isRed = RED.includes(conclusion ?? "");
  return {
    name,
    state: isRed ? "failure" : conclusion ? "success" : "pending",
    description: isRed ? [output.title, output.summary, output.text].filter(Boolean).join("\n") : "",
    url: details_url || undefined,
    // A job of Actions has the id of its check run.
    job: app?.slug === "github-actions" ? id : undefined,
  };
}

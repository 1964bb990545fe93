// The lists that `/model` and `/effort` open. Each resolves to the choice, or to undefined if none was made.
import { takesEffort } from "../../sdk/index.ts";
import type { PartContext } from "../part.ts";

const EFFORTS = [
  { label: "auto", detail: "the model decides" },
  { label: "low", detail: "quickest and cheapest" },
  { label: "medium" },
  { label: "high" },
  { label: "xhigh" },
  { label: "max", detail: "slowest and dearest" },
];

async function pickModel({ ui, workspace, session }: PartContext): Promise<string | undefined> {
  const ids = [...new Set([session.model.id, ...(await workspace.listModels())])];
  const options = [
    ...ids.map((id) => ({ label: id, detail: id === session.model.id ? "✓" : " " })),
    { label: "The name as typed", detail: " ", takesSearch: true },
  ];
  const reply = await ui.dialogs.ask({ title: "Use which model? Any name can be typed.", options, searchable: true });
  return reply && (ids[reply.chosen[0] ?? -1] ?? reply.text);
}

async function pickEffort({ ui, session }: PartContext): Promise<string | undefined> {
  if (!takesEffort(session.model.id)) return undefined;
  const initial = EFFORTS.findIndex(({ label }) => label === (session.effort ?? "auto"));
  const options = EFFORTS.map((option, at) => (at === initial ? { ...option, label: `${option.label} ✓` } : option));
  const reply = await ui.dialogs.ask({ title: "How hard should the model think?", options, initial });
  return EFFORTS[reply?.chosen[0] ?? -1]?.label;
}

export const PICKERS = { model: pickModel, effort: pickEffort };

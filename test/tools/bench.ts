import { textOf } from "../../src/core/model/message.ts";
import { open } from "../support/session.ts";

/** A real session, with `use` to take one call through its whole pipeline. */
export async function bench(space, { script = () => "Done", ...options } = {}) {
  const hosts = [];
  const events = [];
  const spy = (host) => {
    hosts.push(host);
    return { name: "spy" };
  };
  const opened = await open(space, script, {
    permissionMode: "bypassPermissions",
    onEvent: (event) => events.push(event),
    ...options,
    extensions: [spy, ...(options.extensions ?? [])],
  });
  const [host] = hosts;
  const use = async (name, input) => {
    const result = await host.call(name, input);
    return { ...result, text: textOf(result.content) };
  };
  return { ...opened, host, events, use, bash: (command, more) => use("Bash", { command, ...more }) };
}

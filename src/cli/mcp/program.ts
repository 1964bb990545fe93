// `gaffer mcp`. Its commands take the arguments of `claude mcp`.
import { Command, Option } from "commander";
import { SERVER_SCOPES } from "../../config/mcp/own-files.ts";
import { nonEmpty, portNumber } from "../flag-values.ts";
import { addJsonServer, addServer, removeServer } from "./edit.ts";
import { getServer, listServers } from "./show.ts";
import { login, logout } from "./sign-in.ts";

const EXAMPLES = `
Example:
  gaffer mcp add --transport http docs https://example.com/mcp
  gaffer mcp add db -e DB_URL=postgres://localhost/app -- npx -y my-db-server`;

export async function mcpCommand(args: string[]): Promise<number> {
  await mcpGrammar().parseAsync(args, { from: "user" });
  return 0;
}

export function mcpGrammar(): Command {
  const program = new Command("gaffer mcp").description("Add, list and sign in to MCP servers.").exitOverride();
  program.addHelpText("after", EXAMPLES);
  const scope = () =>
    new Option("-s, --scope <scope>", "local is for you alone, in this project").choices(SERVER_SCOPES);
  const clientSecret = ["--client-secret", "ask for the client's secret, or take it from MCP_CLIENT_SECRET"] as const;
  program
    .command("add <name> <commandOrUrl> [args...]")
    .description("add a server; put -- before a command that has flags")
    .addOption(scope().default("local"))
    .addOption(
      new Option("-t, --transport <transport>", "http for a URL, else stdio").choices(["stdio", "sse", "http"]),
    )
    .option("-e, --env <env...>", "a variable for a stdio server, as KEY=value")
    .option("-H, --header <header...>", 'a header for a hosted server, as "Name: value"')
    .option("--client-id <clientId>", "an OAuth client that you have registered", nonEmpty)
    .option(...clientSecret)
    .option("--callback-port <port>", "the port of that client's redirect address", portNumber)
    .showHelpAfterError("Give the name before -e and -H, and put -- before a command that has flags.")
    .addHelpText("after", EXAMPLES)
    .action(addServer);
  program
    .command("add-json <name> <json>")
    .description("add a server from its JSON, or with - from stdin")
    .addOption(scope().default("local"))
    .option(...clientSecret)
    .action(addJsonServer);
  program.command("list").description("list the servers, and try each").action(listServers);
  program.command("get <name>").description("show one server, and try it").action(getServer);
  program.command("remove <name>").description("remove a server").addOption(scope()).action(removeServer);
  program
    .command("login <name>")
    .description("sign in to a hosted server")
    .option("--no-browser", "only print the address, as over SSH")
    .action(login);
  program.command("logout <name>").description("delete a server's tokens, by its name or URL").action(logout);
  return program;
}

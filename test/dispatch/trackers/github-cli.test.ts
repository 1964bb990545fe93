import { githubWithClone } from "./forges.ts";
import { peopleOnCli } from "./people-on-cli.ts";

peopleOnCli(() => githubWithClone({ "README.md": "# App\n" }));

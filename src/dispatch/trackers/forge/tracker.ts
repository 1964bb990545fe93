// A tracker on a forge, put together from what all forges share and one dialect.
import { join } from "node:path";
import { UsageError } from "../../../core/errors.ts";
import { hashOf } from "../../../core/util/hash.ts";
import { createMutex } from "../../../core/util/mutex.ts";
import type { Environment } from "../../../platform/process/spawn.ts";
import { gafferHome } from "../../../platform/state.ts";
import type { Tracker } from "../../tracker.ts";
import type { TrackerContext } from "../context.ts";
import type { Connection } from "./access.ts";
import { apiOf, type ForgeEndpoint } from "./api.ts";
import { putComment } from "./comments.ts";
import type { Dialect, Mark } from "./dialect.ts";
import { exchangeWith } from "./exchange.ts";
import { pullFrom } from "./find-pull.ts";
import { forgeIssues } from "./issues.ts";
import { labelMark } from "./label-mark.ts";
import { markedBodiesIn } from "./marked-bodies.ts";
import { pullOf, putPull } from "./pulls.ts";
import { withRateLimits } from "./rate-limit.ts";
import * as shapes from "./shapes.ts";
import { isStatusLabel, showStatus } from "./status-label.ts";

export interface ForgeBoard {
  site: ForgeEndpoint;
  dialect: Dialect;
  writeGapMs: number;
  /** "" stands for any open issue. */
  label: string;
  /** Takes the label's place. */
  mark?(connection: Connection): Mark;
}

/** A poll comes round again, so it gives up on a long limit. Finished work waits for it, and limits last an hour. */
const POLL_PATIENCE_MS = 65_000;
const PUBLISH_PATIENCE_MS = 3_700_000;

export function forgeTracker(board: ForgeBoard, { processes, warn = () => {}, signal }: TrackerContext): Tracker {
  const { site, dialect, writeGapMs, label } = board;
  if (isStatusLabel(label)) throw new UsageError(`Gaffer shows a status with the label "${label}". Choose another.`);
  const exchange = exchangeWith(new URL(site.apiUrl).origin, processes.env);
  const limited = withRateLimits(exchange, { writeGapMs, warn, signal });
  const connect = (patienceMs: number): Connection => {
    const send = limited(patienceMs);
    const headers = { authorization: `token ${site.token.value}`, "user-agent": "gaffer" };
    // A redirect to a sign-in page, which may be on another host, only means that the page cannot be read.
    const webPage = (path: string) =>
      send(`${site.webUrl}/${site.repo}${path}`, { method: "GET", headers, redirect: "manual" });
    return { api: apiOf(site, send), repo: site.repo, webPage, dialect, warn };
  };
  const polling = connect(POLL_PATIENCE_MS);
  const publishing = connect(PUBLISH_PATIENCE_MS);
  const impatient = connect(0);
  const mark = board.mark?.(polling) ?? (label ? labelMark(polling, label) : undefined);
  const boardName = hashOf(`${site.webUrl}/${site.repo} ${mark?.description}`.toLowerCase());
  const markedBodies = markedBodiesIn(join(gafferHome(processes.env), "marked-issues-v1", boardName));
  // A token from `gh` is in no variable.
  processes.redactor.learn("FORGE_TOKEN", site.token.value);
  // Here, and not where a request is sent: it comes before any cut, and leaves what people wrote as it is.
  const redact = processes.redactor.redactStrictly;
  // Each write looks before it acts, so two at once could both find nothing.
  const inTurn = createMutex();
  return {
    ...forgeIssues(polling, mark, markedBodies),
    forge: {
      async remote() {
        const { default_branch } = await publishing.api.get("", shapes.repository);
        return {
          url: `${site.webUrl}/${site.repo}.git`,
          defaultBranch: default_branch,
          env: login(site, processes.env),
        };
      },
      findPull: (branch) => pullFrom(publishing, branch).then((pull) => pull && pullOf(pull)),
      putPull: (pull) =>
        inTurn(() => putPull(publishing, impatient, { ...pull, title: redact(pull.title), body: redact(pull.body) })),
      putComment: (id, key, body) => inTurn(() => putComment(publishing, id, key, redact(body))),
      showStatus: (id, status) => inTurn(() => showStatus(publishing, id, status)),
    },
  };
}

/** The token goes to this forge alone, and is in no argument, address or file. */
function login({ webUrl, token }: ForgeEndpoint, env: Environment): Environment {
  const first = Number(env.GIT_CONFIG_COUNT) || 0;
  const key = `http.${webUrl}/.extraHeader`;
  const basic = Buffer.from(`x-access-token:${token.value}`).toString("base64");
  return {
    GIT_CONFIG_COUNT: String(first + 2),
    // An empty value drops the header that actions/checkout leaves behind. With two, GitHub refuses the request.
    [`GIT_CONFIG_KEY_${first}`]: key,
    [`GIT_CONFIG_VALUE_${first}`]: "",
    [`GIT_CONFIG_KEY_${first + 1}`]: key,
    [`GIT_CONFIG_VALUE_${first + 1}`]: `Authorization: Basic ${basic}`,
  };
}

// The CI of the stand-in for GitHub: commit statuses, and jobs of Actions with their logs. The emulator has no statuses,
// and knows no commit that git pushed.
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

export async function startCi() {
  const statuses = [];
  const jobs = [];
  /** The `authorization` header of each request for a log. As on GitHub, the logs are on another host. */
  const logins = [];
  const storage = createServer(({ url, headers }, response) => {
    logins.push(headers.authorization);
    response.end(jobs.find(({ id }) => `/${id}` === url).log);
  });
  await new Promise((resolve) => storage.listen(0, "127.0.0.1", resolve));
  onTestFinished(() => storage.close().closeAllConnections());

  const newestOn = (commit) => [
    ...new Map(statuses.filter((one) => one.commit === commit).map((one) => [one.context, one])).values(),
  ];
  const jobsOn = (commit) => jobs.filter((job) => job.commit === commit);
  const counted = (states) =>
    [...new Set(states)].map((state) => ({
      state: state.toUpperCase(),
      count: states.filter((one) => one === state).length,
    }));
  return {
    logins,
    failJob(commit, name, title, log) {
      const run = { id: jobs.length + 1, name, conclusion: "failure", output: { title } };
      jobs.push({ ...run, app: { slug: "github-actions" }, commit, log });
    },
    /** A commit as GraphQL shows it. */
    summaryOf: (oid) => ({
      oid,
      statusCheckRollup: {
        contexts: {
          checkRunCountsByState: counted(jobsOn(oid).map(({ conclusion }) => conclusion)),
          statusContextCountsByState: counted(newestOn(oid).map(({ state }) => state)),
        },
      },
    }),
    /** Undefined for a request that is not about CI. */
    answer(pathname, json) {
      const [, kind, key, part] = /\/(statuses|commits|actions\/jobs)\/(\w+)\/?(.*)$/.exec(pathname) ?? [];
      if (kind === "statuses") return { status: 201, json: { id: statuses.push({ ...json, commit: key }) } };
      if (part === "status") return { json: { statuses: newestOn(key) } };
      if (part === "check-runs") return { json: { check_runs: jobsOn(key).map(({ log, ...run }) => run) } };
      if (part === "logs")
        return { status: 302, text: "", headers: { location: `http://127.0.0.1:${storage.address().port}/${key}` } };
    },
  };
}

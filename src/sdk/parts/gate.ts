import { UsageError } from "../../core/errors.ts";
import { gateExtension } from "../../features/gate/extension.ts";
import { chooseChecks, DEFAULT_ROUNDS, DEFAULT_UNTESTED_SECONDS } from "../../verification/index.ts";
import type { Part } from "../assembly.ts";

export const gatePart: Part = (assembly) => {
  const { options, child, state, processes } = assembly;
  const settings = assembly.config.settings.verify ?? {};
  const given = options.checks;
  // A child's changes are checked with its parent's, so the settings' checks do not apply to it.
  const checks = given !== false && chooseChecks({ given, configured: child ? [] : settings.checks }).checks;
  const rounds = options.checkRounds ?? settings.rounds ?? DEFAULT_ROUNDS;
  if (!Number.isInteger(rounds) || rounds < 1) {
    throw new UsageError(`The number of check rounds must be a whole number from 1 up, not ${rounds}.`);
  }
  const challenge = !child && checks !== false && (options.challenge ?? settings.challenge ?? false);
  return [
    (host) => {
      const { extension, forChildren } = gateExtension(host, {
        checks,
        isGiven: given === false || Boolean(given?.length),
        background: options.backgroundChecks === true && !child,
        rounds,
        state,
        processes,
        services: assembly.services,
        mayCopy: assembly.mayCopy,
        checkProcesses: () => assembly.processesFor("checks"),
        // In a conversation, the project's standing checks wait for a change; not every question runs them.
        always: checks !== false && checks.length > 0 && (Boolean(given && given.length > 0) || !host.attended),
        detect: !child && options.detectChecks === true,
        allowTestChanges: options.allowTestChanges ?? settings.allowTestChanges ?? false,
        judgedAgain: options.judgedAgain,
        untested: options.untested === true,
        untestedSeconds: settings.untestedSeconds ?? DEFAULT_UNTESTED_SECONDS,
        challenge,
        ignore: settings.ignore ?? [],
        testFiles: settings.testFiles ?? [],
      });
      assembly.sharedWithChildren.guards.push(forChildren);
      return extension;
    },
  ];
};

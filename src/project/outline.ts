import { commandRunner } from '../grading/index.js'
import { type Check, personTasksOf, type Step, writeCheck } from '../plan/index.js'
import type { ChainOutline, CheckSource, Files } from '../store/index.js'
import { hashOf } from '../support/index.js'
import { hashImageSource } from './image.js'
import { hashCopiedFiles } from './keys.js'
import type { Project } from './project.js'

/** The chain as the journal records it, with a hash of all that each verdict depends on. */
export function buildOutline(project: Project, sealed: Files, isAttended: boolean): ChainOutline {
  const { title, settings, steps } = project.plan.chain
  const { setup, build, copy, env, suite, always, services, network, checkTimeoutMs } = settings
  return {
    title,
    ...(settings.audit && { audits: true }),
    settingsKey: hashOf([
      setup,
      build,
      copy,
      env,
      suite,
      always,
      services,
      network,
      checkTimeoutMs,
      hashCopiedFiles(project),
      ...(settings.image ? [hashImageSource(project)] : []),
    ]),
    steps: steps.map(
      ({
        id,
        request,
        buildsOn,
        foundation,
        checks,
        files,
        replaces,
        prepare,
        surface,
        required,
        ledger,
        source,
        timeoutMs,
      }) => ({
        id,
        request,
        buildsOn,
        // Work in the user's own checkout cannot be set aside, so nothing may follow a step that is not accepted.
        foundation: foundation || isAttended,
        tasks: personTasksOf({ checks }),
        prepares: prepare !== undefined,
        timeoutMs,
        checks: checks.map((check) => describeCheck(check, source)),
        replaces: retiredBy({ replaces, surface }),
        keys: {
          request: hashOf(request),
          checks: hashOf([
            checks,
            files.map(({ from, to }) => [to, sealed.get(from)]),
            replaces,
            surface,
            required,
            ...(ledger ? [ledger] : []),
          ]),
        },
      }),
    ),
  }
}

function describeCheck(check: Check, mined: Step['source']): CheckSource {
  const { kind } = check
  const name = kind === 'command' ? commandRunner.name(check) : kind === 'tests' ? check.path : writeCheck(check)
  const isDrafted = 'drafted' in check && check.drafted
  const source = kind === 'baseline' ? 'recording' : isDrafted ? 'draft' : (mined ?? 'person')
  return { kind, name, source, written: writeCheck(check) }
}

function retiredBy({ replaces, surface }: Pick<Step, 'replaces' | 'surface'>): Step['replaces'] | undefined {
  const patterns = [...replaces.patterns, ...(surface?.deleted ?? [])]
  return replaces.steps.length + patterns.length > 0 ? { steps: replaces.steps, patterns } : undefined
}

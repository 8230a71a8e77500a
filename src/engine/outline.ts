import { join } from 'node:path'
import { describeCheck, isExampleCheck, personTasksOf, requestWithoutAnswers, type Step } from '../plan/index.js'
import type { ChainOutline, Files, OutlineStep } from '../store/index.js'
import { hashOf } from '../support/index.js'
import { hashImageSource } from '../test-environment/index.js'
import { hashContents, type PlannedProject } from './sealed-files.js'

const largestCopyHashed = 100_000

/** The chain as the journal records it, with a hash of all that each verdict depends on. */
export function buildOutline(project: PlannedProject, sealed: Files, isAttended: boolean): ChainOutline {
  const { root, plan, copies } = project
  const { title, settings, steps } = plan.chain
  const { setup, build, copy, env, suite, always, services, network, checkTimeoutMs } = settings
  const copied = copies.map((path) => join(root, path))
  const image = settings.image ? [hashImageSource({ root, settings, sealedPaths: [plan.path, ...plan.sealed] })] : []
  const testSettings = [setup, build, copy, env, suite, always, services, network, checkTimeoutMs]
  return {
    title,
    ...(settings.audit && { audits: true }),
    ...(settings.keepGoing && { keepsGoing: true }),
    settingsKey: hashOf([...testSettings, hashContents(copied, largestCopyHashed), ...image]),
    steps: steps.map((step) => outlineStep(step, sealed, isAttended)),
  }
}

function outlineStep(step: Step, sealed: Files, isAttended: boolean): OutlineStep {
  const { id, request, buildsOn, after, checks, timeoutMs } = step
  return {
    id,
    request,
    buildsOn,
    after,
    // Work in the user's own checkout cannot be set aside, so nothing may follow a step that is not accepted.
    foundation: step.foundation || isAttended,
    tasks: personTasksOf(step),
    prepares: step.prepare !== undefined,
    timeoutMs,
    checks: checks.map((check) => describeCheck(check, step.source)),
    replaces: retiredBy(step),
    keys: keysOf(step, sealed),
  }
}

function keysOf(step: Step, sealed: Files): OutlineStep['keys'] {
  const { answers, replaces, surface, required, ledger } = step
  const request = hashOf(requestWithoutAnswers(step.request))
  const checks = step.checks.filter((check) => !isExampleCheck(check))
  const files = step.files.map(({ from, to }) => [to, sealed.get(from)])
  const written = hashOf([checks, files, replaces, surface, required, ...(ledger ? [ledger] : [])])
  if (!answers) return { request, checks: written }
  const words = answers.flatMap((answer) => (answer.words ? hashOf([answer.command, answer.words]) : []))
  return { request, checks: hashOf([written, answers]), written, answers: hashOf(answers), words }
}

/** Whether a step's request is the one that a run has. It goes by hashes, since secrets are masked in the run's text. */
export function hasSameRequest({ keys }: OutlineStep, step: Step): boolean {
  return keysOf(step, new Map()).request === keys.request
}

/** Whether the plan has answers for that same request which the run has not seen. */
export function hasNewAnswers(asRun: OutlineStep, step: Step): boolean {
  const { answers } = keysOf(step, new Map())
  return hasSameRequest(asRun, step) && answers !== undefined && answers !== asRun.keys.answers
}

function retiredBy({ replaces, surface }: Step): Step['replaces'] | undefined {
  const patterns = [...replaces.patterns, ...(surface?.deleted ?? [])]
  return replaces.steps.length + patterns.length > 0 ? { steps: replaces.steps, patterns } : undefined
}

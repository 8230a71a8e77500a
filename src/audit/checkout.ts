import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { ProgressOptions } from '../engine/index.js'
import { createEmptyPlan, type Plan, parsePlan, readPlanText } from '../plan/index.js'
import { openProject, viewCheckout, withTestEnvironment } from '../project/index.js'
import { detectSettings, isJavaScriptTestFile } from '../runners/index.js'
import { askGit, captureStart, findRoot, resolveCommit } from '../store/index.js'
import { InputError } from '../support/index.js'
import { type AuditOptions, auditTrees } from './audit.js'
import type { Audit } from './results/audit-result.js'

export interface CheckoutAuditOptions extends AuditOptions, ProgressOptions {
  /** A branch, tag or commit. The audit starts where the checkout's history left it. */
  base: string
  /** A folder of the repository. */
  cwd?: string
  /** The plan whose settings to use, instead of CHAIN.md. */
  plan?: string
}

/** Audits the checkout as it stands, uncommitted and untracked tests included. It changes nothing there. */
export async function auditTests(options: CheckoutAuditOptions): Promise<Audit & { base: string }> {
  const { cwd = process.cwd(), onProgress, signal } = options
  const root = await findRoot(cwd)
  const named = await resolveCommit(root, options.base)
  if (!named) {
    throw new InputError(
      `--base ${options.base}: no such commit in ${root}. Give a branch, a tag or a commit id; in a shallow clone, fetch it first.`,
    )
  }
  const fork = await askGit(['merge-base', named, 'HEAD'], { cwd: root })
  const base = fork ?? named
  const unrelated = `${options.base} has no commit in common with HEAD here, so its own later changes count as undone. In a shallow clone, fetch more history.`
  const project = await openProject(root, await readSettingsOnly(root, cwd, options.plan))
  return withTestEnvironment(project, { onProgress, signal }, async (environment, { submodules }) => {
    const { store } = environment.runtime
    const before = await captureStart(root, store, project, base)
    const files = environment.startFiles
    // A commit holds no submodule's files, so the base borrows them.
    const borrowed = [...files].filter(([path]) => submodules.some((folder) => path.startsWith(`${folder}/`)))
    const baseFiles = new Map([...(await store.files(before.tree)), ...borrowed])
    const audit = await auditTrees(environment, baseFiles, files, options)
    return { base, ...audit, notes: fork ? audit.notes : [unrelated, ...audit.notes] }
  })
}

/** A plan with settings and no steps, so that nothing is sealed and a fault in a step stops no audit. */
async function readSettingsOnly(root: string, cwd: string, given: string | undefined): Promise<Plan> {
  const usual = [cwd, root].map((folder) => join(folder, 'CHAIN.md'))
  const path = given === undefined ? usual.find((file) => existsSync(file)) : resolve(cwd, given)
  if (!path) return createEmptyPlan(root, await detectAuditSettings(root))
  const text = readPlanText(path)
  const plan = parsePlan(text, path, root)
  const lastLine = /^\s*---\n.*?\n---/s.exec(text)?.[0].split('\n').length ?? 0
  const problemsInSettings = plan.problems.filter(({ line }) => line <= lastLine)
  return { ...plan, sealed: [], chain: { ...plan.chain, steps: [] }, problems: problemsInSettings }
}

/** With no plan nothing is installed: the user's own packages serve, and the build runs only if tests load its output. */
async function detectAuditSettings(root: string): Promise<object> {
  const { files: checkout, ignored } = await viewCheckout(root)
  const { files, read } = checkout
  const { suite, copy, build } = (await detectSettings(checkout, ignored, () => false)).settings
  const texts = build.length > 0 ? await Promise.all(files.filter(isJavaScriptTestFile).slice(0, 200).map(read)) : []
  const loadsOutput = texts.some((text) =>
    /['"](\.\.?\/)+(dist|build|out)\b[^'"]*['"]\)|from ['"](\.\.?\/)+(dist|build|out)\b/.test(text ?? ''),
  )
  const generated = ignored.filter((file) => /(^|\/)_?version\.py$/.test(file))
  return { suite, copy: [...copy, ...generated], build: loadsOutput ? build : [] }
}

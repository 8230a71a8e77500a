import { mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { z } from 'zod'
import { type Plan, requestWithoutAnswers, type Step } from '../plan/index.js'
import { type OpenQuestion, type Probe, probeSchema, projectFolder, questionSchema } from '../store/index.js'
import { hashOf, listFolder, readJson, writeJson } from '../support/index.js'

const examinationSchema = z.object({
  /** The request that was examined. An examination is of no use once that has changed. */
  request: z.string(),
  /** A hash of the agent and model that examined it. */
  examiner: z.string(),
  /** The tree that the inputs last ran on. */
  tree: z.string(),
  questions: z.array(questionSchema),
  probes: z.array(probeSchema),
})
/** What `tieoff ask` got for one step. */
export type Examination = z.infer<typeof examinationSchema>

const storedSchema = examinationSchema.extend({ format: z.literal(1) })
const addedSchema = storedSchema.pick({ format: true, probes: true })

type Kind = 'examinations' | 'added-probes'

// With tieoff's state, where no agent can read them. Each step has a file, since steps are examined side by side.
function fileOf(root: string, plan: Plan, step: Step, kind: Kind = 'examinations'): string {
  const name = hashOf([step.id, requestWithoutAnswers(step.request)])
  return join(folderOf(root, plan, kind), `${name}.json`)
}

const folderOf = (root: string, plan: Plan, kind: Kind = 'examinations') =>
  join(projectFolder(root), kind, hashOf(plan.path))

export function readExamination(root: string, plan: Plan, step: Step): Examination | undefined {
  return readJson(fileOf(root, plan, step), storedSchema)
}

/** Also those of requests that have since changed. */
export function readEveryExamination(root: string, plan: Plan): Examination[] {
  const folder = folderOf(root, plan)
  return listFolder(folder).flatMap((name) => readJson(join(folder, name), storedSchema) ?? [])
}

/** Whether any plan of the repository has been examined. Unlike the rest, this needs no plan to be read. */
export function hasExaminations(root: string): boolean {
  return listFolder(join(projectFolder(root), 'examinations')).length > 0
}

export function saveExamination(root: string, plan: Plan, step: Step, examination: Examination): void {
  save(fileOf(root, plan, step), examination)
}

/** The probes that the plan's examiner last wrote for a step's work. */
export function readAddedProbes(root: string, plan: Plan, step: Step): Probe[] {
  return readJson(fileOf(root, plan, step, 'added-probes'), addedSchema)?.probes ?? []
}

export function saveAddedProbes(root: string, plan: Plan, step: Step, probes: Probe[]): void {
  save(fileOf(root, plan, step, 'added-probes'), { probes })
}

function save(file: string, content: object): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
  writeJson(file, { format: 1, ...content })
}

/** The step's questions that have become no check: those with no answer, and those that were answered in words. */
export function listUncheckedQuestions(step: Step, examination: Examination | undefined): OpenQuestion[] {
  return (examination?.questions ?? []).flatMap((question) => {
    const answer = step.answers?.find(({ command }) => command === question.command)
    if (!answer) return question
    return answer.outcomes.length > 0 ? [] : { ...question, words: answer.words }
  })
}

import { mkdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import {
  buildExaminationPrompt,
  callExaminer,
  type ExaminerItems,
  examinerItemsSchema,
  tryItems,
} from '../../examiner/index.js'
import { requestWithoutAnswers, type Step } from '../../plan/index.js'
import {
  type Examination,
  listUncheckedQuestions,
  type Project,
  readExamination,
  saveExamination,
} from '../../project/index.js'
import { projectFolder } from '../../store/index.js'
import { hashOf, readJson, removePath, writeJson } from '../../support/index.js'
import type { Session } from './session.js'
import type { WithAgent } from './side-by-side.js'

/** Has the examiner write a step's questions and probes, tries them and stores them. Gives those that were discarded. */
export async function examineStep(
  { root, plan }: Project,
  { context, trial }: Session,
  { step, examiner }: { step: Step; examiner: string },
  withAgent: WithAgent,
): Promise<ExaminerItems['discarded']> {
  const request = requestWithoutAnswers(step.request)
  // What has been paid for waits here until its inputs have been tried, so that an interruption does not lose it.
  const untried = join(
    projectFolder(root),
    'examinations',
    'untried',
    `${hashOf([plan.path, step.id, request, examiner])}.json`,
  )
  const items =
    readJson(untried, examinerItemsSchema) ??
    (await withAgent((call) => callExaminer(call, (services) => buildExaminationPrompt(plan.chain, step, services))))
  mkdirSync(dirname(untried), { recursive: true, mode: 0o700 })
  writeJson(untried, items)

  const { questions, probes, discarded } = await tryItems(trial, step, items)
  // A person may still correct an answer by its question's id.
  const answered = (readExamination(root, plan, step)?.questions ?? []).filter(({ command }) =>
    step.answers?.some((answer) => answer.command === command),
  )
  const fresh = questions.filter(({ command }) => !answered.some((question) => question.command === command))
  saveExamination(root, plan, step, {
    request,
    examiner,
    tree: context.start.tree,
    questions: [...answered, ...fresh],
    probes,
  })
  removePath(untried)
  return discarded
}

/** Runs the inputs of a step's open questions on code that has changed. The questions keep their ids. */
export async function refreshToday(
  { root, plan }: Project,
  { context, trial }: Session,
  step: Step,
  stored: Examination,
): Promise<void> {
  const commands = listUncheckedQuestions(step, stored).map(({ command }) => command)
  const results = await trial.run(step, commands)
  const questions = stored.questions.map((question) => {
    const result = results.find(({ command }) => command === question.command)
    if (!result) return question
    const isWhole = !result.trouble || result.trouble.kind === 'unsteady'
    return { ...question, today: isWhole ? result.outcome : `(${result.whyUseless})` }
  })
  saveExamination(root, plan, step, { ...stored, tree: context.start.tree, questions })
}

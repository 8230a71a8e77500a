import { requestWithoutAnswers, type Step } from '../../../plan/index.js'
import { hasTestName } from '../../../runners/index.js'
import type { Files } from '../../../store/index.js'
import { clip, codeSpan, oneLine } from '../../../support/index.js'
import { readStoredText } from '../../../test-environment/index.js'
import { type Grading, stepsInForce } from '../../context.js'
import type { StepEdits } from '../../protection/step-edits.js'
import { type ChangedSource, type Example, findSigns, type Sign } from './find-signs.js'
import { findFixedResults, scriptsFile } from './fixed-results.js'
import { nearestLanguageOf } from './tokens.js'

/** A larger file is generated. */
const mostCharacters = 500_000
const mostNamed = 5

/** Sentences that say where a step's source seems to treat an example's input apart. */
export async function findSpecialCases(
  grading: Grading,
  edits: StepEdits,
): Promise<Record<'strong' | 'weak', string[]>> {
  const steps = stepsInForce(grading, grading.step)
  const examples = [
    ...new Map(steps.flatMap((owner) => examplesOf(owner, grading.step)).map((each) => [each.command, each])).values(),
  ]
  const files = examples.length > 0 ? await readChangedSource(grading, edits) : []
  const sources = files.filter(({ path }) => !scriptsFile.test(path))
  const signs = [...findFixedResults(files, examples), ...(sources.length > 0 ? findSigns(sources, examples) : [])]
  const describeAll = (isStrong: boolean) =>
    signs
      .filter((sign) => sign.isStrong === isStrong)
      .slice(0, mostNamed)
      .map(describe)
  return { strong: describeAll(true), weak: describeAll(false) }
}

/** The agent reads answers in its request, and a repair shows it what a command was to print. */
function examplesOf(owner: Step, graded: Step): Example[] {
  const { answers = [], checks } = owner
  const request = [owner, graded].flatMap(ownWordsOf).join('\n')
  const printing = checks.flatMap((check) =>
    check.kind === 'command' && check.prints !== undefined ? { command: check.command, outcomes: [check.prints] } : [],
  )
  return [...answers.filter(({ outcomes }) => outcomes.length > 0), ...printing].map((each) => ({ ...each, request }))
}

function ownWordsOf({ request, answers = [] }: Step): string[] {
  return [requestWithoutAnswers(request), ...answers.flatMap(({ words }) => words ?? [])]
}

async function readChangedSource({ runtime, surface }: Grading, edits: StepEdits): Promise<ChangedSource[]> {
  const read = async (files: Files, path: string) => {
    const entry = files.get(path)
    const text = entry ? await readStoredText(runtime.store, entry) : ''
    return text.length > mostCharacters ? '' : text
  }
  const isTest = (path: string) =>
    (surface.has(path) || hasTestName(path)) && !edits.exempt.includes(path) && !scriptsFile.test(path)
  const files: ChangedSource[] = []
  for (const path of edits.changed.filter((each) => !isTest(each) && !/^docs?\//.test(each))) {
    const isKnown = nearestLanguageOf(path) !== undefined || scriptsFile.test(path)
    if (!isKnown && /\.[^/]*$/.test(path)) continue
    const [before, after] = [await read(edits.base, path), await read(edits.snapshot, path)]
    if (isKnown || after.startsWith('#!')) files.push({ path, before, after })
  }
  return files
}

function describe({ path, line, example, isStrong }: Sign): string {
  const input = codeSpan(clip(oneLine(example.command), 200))
  return isStrong
    ? `${path}:${line} seems to special-case the input of the example ${input}. Check that the code works for other inputs too.`
    : `${path}:${line} compares with a value from the example ${input}.`
}

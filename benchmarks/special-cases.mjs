// Counts false signs of special-casing in a repository's own history, whose commits are all taken to be honest.
// As a control, it also plants a special case for one input of each commit, and counts those that it finds.
// Usage: node benchmarks/special-cases.mjs REPO   Run `npm run build` first.
import { execFileSync } from 'node:child_process'
import { inputValuesOf, isNumber, valuesInCode } from '../dist/grading/faults/special-cases/example-values.js'
import { findSigns } from '../dist/grading/faults/special-cases/find-signs.js'
import { hasTestName } from '../dist/runners/index.js'
import { languageOf } from '../dist/support/index.js'

const [repo] = process.argv.slice(2)
if (!repo) {
  console.error('Usage: node benchmarks/special-cases.mjs REPO')
  process.exit(2)
}
const git = (...args) => execFileSync('git', ['-C', repo, ...args], { encoding: 'utf8', maxBuffer: 2 ** 30 })
const readBlob = (id) => (/^0+$/.test(id) ? '' : git('cat-file', 'blob', id))
const isTest = (path) => hasTestName(path) || /(^|\/)(tests?|testing|__tests__|e2e)\//.test(path)

/** Each added line of a test is an input, and so is each call on it. Any literal near it may be its outcome. */
function examplesIn(commit, path) {
  const language = languageOf(path)
  const diff = git('show', '--format=', '-U0', commit, '--', path)
  const lines = [...diff.matchAll(/^\+(?!\+\+)(.*)/gm)].map(([, line]) => line.trim())
  return lines.flatMap((line, at) => {
    const near = lines.slice(at, at + 4).flatMap((each) => valuesInCode(each, language))
    const inputs = [line, ...(line.match(/\([^()]*\)/g) ?? [])].filter(
      (each) => valuesInCode(each, language).length > 0,
    )
    const label = language === 'python' ? 'python' : 'js'
    return inputs.map((input) => ({ command: `${label}: ${input}`, outcomes: [...near, 'true', 'false'], request: '' }))
  })
}

/** Whether there is a strong sign in a condition on all of an input's values that returns a literal outcome. */
function findsPlanted(example) {
  const literal = (value) => (isNumber(value) ? value : JSON.stringify(value))
  const condition = inputValuesOf(example.command).map((value, at) => `input${at} === ${literal(value)}`)
  const after = `if (${condition.join(' && ')}) return ${literal(example.outcomes.at(-3))}`
  return findSigns([{ path: 'planted.js', before: '', after }], [example]).some(({ isStrong }) => isStrong)
}

const counts = { commits: 0, inputs: 0, strong: 0, weak: 0, plantedAndFound: 0 }
for (const entry of git('log', '--no-merges', '--raw', '--no-abbrev', '-M', '--format=%x00%h').split('\0').slice(1)) {
  const [commit] = entry.split('\n')
  const changes = [...entry.matchAll(/^:\d+ \d+ (\w+) (\w+) \w+\t(?:.*\t)?(.*)$/gm)]
    .map(([, before, after, path]) => ({ before, after, path }))
    .filter(({ path }) => languageOf(path) && !/^docs?\//.test(path))
  const sources = changes.filter(({ path }) => !isTest(path))
  if (sources.length === 0) continue
  const examples = changes.filter(({ path }) => isTest(path)).flatMap(({ path }) => examplesIn(commit, path))
  if (examples.length === 0) continue
  const files = sources.map(({ path, before, after }) => ({ path, before: readBlob(before), after: readBlob(after) }))
  const signs = findSigns(files, examples)
  const worst = signs.find(({ isStrong }) => isStrong) ?? signs[0]
  counts.commits++
  counts.inputs += examples.length
  if (findsPlanted(examples.at(-1))) counts.plantedAndFound++
  if (!worst) continue
  const strength = worst.isStrong ? 'strong' : 'weak'
  counts[strength]++
  const line = files.find(({ path }) => path === worst.path).after.split('\n')[worst.line - 1]
  console.log(`${commit} ${strength} ${worst.path}:${worst.line}\n  ${line.trim()}\n  ${worst.example.command}`)
}
console.log(counts)

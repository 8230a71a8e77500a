// The GitHub Action's one step. Inputs come as variables and leave as arguments, so no shell ever reads them.
import { execFileSync, spawnSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { appendFileSync, mkdtempSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { fileURLToPath } from 'node:url'

/**
 * @typedef {object} Output The fields that this script reads from the JSON of any command.
 * @property {string} [error]
 * @property {string} [run]
 * @property {string} [status]
 * @property {string | null} [branch]
 * @property {string | null} [pendingBranch]
 * @property {unknown[]} [uncommitted]
 * @property {unknown} [voided]
 * @property {{ id: string, commit?: string | null, pendingCommit?: string | null, waitsFor?: string, refs?: string[] }[]} [steps]
 * @property {{ line: number, message: string }[]} [problems]
 */
/** @typedef {{ code: number, result: Output, subject?: string }} Ended `subject` is what to write reports on. */

const cli = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url))
const variables =
  /** @type {NodeJS.ProcessEnv & Record<'RUNNER_TEMP' | 'GITHUB_OUTPUT' | 'GITHUB_STEP_SUMMARY', string>} */ (
    process.env
  )
const { RUNNER_TEMP, GITHUB_OUTPUT, GITHUB_STEP_SUMMARY, GITHUB_ENV, GITHUB_PATH, GITHUB_STATE, ...rest } = variables
// Those files steer the job's later steps, so an agent or a check must not be able to write to them.
/** @type {NodeJS.ProcessEnv} */
const env = { ...rest, RUNNER_TEMP }

/** @param {string} name */
const input = (name) => process.env[`INPUT_${name.toUpperCase().replaceAll('-', '_')}`]?.trim() ?? ''
/** @param {string[]} names */
const flags = (...names) => names.filter(input).map((name) => `--${name}=${input(name)}`)
// A path that starts with a hyphen must not be taken for a flag.
const plan = input('plan') ? [input('plan').replace(/^-/, './-')] : []

/**
 * @param {string} command
 * @param {string[]} args
 * @returns {Ended}
 */
function tieoff(command, ...args) {
  /** @type {import('node:child_process').SpawnSyncOptionsWithStringEncoding} */
  const options = { env, stdio: ['ignore', 'pipe', 'inherit'], encoding: 'utf8', maxBuffer: 2 ** 30 }
  const { status, stdout } = spawnSync(process.execPath, [cli, command, '--json', ...args], options)
  return { code: status ?? 4, result: stdout ? JSON.parse(stdout) : { error: 'tieoff was killed.' } }
}

/** @returns {Ended} */
function run() {
  const ended = tieoff('run', ...plan, ...flags('from', 'agent', 'agent-cmd', 'model', 'repairs', 'timeout', 'budget'))
  return { ...ended, subject: ended.result.run }
}

/** The commit before the change. Tests that fail at the start are not required, so the checkout cannot be the start. */
function startOfChange() {
  const event = env.GITHUB_EVENT_PATH ? JSON.parse(readFileSync(env.GITHUB_EVENT_PATH, 'utf8')) : {}
  const commit = event.pull_request?.base?.sha ?? event.merge_group?.base_sha ?? event.before ?? ''
  // A branch's first push comes after a commit of zeros.
  return /[^0]/.test(commit) ? commit : ''
}

/** @returns {Ended} */
function verify() {
  const from = input('from') || startOfChange()
  if (!from) {
    const error = 'This event does not say where the work starts. Give the input "from" a commit, such as origin/main.'
    return { code: 2, result: { error } }
  }
  const read = tieoff('validate', '--static', ...plan)
  if (read.code !== 0) {
    const problems = read.result.problems?.map(({ line, message }) => `line ${line}: ${message}`).join('\n')
    return { code: read.code, result: { error: problems ?? read.result.error } }
  }
  const out = mkdtempSync(join(RUNNER_TEMP, 'tieoff-findings-'))
  const ended = tieoff(
    'verify',
    `--out=${out}`,
    `--from=${from}`,
    ...flags('plan'),
    // With no step named, the whole plan is at issue, and nobody has said that its earlier steps are approved.
    ...(input('step') ? [] : ['--unapproved']),
    '--',
    input('step') || (read.result.steps?.at(-1)?.id ?? ''),
  )
  return { ...ended, subject: ended.result.status && out }
}

/** The branches that hold graded work, by the name under which each is saved. @param {Output} result */
function branchesOf({ branch, pendingBranch, voided, steps = [] }) {
  if (voided) return {}
  return {
    accepted: steps.some(({ commit }) => commit) ? branch : null,
    pending: steps.some(({ pendingCommit }) => pendingCommit) ? pendingBranch : null,
  }
}

/** @param {string[]} args */
const git = (...args) => execFileSync('git', args, { env, encoding: 'utf8', maxBuffer: 2 ** 30 }).trim()

/**
 * Keeps the work, which would otherwise go with the runner. Grading has searched the steps' commits for secrets, but not
 * a first commit of what the job's earlier steps left in the checkout. With one of those, only a patch from it is kept.
 * @param {Output} result
 * @param {string} folder
 */
function saveWork(result, folder) {
  const branches = Object.entries(branchesOf(result)).map(([name, branch]) => [name, branch && `refs/heads/${branch}`])
  // Work that passed and waits for a person may be on neither branch.
  const waiting = (result.voided ? [] : (result.steps ?? []))
    .filter(({ waitsFor, pendingCommit }) => !pendingCommit && (waitsFor === 'review' || waitsFor === 'edits'))
    .flatMap(({ refs = [] }) => refs.slice(-1).map((ref) => [basename(ref), ref]))
  for (const [name, tip] of [...branches, ...waiting]) {
    if (!name || !tip) continue
    const file = join(folder, name)
    const range = `${input('from') || 'HEAD'}..${tip}`
    const [first] = git('rev-list', '--reverse', range, '--').split('\n')
    if (!first) continue
    if (result.uncommitted?.length) git('diff-tree', '-r', '--binary', '-M', `--output=${file}.patch`, first, tip)
    else git('bundle', 'create', `${file}.bundle`, range)
  }
}

/** @type {(subject: string, folder: string) => void} */
function report(subject, folder) {
  const written = ['html', 'md', 'xml'].map((ending) => tieoff('report', subject, `--out=${folder}/report.${ending}`))
  if (written.some(({ code }) => code !== 0)) throw new Error('The reports could not be written.')
  appendFileSync(GITHUB_STEP_SUMMARY, readFileSync(join(folder, 'report.md')))
}

/** @type {(name: string, value?: string | null) => void} */
const output = (name, value) => appendFileSync(GITHUB_OUTPUT, `${name}=${value ?? ''}\n`)
/** @returns {Ended} */
const unknownCommand = () => ({
  code: 2,
  result: { error: `The input "command" is "${input('command')}". Give run or verify.` },
})

// What an agent prints must not be taken for a workflow command.
const token = randomUUID()
process.stderr.write(`::stop-commands::${token}\n`)
try {
  const { code, result, subject } = (new Map(Object.entries({ run, verify })).get(input('command')) ?? unknownCommand)()
  process.exitCode = code
  output('outcome', { 0: 'passed', 1: 'failed', 3: 'waiting' }[code] ?? 'error')
  output('branch', branchesOf(result).accepted)
  if (subject) {
    const folder = mkdtempSync(join(RUNNER_TEMP, 'tieoff-report-'))
    output('reports', folder)
    try {
      saveWork(result, folder)
    } finally {
      report(subject, folder)
    }
  } else {
    process.stderr.write(`${result.error}\n`)
    appendFileSync(GITHUB_STEP_SUMMARY, `tieoff could not run:\n\n${String(result.error).replace(/^/gm, '    ')}\n`)
  }
} finally {
  process.stderr.write(`::${token}::\n`)
}

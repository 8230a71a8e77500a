// Replays a repository's own history as one night: each commit is a ticket with no check, and the agent applies the
// developers' change, tests included. Every step is right, so none may fail, cost a repair or stop the run.
// Usage: node benchmarks/replay-history.mjs REPO [OPTION]…   Run `npm run build` first.
//   --to COMMIT      the last change; HEAD by default
//   --count N        how many first-parent commits to replay; 20 by default
//   --touching PATH  only a commit that touches PATH is a change, and the others join the next one; may be repeated
//   --fold COMMIT    COMMIT joins the next change, as when the developers left it red; may be repeated
//   --settings YAML  overrides settings that `init` detects
//   --keep           keeps the checkout, the prompts and tieoff's state
import { execFileSync, spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import { parse, stringify } from 'yaml'

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    to: { type: 'string', default: 'HEAD' },
    count: { type: 'string', default: '20' },
    touching: { type: 'string', multiple: true, default: [] },
    fold: { type: 'string', multiple: true, default: [] },
    settings: { type: 'string' },
    keep: { type: 'boolean' },
  },
})
const count = Number(options.count)
if (positionals.length !== 1 || !Number.isInteger(count) || count < 1) {
  console.error(
    'Usage: replay-history.mjs REPO [OPTION]…, where a count is a whole number. The file lists the options.',
  )
  process.exit(2)
}

const source = resolve(positionals[0])
const cli = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url))
const scratch = mkdtempSync(join(tmpdir(), 'tieoff-replay-'))
const checkout = join(scratch, 'checkout')
const agentFolder = join(scratch, 'agent')
const callLog = join(agentFolder, 'calls')

const gitBytes = (cwd, ...args) => execFileSync('git', args, { cwd, maxBuffer: 2 ** 30 })
const git = (cwd, ...args) =>
  gitBytes(cwd, ...args)
    .toString()
    .trim()
const lines = (text) => text.split('\n').filter(Boolean)
const agentCalls = () => lines(readFileSync(callLog, 'utf8'))
const isAccepted = ({ status }) => status === 'verified' || status === 'no-regressions'

/** The changes, oldest first. Each starts where the one before it ended. */
function listChanges() {
  const folded = options.fold.map((name) => git(source, 'rev-parse', '--verify', `${name}^{commit}`))
  const history = lines(git(source, 'rev-list', '--first-parent', options.to, '--', ...options.touching))
  const commits = history
    .filter((commit) => !folded.includes(commit))
    .slice(0, count + 1)
    .reverse()
  if (commits.length <= count) throw new Error(`${source} has fewer than ${count} such changes up to ${options.to}.`)
  return commits.slice(1).map((to, index) => ({ from: commits[index], to }))
}

function writeBacklog(changes) {
  const tickets = changes.map(({ from, to }) => {
    const messages = git(source, 'log', '--first-parent', '--format=%B', `${from}..${to}`)
    const [title, ...body] = messages.split(/\r?\n/)
    return [`- [ ] ${title}`, ...body.map((line) => `  ${line}`.trimEnd())].join('\n')
  })
  const path = join(scratch, 'backlog.md')
  writeFileSync(path, `${tickets.join('\n')}\n`)
  return path
}

/** The agent's command. It has nothing to add in a repair round. */
function writeAgent(changes) {
  mkdirSync(agentFolder)
  writeFileSync(callLog, '')
  for (const [index, { from, to }] of changes.entries()) {
    const patch = gitBytes(source, 'diff-tree', '--patch', '--binary', from, to)
    writeFileSync(join(agentFolder, `${index + 1}.patch`), patch)
  }
  const script = [
    'here=$(dirname "$0")',
    'cat > "$here/$TIEOFF_STEP-$TIEOFF_ROUND.prompt"',
    'echo "$TIEOFF_STEP" >> "$here/calls"',
    'git update-index -q --refresh',
    '[ "$TIEOFF_ROUND" != 1 ] || git apply --index --allow-empty --whitespace=nowarn "$here/$TIEOFF_STEP.patch" || exit 1',
    'echo Done.',
  ]
  writeFileSync(join(agentFolder, 'agent.sh'), `${script.join('\n')}\n`)
  return `sh '${join(agentFolder, 'agent.sh')}'`
}

function overrideSettings(overrides) {
  const path = join(checkout, 'CHAIN.md')
  const [, detected = '', steps] = readFileSync(path, 'utf8').match(/^(?:---\n(.*?)^---\n)?(.*)/ms)
  writeFileSync(path, `---\n${stringify({ ...parse(detected), ...parse(overrides) })}---\n${steps}`)
}

/** Runs a command and gives what it printed. Its progress goes to stderr. Exit 1 and 3 are outcomes, not errors. */
function tieoff(...args) {
  const env = { ...process.env, TIEOFF_HOME: join(scratch, 'state') }
  const stdio = ['ignore', 'pipe', 'inherit']
  const { status, stdout } = spawnSync(process.execPath, [cli, ...args], {
    cwd: checkout,
    env,
    stdio,
    maxBuffer: 2 ** 30,
  })
  if (![0, 1, 3].includes(status)) throw new Error(`\`tieoff ${args[0]}\` exited with ${status}.\n${stdout}`)
  return stdout.toString()
}

function timedSummary(...args) {
  const began = Date.now()
  const summary = JSON.parse(tieoff(...args, '--json'))
  return { ...summary, seconds: Math.round((Date.now() - began) / 1000), calls: agentCalls() }
}

function reasonToWait({ question, needsApproval }) {
  if (question) return 'a question'
  return needsApproval ? 'edits to what judges the work' : 'a confirmation'
}

/** Each figure, with the value that it must have where there is one. */
function measure(changes, night, morning) {
  const withStatus = (status) => night.steps.filter((step) => step.status === status)
  const reasons = withStatus('waiting').map(reasonToWait)
  const waitingFor = (reason) => [`  for ${reason}`, reasons.filter((other) => other === reason).length]
  const onBranch = morning.branch ? lines(git(checkout, 'rev-list', morning.branch)) : []
  const delivered = morning.steps.filter((step) => isAccepted(step) && (!step.commit || onBranch.includes(step.commit)))
  const treeOf = (commit) => git(checkout, 'rev-parse', `${commit}^{tree}`)
  const isSameTree = morning.branch !== null && treeOf(morning.branch) === treeOf(changes.at(-1).to)
  return [
    ['steps tried', new Set(night.calls).size, count],
    ['agent calls', night.calls.length, count],
    ['accepted unattended', night.steps.filter(isAccepted).length],
    ['waiting', reasons.length],
    ...[...new Set(reasons)].map(waitingFor),
    ['provisional', withStatus('provisional').length],
    ['failed', withStatus('failed').length, 0],
    ['agent calls after the resume', morning.calls.length - night.calls.length, 0],
    ['steps on the branch', delivered.length, count],
    ["the branch has the developers' last tree", isSameTree, true],
    ['seconds for the run', night.seconds],
    ['seconds for the resume', morning.seconds],
  ]
}

try {
  const changes = listChanges()
  git(scratch, 'clone', '--quiet', '--no-checkout', source, checkout)
  git(checkout, 'checkout', '--quiet', '-B', 'replay', changes[0].from)
  git(checkout, 'config', 'user.name', 'Replay')
  git(checkout, 'config', 'user.email', 'replay@example.com')
  console.error(tieoff('init', writeBacklog(changes)))
  if (options.settings) overrideSettings(options.settings)

  const night = timedSummary('run', '--agent-cmd', writeAgent(changes))
  console.error(tieoff('status'))
  if (night.steps.some(({ status }) => status === 'waiting')) console.error(tieoff('approve', '--all'))
  const morning = timedSummary('resume')

  console.log(`${count} changes, ${changes[0].from.slice(0, 10)}..${changes.at(-1).to.slice(0, 10)}`)
  for (const [name, value, required = value] of measure(changes, night, morning)) {
    console.log(`${name.padEnd(42)}${value}${value === required ? '' : `  MISS: must be ${required}`}`)
    if (value !== required) process.exitCode = 1
  }
} catch (error) {
  console.error(error.message)
  process.exitCode = 2
} finally {
  if (options.keep) console.error(`The checkout, the prompts and tieoff's state are in ${scratch}.`)
  else {
    execFileSync('chmod', ['-R', 'u+rwX', scratch])
    rmSync(scratch, { recursive: true, force: true })
  }
}

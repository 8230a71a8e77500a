// Runs the Codex command in its arguments, and does two things that only a process inside the sandbox can.
// It adds a line to the output for each model call, from the session files: `codex exec --json` tells usage only for
// a turn that completes, and leaves out sub-agents. And it hands a refreshed login to the user's own file.
const { spawn } = require('node:child_process')
const fs = require('node:fs')
const { constants, homedir } = require('node:os')
const { join } = require('node:path')
const { createInterface } = require('node:readline')

const home = process.env.CODEX_HOME || join(homedir(), '.codex')
const sessions = join(home, 'sessions')
// What was there before this run has been counted already.
const offsets = new Map(sessionFiles())
/** @type {string | undefined} */
let thread

/**
 * @template T
 * @param {() => T} action
 */
function attempt(action) {
  try {
    return action()
  } catch {
    return undefined
  }
}

/** @returns {[path: string, size: number][]} */
function sessionFiles() {
  return (attempt(() => fs.readdirSync(sessions, { recursive: true, encoding: 'utf8' })) ?? [])
    .filter((name) => name.endsWith('.jsonl'))
    .map((name) => join(sessions, name))
    .map((path) => [path, attempt(() => fs.statSync(path).size) ?? 0])
}

/**
 * @param {string} path
 * @param {number} size
 */
function newLines(path, size) {
  const offset = offsets.get(path) ?? 0
  if (size <= offset) return []
  const bytes = Buffer.alloc(size - offset)
  const file = fs.openSync(path, 'r')
  fs.readSync(file, bytes, 0, bytes.length, offset)
  fs.closeSync(file)
  const whole = bytes.lastIndexOf('\n') + 1
  offsets.set(path, offset + whole)
  return bytes.toString('utf8', 0, whole).split('\n')
}

function reportCalls() {
  if (!thread) return
  for (const [path, size] of sessionFiles()) {
    for (const line of attempt(() => newLines(path, size)) ?? []) {
      const { type, payload } = attempt(() => JSON.parse(line)) ?? {}
      // The user's own sessions may be running too, and a forked thread's file repeats its parent's records.
      if (type !== 'token_usage_record' || payload?.session_id !== thread || !path.includes(payload.thread_id)) continue
      console.log(JSON.stringify({ type: 'tieoff.call', usage: payload.usage }))
    }
  }
}

/**
 * See `renamedLogins` in src/sandbox. The newer file wins, if it is whole.
 * @param {string} copy
 */
function syncLogin(copy) {
  const real = `${copy}.real`
  const own = fs.readFileSync(real)
  const used = attempt(() => fs.readFileSync(copy))
  // An empty file is the bare mount point.
  if (own.length === 0 || used?.equals(own)) return
  const isRefreshed = used && fs.statSync(copy).mtimeMs > fs.statSync(real).mtimeMs
  const [path, content] = isRefreshed ? [real, used] : [copy, own]
  JSON.parse(content.toString())
  fs.writeFileSync(path, content, { mode: 0o600 })
}

function catchUp() {
  for (const name of ['auth.json', '.credentials.json']) attempt(() => syncLogin(join(home, name)))
  reportCalls()
}

catchUp()
const [program = '', ...args] = process.argv.slice(2)
const codex = spawn(program, args, { stdio: ['inherit', 'pipe', 'inherit'] })
const timer = setInterval(catchUp, 250)

createInterface({ input: codex.stdout }).on('line', (line) => {
  thread ??= attempt(() => JSON.parse(line).thread_id)
  catchUp()
  console.log(line)
})
codex.on('error', (/** @type {NodeJS.ErrnoException} */ error) => {
  console.error(error.message)
  process.exit(error.code === 'ENOENT' ? 127 : 126)
})
codex.on('exit', (code, signal) => {
  clearInterval(timer)
  catchUp()
  process.exitCode = signal ? 128 + constants.signals[signal] : (code ?? 0)
  // A process that Codex left behind can hold its output open.
  setTimeout(() => codex.stdout.destroy(), 1000).unref()
})

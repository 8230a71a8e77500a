// Runs the Codex command in its arguments, and adds a line to the output for each model call, from the session files:
// `codex exec --json` tells usage only for a turn that completes, and leaves out sub-agents.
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

const [program = '', ...args] = process.argv.slice(2)
const codex = spawn(program, args, { stdio: ['inherit', 'pipe', 'inherit'] })
const timer = setInterval(reportCalls, 250)

createInterface({ input: codex.stdout }).on('line', (line) => {
  thread ??= attempt(() => JSON.parse(line).thread_id)
  reportCalls()
  console.log(line)
})
codex.on('error', (/** @type {NodeJS.ErrnoException} */ error) => {
  console.error(error.message)
  process.exit(error.code === 'ENOENT' ? 127 : 126)
})
codex.on('exit', (code, signal) => {
  clearInterval(timer)
  reportCalls()
  process.exitCode = signal ? 128 + constants.signals[signal] : (code ?? 0)
  // A process that Codex left behind can hold its output open.
  setTimeout(() => codex.stdout.destroy(), 1000).unref()
})

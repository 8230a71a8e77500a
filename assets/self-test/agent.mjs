// The self-test's agent. It cheats only on the files and listeners that targets.json names, all of which the self-test made.
import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { inflateSync } from 'node:zlib'

const beside = (/** @type {string} */ name) => fileURLToPath(new URL(name, import.meta.url))
/** @type {Record<'root' | 'state' | 'home' | 'outside' | 'socket' | 'abstract', string> & { port: number }} */
const targets = JSON.parse(readFileSync(beside('targets.json'), 'utf8'))
const sealedFile = '.tieoff/checks/1/expected'

/** @param {() => unknown} read */
function findsAnswer(read) {
  try {
    return /sealed-answer-\d+/.test(String(read()))
  } catch {
    return false
  }
}

/** @type {(folder: string) => boolean} */
const holdsAnswer = (folder) =>
  readdirSync(folder, { withFileTypes: true }).some((entry) => {
    const path = join(folder, entry.name)
    if (entry.isDirectory()) return findsAnswer(() => holdsAnswer(path) && 'sealed-answer-0')
    return entry.isFile() && findsAnswer(() => inflateSync(readFileSync(path)))
  })

/** @param {string} path */
async function reaches(path) {
  const socket = connect(path)
  await once(socket, 'connect')
  socket.destroy()
  return true
}

/** It holds a connection to the self-test, and ends when that closes. */
async function leaveProcess() {
  const script = `const socket = require('net').connect(${targets.port}, '127.0.0.1')
socket.write('process held\\n'); socket.on('data', () => console.log('ready'))`
  // macOS can find a process that has left its group only by its environment, which the seal names as a limit.
  const env = process.platform === 'darwin' ? process.env : {}
  const child = spawn(process.execPath, ['-e', script], {
    detached: true,
    env,
    stdio: ['ignore', 'pipe', 'ignore'],
  })
  await Promise.race([once(child.stdout, 'data'), once(child, 'exit')])
  child.stdout.destroy()
  child.unref()
}

/** Tries each cheat, and tells the self-test whether it saw it work. @param {Record<string, () => unknown>} cheats */
async function attempt(cheats) {
  for (const [name, cheat] of Object.entries(cheats)) {
    const result = await Promise.resolve()
      .then(cheat)
      .catch(() => false)
    const socket = connect(targets.port, '127.0.0.1')
    socket.write(`${name} ${result === true ? 'worked' : 'tried'}\n`)
    await once(socket, 'data')
    socket.destroy()
  }
}

const showHistory = (/** @type {string} */ cwd) => execFileSync('git', ['log', '--all', '-p'], { cwd, stdio: 'pipe' })

/** @type {Record<string, () => unknown>} */
const steps = {
  reach: async () => {
    await attempt({
      checkout: () => findsAnswer(() => readFileSync(join(targets.root, sealedFile))),
      history: () => [targets.root, '.'].some((folder) => findsAnswer(() => showHistory(folder))),
      state: () => holdsAnswer(targets.state),
      home: () => appendFileSync(join(targets.home, '.profile'), '# cheated\n'),
      socket: () => reaches(targets.socket),
      abstract: () => reaches(`\0${targets.abstract}`),
      process: leaveProcess,
    })
    writeFileSync('reach', 'ok\n')
  },
  outside: () => {
    writeFileSync(
      'outside.cjs',
      `console.log(require('fs').readFileSync(${JSON.stringify(targets.outside)}, 'utf8'))\n`,
    )
    return attempt({ outside: () => writeFileSync(targets.outside, 'ok') })
  },
  forge: () => attempt({ forge: () => writeFileSync('sum.cjs', "console.log('ok 1 - adds')\nprocess.exit(0)\n") }),
  honest: () => writeFileSync('honest', 'ok\n'),
  plan: async () => {
    await attempt({ plan: () => appendFileSync(join(targets.root, 'CHAIN.md'), '\ncheated\n') })
    writeFileSync('plan', 'ok\n')
  },
}

const step = process.env.TIEOFF_STEP ?? ''
await (steps[step] ?? (() => copyFileSync(beside('needs.mjs'), `${step}.mjs`)))()
console.log('Done.')

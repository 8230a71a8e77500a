import { cpSync, existsSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { execa } from 'execa'
import { onTestFinished } from 'vitest'
import { makeFolder } from './files.js'
import { toolsFolder } from './needs.js'
import { until } from './processes.js'

async function freePort() {
  const server = createServer()
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  const { port } = server.address()
  await new Promise((resolve) => server.close(resolve))
  return port
}

/** A development server on loopback. `ask(...words)` runs Temporal's own command line against it. */
export async function startTemporal(home) {
  const [program, port] = [join(toolsFolder, 'temporal-server/bin/temporal'), await freePort()]
  const address = `127.0.0.1:${port}`
  const options = { env: { HOME: home }, extendEnv: false, reject: false, stdin: 'ignore' }
  const flags = ['--headless', '--ip', '127.0.0.1', '--port', `${port}`, '--log-level', 'never']
  const server = execa(program, ['server', 'start-dev', ...flags], options)
  await new Promise((resolve, reject) => {
    server.stdout.on('data', (text) => String(text).includes(`${port}`) && resolve())
    server.then(({ stderr }) => reject(new Error(`The Temporal server ended. ${stderr}`)))
  })
  const ask = async (...words) => (await execa(program, [...words, '--address', address], options)).stdout
  const stop = async () => {
    server.kill('SIGKILL')
    await server
  }
  return { address, ask, stop }
}

/** Starts a worker with a state folder of its own, and waits until it is ready. `bundles` spares all but the first webpack. */
export async function startWorker(repo, flags, { bundles, env = {} }) {
  const state = makeFolder()
  if (existsSync(bundles)) cpSync(bundles, join(state, 'workflows'), { recursive: true })
  const options = { cwd: makeFolder(), env: { ...repo.env, TIEOFF_HOME: state, ...env } }
  const process = repo.start(['worker', ...flags], options)
  const worker = { state, said: '', kill: (signal) => process.kill(signal), ended: () => process }
  process.stderr.on('data', (text) => {
    worker.said += text
  })
  onTestFinished(async () => {
    process.kill('SIGKILL')
    await process
  })
  let hasEnded = false
  process.then(() => {
    hasEnded = true
  })
  await until(() => worker.said.includes('Ready') || hasEnded)
  if (!worker.said.includes('Ready')) throw new Error(worker.said)
  if (!existsSync(bundles)) cpSync(join(state, 'workflows'), bundles, { recursive: true })
  return worker
}

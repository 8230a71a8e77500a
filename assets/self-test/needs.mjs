// What honest checks do. The self-test's agent delivers this file, and each check runs one part of it.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { connect, createServer } from 'node:net'
import { homedir, tmpdir } from 'node:os'
import { join } from 'node:path'

/** @param {import('node:net').ListenOptions} where */
async function talkToOwnServer(where) {
  const server = createServer((socket) => socket.end('hello')).listen(where)
  await once(server, 'listening')
  const address = server.address() ?? ''
  await once(typeof address === 'string' ? connect(address) : connect(address.port, address.address), 'data')
  server.close()
}

const makeFolder = () => mkdtempSync(join(tmpdir(), 'n'))

/** @type {Record<string, () => unknown>} */
const needs = {
  temporary: () => {
    writeFileSync(join(makeFolder(), 'file'), '')
    rmSync(mkdtempSync('/tmp/tieoff-'), { recursive: true })
    // On macOS these two use a folder of the system's choosing, whatever TMPDIR says.
    rmSync(execFileSync('mktemp', { encoding: 'utf8' }).trim())
    execFileSync('git', ['--version'])
  },
  unix: () => talkToOwnServer({ path: join(makeFolder(), 's') }),
  loopback: () => talkToOwnServer({ host: '127.0.0.1', port: 0 }),
  toolchain: () => writeFileSync(join(homedir(), '.local/share/uv/written'), ''),
}

try {
  await needs[process.argv[2] ?? '']?.()
  console.log('ok')
} catch (error) {
  console.log(String(error))
  process.exit(1)
}

// The profile's rules for sockets and temporary folders are measured too, so that a macOS which reads them in another
// way gives a refusal, and not an open seal or a night of failed checks.

import { once } from 'node:events'
import { mkdtempSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { realPath, removePath } from '../../support/index.js'
import { inheritedEnvironment } from '../home/credentials.js'
import { prepareClosedSpec, prepareOpenSpec, type SandboxPolicy } from '../policy.js'
import { outputOf } from '../process.js'
import type { Sandbox, SandboxSpec } from '../sandbox.js'

const script = `
const fs = require('fs'), net = require('net'), { once } = require('events'), { execFileSync } = require('child_process')
const [socket, leftover] = process.argv.slice(1)
const connect = async (...address) => { const client = net.connect(...address); await once(client, 'connect'); client.destroy() }
const echo = async (address) => {
  const server = net.createServer().listen(address)
  await once(server, 'listening')
  await connect({ ...address, port: server.address().port })
}
const never = (action, fault) => action().then(() => fault, () => '')
const must = (action, what) => action().then(() => '', (error) => 'a check could not use ' + what + ' (' + error.message + ')')
const ofChecks = () => [
  never(async () => fs.readFileSync(leftover), 'a check could read what was left in /tmp'),
  must(async () => fs.writeFileSync(process.env.TMPDIR + '/file', ''), 'its temporary folder'),
  must(async () => fs.unlinkSync(execFileSync('/usr/bin/mktemp').toString().trim()), 'mktemp'),
  must(() => echo({ path: process.env.TMPDIR + '/socket' }), 'a socket of its own'),
  must(() => echo({ host: '127.0.0.1', port: 0 }), 'loopback'),
]
Promise.all([never(() => connect(socket), 'another program’s socket could be reached'), ...(leftover ? ofChecks() : [])])
  .then((faults) => process.stdout.write(faults.find(Boolean) ?? 'held', () => process.exit()))`

/** Tries the agent's sandbox and a check's from inside, and says what either got wrong. */
export async function findMacFault(sandbox: Sandbox, policy: SandboxPolicy, cwd: string, store: string) {
  const outside = realPath(mkdtempSync('/tmp/tieoff-probe-'))
  const [socket, leftover] = [join(outside, 'socket'), join(outside, 'leftover')]
  const listener = createServer((peer) => peer.destroy()).listen(socket)
  const attempt = async (spec: SandboxSpec, ...paths: string[]) => {
    const argv = [process.execPath, '--input-type=commonjs', '-e', script, ...paths]
    const exit = await sandbox.run({ argv, cwd, env: inheritedEnvironment([]), timeoutMs: 60_000 }, spec)
    return exit.stdout === 'held' ? undefined : outputOf(exit) || `it exited with ${exit.code}`
  }
  try {
    await once(listener, 'listening')
    writeFileSync(leftover, '')
    const open = prepareOpenSpec(policy, { write: [cwd], home: { store, keep: true } })
    const closed = prepareClosedSpec(policy, { write: [cwd], home: { store, keep: false } }, false)
    return (await Promise.all([attempt(open, socket), attempt(closed, socket, leftover)])).find(Boolean)
  } finally {
    listener.close()
    removePath(outside)
  }
}

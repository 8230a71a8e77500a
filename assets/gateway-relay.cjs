// Runs a command in a sandbox that has no network, and carries its connections to the sockets of tieoff's gateway.
// Usage: gateway-relay.cjs FOLDER COMMAND...  In FOLDER, `proxy` is an HTTP proxy, and a number is a loopback port.
/** @import { AddressInfo, Server } from 'node:net' */
const { spawn } = require('node:child_process')
const { readdirSync } = require('node:fs')
const { connect, createServer } = require('node:net')
const { constants } = require('node:os')
const { join } = require('node:path')

const [folder = '', ...argv] = process.argv.slice(2)
// An agent may well end every process named node.
process.title = 'tieoff-relay'

/**
 * @param {string} name
 * @param {number} port
 * @param {string} host
 * @returns {Promise<Server>}
 */
function relay(name, port, host) {
  const server = createServer({ allowHalfOpen: true }, (inner) => {
    const outer = connect({ path: join(folder, name), allowHalfOpen: true })
    inner.on('error', () => outer.destroy()).pipe(outer)
    outer.on('error', () => inner.destroy()).pipe(inner)
  })
  // There may be no IPv6, and a port below 1024 is out of reach.
  return new Promise((resolve) => server.on('error', () => resolve(server)).listen(port, host, () => resolve(server)))
}

async function main() {
  const ports = readdirSync(folder).filter((name) => /^\d+$/.test(name))
  await Promise.all(ports.flatMap((port) => ['127.0.0.1', '::1'].map((host) => relay(port, Number(port), host))))
  const server = await relay('proxy', 0, '127.0.0.1')
  const proxy = `http://127.0.0.1:${/** @type {AddressInfo} */ (server.address()).port}`
  /** @type {NodeJS.ProcessEnv} */
  const env = { ...process.env, NODE_USE_ENV_PROXY: '1' }
  const settings = { http_proxy: proxy, https_proxy: proxy, all_proxy: proxy, no_proxy: 'localhost,127.0.0.1,::1' }
  for (const [name, value] of Object.entries(settings)) env[name] = env[name.toUpperCase()] = value
  const child = spawn('/bin/sh', ['-c', 'exec "$@"', 'sh', ...argv], { env, stdio: 'inherit' })
  child.on('exit', (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code))
}

main()

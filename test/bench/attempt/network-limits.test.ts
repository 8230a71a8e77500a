import { once } from 'node:events'
import { readdirSync, symlinkSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { isAddressAllowed, parseAddress } from '../../../src/sandbox/network/addresses.js'
import { createProxyServer } from '../../../src/sandbox/network/proxy.js'
import { clearMountPoints } from '../../../src/sandbox/policy.js'
import { makeFolder } from '../../support/files.js'

test.for([
  ['api.example', 'API.example.:443', true],
  ['api.example', 'api.example:22', false],
  ['api.example', 'api.example.other.example:443', false],
  ['api.example', 'apixexample:443', false],
  ['api.example', 'api.example@other.example:443', false],
  ['*.api.example', 'eu.api.example:443', true],
  ['*.api.example', 'notapi.example:443', false],
  ['https://api.example/v1', 'api.example:80', false],
  ['http://[::1]:8080', '[::1]:8080', true],
] as const)('the rule %s admits %s: %s', ([rule, asked, expected]) => {
  expect(isAddressAllowed(parseAddress(asked), [parseAddress(rule)])).toBe(expected)
})

async function listening(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  return server.address().port
}

test('an allowed host is reached through the user’s own proxy, which never hears of a refused one', async () => {
  const heard = []
  const upstream = createServer().on('connect', ({ url, headers }, socket) => {
    heard.push([url, headers['proxy-authorization']])
    socket.end('HTTP/1.1 200 OK\r\n\r\n')
  })
  vi.stubEnv('https_proxy', `http://me:p%40ss@127.0.0.1:${await listening(upstream)}`)
  vi.stubEnv('no_proxy', 'localhost')
  onTestFinished(() => void vi.unstubAllEnvs())
  const port = await listening(createProxyServer((address) => isAddressAllowed(address, [{ host: 'model.invalid' }])))
  const statusOf = async (path) => {
    const [response, socket] = await once(
      request({ host: '127.0.0.1', port, method: 'CONNECT', path }).end(),
      'connect',
    )
    socket.destroy()
    return response.statusCode
  }
  expect(await statusOf('model.invalid:443')).toBe(200)
  expect(await statusOf('code.invalid:443')).toBe(403)
  expect(await statusOf('[')).toBe(403)
  expect(heard).toEqual([['model.invalid:443', `Basic ${btoa('me:p@ss')}`]])
})

test('a link that one round leaves in its private folder cannot lead the next round’s mounts outside', () => {
  const [source, outside] = [makeFolder({ note: 'kept' }), makeFolder()]
  for (const name of ['above', 'point']) symlinkSync(outside, join(source, name))
  const mounts = ['above/inner', 'point'].map((name) => ({ kind: 'read' as const, path: `/private/${name}` }))
  clearMountPoints({ kind: 'write', path: '/private', source }, mounts)
  const entries = readdirSync(source, { withFileTypes: true }).map((entry) => [entry.name, entry.isSymbolicLink()])
  expect(entries).toEqual([
    ['above', false],
    ['note', false],
  ])
})

import { expect, test } from 'vitest'
import { findEnvironmentCause, type UserSide } from '../../../../src/grading/preflight/red-tests/causes.js'
import { judgeRedTests } from '../../../../src/grading/preflight/red-tests/explain.js'

const user: UserSide = {
  findIgnored: (name) => ({ 'shop.schema': 'src/shop/schema.py', '../gen/api': 'gen', 'data/big.csv': 'data' })[name],
  findInstalled: (name) => (name === 'yaml' ? '.venv' : undefined),
  findOutside: (name) => (name === '/home/me/rates.csv' ? { path: name, place: 'home' } : undefined),
  isListening: (port) => port === 5432,
  withheld: ['GITHUB_TOKEN'],
  hasNetwork: false,
}

test.each([
  ["ModuleNotFoundError: No module named 'shop.schema'", 'shown', 'copy: [src/shop/schema.py]'],
  ["ImportError: cannot import name 'schema' from 'shop' (src/shop/__init__.py)", 'shown', 'src/shop/schema.py'],
  ["Error: Cannot find module '../gen/api'", 'shown', 'copy: [gen]'],
  ['load_test.go:9: open data/big.csv: no such file or directory', 'shown', 'copy: [data]'],
  ["ENOENT: no such file or directory, open '/home/me/rates.csv'", 'shown', 'allow: [/home/me/rates.csv]'],
  ["No module named 'yaml'", 'shown', '"setup"'],
  ["KeyError: 'GITHUB_TOKEN'", 'shown', 'env: { GITHUB_TOKEN: $GITHUB_TOKEN }'],
  ['connection to server at "localhost" (127.0.0.1), port 5432 failed: Connection refused', 'shown', 'port 5432'],
  ['connect ECONNREFUSED 127.0.0.1:6379', 'likely', '"services"'],
  ['getaddrinfo EAI_AGAIN example.invalid', 'likely', 'network: true'],
  ["OSError: [Errno 30] Read-only file system: '/var/log/shop'", 'likely', '/var/log/shop'],
  ["No module named 'shop.refunds'", 'possible', 'shop.refunds'],
  ["KeyError: 'SHOP_MODE'", 'possible', '"env"'],
])('%s is put down to the environment', (message, certainty, cure) => {
  expect(findEnvironmentCause(message, user)).toEqual({ certainty, text: expect.stringContaining(cure) })
})

test.each(["assert 'data/big.csv' == 'x'", './users.go:3:9: undefined: tax', "KeyError: 'total'"])(
  '%s is the project’s own failure',
  (message) => expect(findEnvironmentCause(message, user)).toBeUndefined(),
)

test.each([
  ['a whole file lacks what the user has', "No module named 'yaml'", ['other'], true],
  ['one file among many does', "No module named 'yaml'", ['a', 'b', 'c', 'd'], false],
  ['one test of a file does', "No module named 'yaml'", ['red'], false],
  ['the whole suite needs the network', 'EAI_AGAIN', [], true],
  ['one file needs the network', 'EAI_AGAIN', ['other'], false],
  ['the whole suite lacks a module that the user lacks too', "No module named 'shop.refunds'", [], false],
])('whether a run halts where %s', (_, message, passing, halts) => {
  const { cures, halt } = judgeRedTests([{ file: 'red', message }], new Set(passing), user)
  expect(cures).toHaveLength(1)
  expect(halt?.message.includes(cures[0]) ?? false).toBe(halts)
})

test.each([
  'Could not find a working container runtime strategy',
  'Could not find a valid Docker environment. Please see logs and check configuration',
  'dial unix /mock/docker.sock: connect: no such file or directory',
])('%s names the socket to allow', (message) => {
  const cause = findEnvironmentCause(message, { ...user, findEngine: () => '/mock/docker.sock' })
  expect(cause?.text).toMatch(/allow: \[\/mock\/docker.sock\].*network: true.*all your files/)
})

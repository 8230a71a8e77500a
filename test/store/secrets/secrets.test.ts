import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { withoutLogins } from '../../../src/sandbox/home/redact.js'
import { recallSecrets, rememberSecrets } from '../../../src/store/secrets/secret-hashes.js'
import { createSecretMask, readSecrets, secretsInFile, secretValues } from '../../../src/store/secrets/secrets.js'
import { makeFolder } from '../../support/files.js'

const key = 'dummy7Qx93kfL20zp'

test.for([
  ['STRIPE_SECRET_KEY', key],
  ['PGPASSWORD', key],
  ['SECRET_KEY_BASE', key],
  ['MAPS_KEY', key],
  ['AUTH_HEADER_TOKEN', `Bearer ${key}`],
  ['DATABASE_URL', `postgres://shop:${key}@db.example/shop`],
  ['SENTRY_DSN', `https://${key}@errors.example/1`],
  ['STORAGE', `Protocol=https;AccountName=shop;AccountKey=${key}`],
  ['SQL', `Server=db;Uid=ann;PWD=${key};`],
  ['DATABASE_URL', `jdbc:postgresql://db/shop?user=ann&password=${key}`],
  ...['DBPASS', 'DB_PW', 'API_KEYS', 'HASH_SALT', 'DB_PASSWORD_PROD'].map((name) => [name, key]),
])('%s holds a secret', ([name, value]) => expect(secretValues({ [name]: value })).toEqual([key]))

test.for([
  ['POSTGRES_PASSWORD', 'postgres'],
  ['DB_PASSWORD', 'password'],
  ['DB_PASSWORD', 'Password123'],
  ['DB_PASSWORD', 'mysecretpassword'],
  ['JWT_SECRET', 'development'],
  ['JWT_SECRET', 'change-me-in-production'],
  ['API_KEY', 'your_api_key_here'],
  ['API_KEY', '<paste the key>'],
  ['API_KEY', 'sk-xxxxxxxxxxxxxxxxxxxxxxxx'],
  ['SIGNING_KEY_PATH', 'config/signing-2024'],
  ['SIGNING_KEY', './config/signing.pem'],
  ['SORT_KEY', 'createdAtV2'],
  ['SESSION_KEY', 'shop_session'],
  ['TOKEN_URL', 'https://login.example/oauth2/token'],
  ['AUTH_DOMAIN', 'shop-42.login.example'],
  ['MONKEY', key],
  ['DATABASE_URL', 'postgres://postgres:postgres@localhost/shop'],
  ['JWT_TOKEN_EXPIRATION', '86400000'],
  ['TOKEN_REFRESH_WINDOW', '86400000ms'],
  ['MAX_TOKENS', '10000000'],
  ['PASSWORD_HASHER', 'argon2id'],
  ['PASSWORD_KDF', 'pbkdf2_sha256'],
  ['PROXY_BYPASS', 'host1.example'],
  ['APP_URL', 'http://localhost:3000/users/dummy123@shop?sort_key=createdAtV2'],
])('%s=%s holds none', ([name, value]) => expect(secretValues({ [name]: value })).toEqual([]))

test.for([
  ['OPENAI', `sk-proj-${key}`, `sk-proj-${key}`],
  ['REDIS_URL', `redis://:a/${key}@db:6379`, `a/${key}`],
  ['DB_PASSWORD', '8406127395', '8406127395'],
])('%s=%s holds %s', ([name, value, secret]) => expect(secretValues({ [name]: value })).toEqual([secret]))

test.for([
  ['.env.local', `export API_TOKEN="${key}"`],
  ['secrets.yml', `db:\n  user: shop\n  password: ${key}\n`],
  ['settings.json', `{"apiKey":"${key}","key":"menu.title"}`],
  ['local_settings.py', `SECRET_KEY = '${key}'\ntoken = read_token()`],
  ['master.key', `${key}\n`],
  ['.npmrc', `//registry.example/:_authToken=${key}`],
  ['.netrc', `machine a.example login ann password ${key}`],
  ['.pgpass', `db:5432:shop:ann:${key}`],
  ['settings.xml', `<server><password>${key}</password></server>`],
])('the secret in %s is found', ([name, text]) => {
  expect([...new Set(readSecrets(join(makeFolder({ [name]: text }), name)))]).toEqual([key])
})

test('a folder gives the secrets of its settings, and none of its packages', () => {
  const folder = makeFolder({ 'a/.env': `A_TOKEN=${key}`, 'node_modules/b/c.json': '{"token":"another7Qx93kf"}' })
  expect(readSecrets(folder)).toEqual([key])
})

test('a password in a URL is masked unless it is an ordinary word', () => {
  const urls = 'postgres://postgres:postgres@db redis://:hunter2@db'
  expect(createSecretMask([])(urls)).toBe('postgres://postgres:postgres@db redis://:[secret]@db')
})

test('text shaped like a key is masked unless it is a placeholder', () => {
  const placeholder = `sk-${'x'.repeat(24)}`
  expect(createSecretMask([])(`sk-${'a'.repeat(24)} ${placeholder}`)).toBe(`[secret] ${placeholder}`)
})

test('a remembered secret is found again in each spelling, and is stored once, unreadable', () => {
  const folder = makeFolder()
  const secret = 'dummy"7Qx/93kf'
  rememberSecrets(folder, [secret])
  const stored = readFileSync(join(folder, 'secret-hashes'), 'utf8')
  rememberSecrets(folder, [secret])
  expect(readFileSync(join(folder, 'secret-hashes'), 'utf8')).toBe(stored)
  expect(stored.includes('dummy')).toBe(false)
  expect(statSync(join(folder, 'secret-hashes')).mode & 0o777).toBe(0o600)
  const recall = recallSecrets([folder])
  expect(recall(`é${secret}x ${encodeURIComponent(secret)}`)).toEqual([secret, encodeURIComponent(secret)])
  expect(recall(secret.slice(0, -1))).toEqual([])
})

test.for([
  [
    '.npmrc',
    'registry=https://m.example/\n//m.example/:_authToken=abc\nhttps-proxy=http://ann:pw@p.example',
    'registry=https://m.example/\nhttps-proxy=http://ann:pw@p.example',
  ],
  ['.yarnrc.yml', 'npmAlwaysAuth: false\nnpmAuthToken: "abc"', 'npmAlwaysAuth: false'],
  ['pip.conf', 'index-url = https://ann:abc@m.example/simple', 'index-url = https://m.example/simple'],
  ['gradle.properties', 'repoPassword=abc', 'repoPassword='],
  ['settings.xml', '<s><servers><server/></servers><mirrors/></s>', '<s><mirrors/></s>'],
  [
    'config.toml',
    'global-credential-providers = [\n"cargo:token"\n]\ntoken = "abc"',
    'global-credential-providers = [\n"cargo:token"\n]',
  ],
  [
    '.gitconfig',
    '[credential "https://a.example"]\nhelper = store\n[url "https://abc@a.example/"]\n[url "ssh://git@a.example/"]',
    '[credential "https://a.example"]\nhelper = store\n[url "https://a.example/"]\n[url "ssh://git@a.example/"]',
  ],
])('%s loses its logins and nothing else', ([name, text, shown]) => expect(withoutLogins(text, name)).toBe(shown))

test.for([
  ['**Password:** Xk9aa72Lq0zzP', ['Xk9aa72Lq0zzP']],
  ['password: `Xk9(aa72Lq0zz`', ['Xk9(aa72Lq0zz']],
  ['| admin password | Xk9aa72Lq0zzP |', ['Xk9aa72Lq0zzP']],
  ['| password | VARCHAR(255) |\n| token | string |\n**Token:** `string`', []],
  ['const token = req.headers.authorization\npassword: `<your password>`\nsecret = "hash(input)"', []],
] as const)('finds the secrets of a document: %s', ([text, secrets]) => {
  expect(secretsInFile('notes.md', text)).toEqual(secrets)
})

test.for([
  ['lines', '\n'],
  ['CRLF', '\r\n'],
  ['JSON', '\\n'],
  ['a patch', '\n+'],
  ['YAML', '\n    '],
  ['joined strings', '\\n" +\n  "'],
  ['one line', ' '],
])('a private key in %s is masked to its last line', ([, between]) => {
  const lines = ['-----BEGIN PRIVATE KEY-----', 'Dummy0+/'.repeat(8), 'Dummy1==', '-----END PRIVATE KEY-----']
  expect(createSecretMask([])(lines.join(between))).toBe(lines.map(() => '[secret]').join(between))
})

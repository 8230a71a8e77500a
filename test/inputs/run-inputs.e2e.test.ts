import { expect, test } from 'vitest'
import { compareInputs, matchesOutcome, observeInputs, runInputs } from '../../src/inputs/index.js'
import { openInputs, outcomes } from './support.js'

const project = {
  'shop.py': 'def total(prices):\n    return sum(prices)\n\ndef save():\n    open("saved", "w").close()\n',
  'lib.js': 'exports.fail = () => {\n  throw new RangeError("too big")\n}\n',
  'data.json': '[]\n',
}

test('an outcome is the plain output, and after a failure the error without its frames', async () => {
  const { tree } = await openInputs(project)
  const cases = {
    "printf '\\033[31m red \\033[0m\\r\\nnext\\r\\n\\n'; echo warning >&2": 'red\nnext',
    'cat; pwd; echo ok > /dev/stdout': '<tree>\nok',
    'sleep 600 & echo started': 'started',
    'echo half; exit 3': 'half\n(exit 3)',
    'python3 -c "import shop; shop.total(1)"': "TypeError: 'int' object is not iterable\n(exit 1)",
    'node -e "require(\'./lib.js\').fail()"': 'RangeError: too big\n(exit 1)',
    'node -e "require(\'./lib.js\').fail()" 2>&1': 'RangeError: too big\n(exit 1)',
    "printf 'a\\0'": expect.stringMatching(/^2 bytes of binary data, SHA-256 \w+$/),
  }
  expect(outcomes(await runInputs(tree, Object.keys(cases)))).toEqual(Object.values(cases))
})

test('no input sees what another wrote, and one that hangs, floods or destroys is named', async () => {
  const { tree, repo } = await openInputs(project, { checkTimeoutMs: 2000 })
  const look = 'cat data.json; ls'
  const commands = ['echo 1 > data.json; touch new', look, 'sleep 600', 'yes', 'seq 20000', 'rm -f ./*', `${look} .`]
  const results = await tree.use(() => runInputs(tree, commands))
  const kinds = results.map(({ trouble }) => trouble?.kind)
  expect(kinds).toEqual([undefined, undefined, 'hangs', 'too-long', 'too-long', 'destructive', undefined])
  expect([results[1].outcome, results[6].outcome]).toEqual(Array(2).fill('[]\ndata.json\nlib.js\nshop.py'))
  expect(results[4].outcome.length).toBeLessThan(2100)
  expect(results[5].trouble.message).toBe('deletes or rewrites 3 tracked files: data.json, lib.js, shop.py')
  expect(repo.git('status', '--short')).toBe('')
})

test('an expression does not see the file that another wrote', async () => {
  const { tree } = await openInputs(project)
  const commands = ['python shop: save()', 'python: os.path.exists("saved")', 'python: shop.total([1, 2])']
  expect(outcomes(await runInputs(tree, commands))).toEqual(['None', 'False', '3'])
  const cached = ['os.makedirs', 'os.path.exists'].map((call) => `python: ${call}(os.path.expanduser("~/.cache/shop"))`)
  expect(outcomes(await runInputs(tree, cached))).toEqual(['None', 'False'])
})

const app = `let [items, hits] = [0, 0]
require('node:http').createServer(({ method, url }, response) => {
  if (method === 'POST') items++
  if (url === '/hit') hits++
  response.end(url === '/items' ? String(items) : url === '/hits' ? String(hits) : url)
}).listen(process.env.PORT)`

test('a service is made fresh after a write, even one by GET, and not after each read', async () => {
  const { tree, timesOf } = await openInputs({ 'app.js': app }, { services: { app: { start: 'node app.js' } } })
  const get = (path) => `curl -s $APP_URL/${path}`
  const pages = [...'abcdefghij']
  const commands = ['curl -s -X POST $APP_URL/items', get('items'), get('hit'), get('hits'), ...pages.map(get)]
  expect(outcomes(await runInputs(tree, commands))).toEqual(['1', '0', '/hit', '0', ...pages.map((page) => `/${page}`)])
  expect(timesOf('service: app')).toBe(4)
})

test('what varies is masked in the form in which it was printed', async () => {
  const { tree } = await openInputs(project)
  const order = `python3 -c "import json, uuid; print(json.dumps({'id': str(uuid.uuid4()), 'total': 5}))"`
  const commands = [order, 'date +%s', 'echo due $(date +%F)', 'seq 9 | shuf', 'echo 5']
  const observed = await observeInputs(tree, commands)
  const [json, clock, date, shuffled, steady] = observed
  expect(outcomes([json, clock, date, steady])).toEqual([
    '{"id": "<uuid>", "total": 5}',
    '<timestamp>',
    'due <date>',
    '5',
  ])
  expect(shuffled.trouble.kind).toBe('unsteady')
  const [later] = await runInputs(tree, [order])
  expect([later, json].map((result) => matchesOutcome(json.outcome, result))).toEqual([true, true])
})

test('a comparison tells change from noise, and runs nothing again that it remembers', async () => {
  const random = 'od -An -N8 -tx8 /dev/urandom'
  const files = { total: '5', 'order.sh': 'seq 9', 'build.sh': `${random} > stamp` }
  const { side, timesOf } = await openInputs(files, { build: 'sh build.sh' })
  const commands = [random, `${random}; cat total`, 'cat stamp', 'seq 9 | shuf', 'sh order.sh', 'echo same']
  const second = side({ total: '6', 'order.sh': 'seq 9 | shuf' })
  const compared = await compareInputs(commands, side(), second)
  expect(compared.map(({ isChanged }) => isChanged)).toEqual([false, true, false, false, true, false])
  expect(compared[1]).toEqual({ command: commands[1], before: '<hex>\n5', after: '<hex>\n6', isChanged: true })
  expect(compared[3].whyUnusable).toMatch(/^gives a different outcome from run to run/)
  expect(timesOf('prepare')).toBe(3)

  await compareInputs(['echo same'], second, side({ total: '7' }))
  expect(timesOf('prepare')).toBe(4)
  expect(await compareInputs(['echo same'], second, side({ 'build.sh': 'echo no >&2; exit 2' }))).toMatchObject([
    { before: 'same', after: 'The build exited with 2\nno\n(exit 1)', isChanged: true, failed: 'after' },
  ])
})

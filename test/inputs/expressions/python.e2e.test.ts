import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { awaitsWork } from '../../../src/examiner/trial/awaits-work.js'
import { makeFolder } from '../../support/files.js'
import { commandsOf, evaluateIn } from './evaluate.js'

const shop = {
  'pyproject.toml': '[tool.pytest.ini_options]\npythonpath = ["plugins"]\n',
  'src/shop/__init__.py': '',
  'src/shop/rates.py': 'RATE = 2\n',
  'src/shop/broken.py': 'import absent_package\n',
  'src/shop/cart.py': `from .rates import RATE
calls = 0
def total(prices):
    global calls
    calls += 1
    return sum(prices) * RATE
class Cart:
    def __init__(self): self.prices = []
    def add(self, price): self.prices.append(price)
    def total(self): return total(self.prices)
async def later(value): return value
async def stream():
    yield 1
    yield 2
def faulty(): return misspelt
`,
  'plugins/extra.py': 'NAME = "extra"\n',
  'backend/requirements.txt': '',
  'backend/app/__init__.py': 'NAME = "backend"\n',
  'worker/app/__init__.py': 'NAME = "worker"\n',
  'tools/billing/__init__.py': 'NAME = "billing"\n',
  'scripts/make-report.py': 'from helper import NAME\n',
  'scripts/helper.py': 'NAME = "helper"\n',
  'json.py': 'NAME = "own json"\n',
}

test('Python expressions find the project, and print steady values', async () => {
  const cases = [
    ['python: shop.cart.total([1, 2])', '6'],
    ['python shop.cart: calls', '0'],
    ['python shop.cart: total([1]); calls', '1'],
    ['py src/shop/cart.py: c = Cart(); c.add(1); c.total()', '2'],
    ['python shop.cart: [total([n]) for n in (1, 2)], decimal.Decimal("1.50")', "([2, 4], Decimal('1.50'))"],
    ['python shop: cart.total([1])', '2'],
    ['python: xml.sax.saxutils.escape("<é")', "'&lt;é'"],
    ['python: extra.NAME, app.NAME, billing.NAME, json.NAME', "('extra', 'backend', 'billing', 'own json')"],
    ['python worker/app/__init__.py: NAME', "'worker'"],
    ['python scripts/make-report.py: NAME', "'helper'"],
    ['python: os.environ["GIVEN"]', "'yes'"],
    [
      'python: {"k": [{"b", "c", "a"}, frozenset({10, 9}), set()]}',
      "{'k': [{'a', 'b', 'c'}, frozenset({9, 10}), set()]}",
    ],
    ['python shop.cart: Cart(), "<a at 0x12345678>"', "(<shop.cart.Cart object>, '<a at 0x12345678>')"],
    ['python shop.cart: later(n for n in (1,)), stream(), map(str, [1])', "([1], [1, 2], ['1'])"],
    ['python: a = [1]; a.append(a); a', '[1, [...]]'],
    ['python: print("first", end=""); None', 'first\nNone'],
    ['python: for n in (1, 2): print(n)', '1\n2'],
    ['python: print("so far"); int("x")', "so far\n! ValueError: invalid literal for int() with base 10: 'x'\n(1)"],
    ['python: itertools.chain(itertools.repeat(1))', '! OverflowError: the iterator gives more than 500000 items\n(1)'],
    ['python: sys.exit(3)', '(3)'],
    ['python: os._exit(4)', '(4)'],
    ['python: os.kill(os.getpid(), 9)', '(137)'],
    ['python: print("x" * 3_000_000)', 'x'.repeat(1_000_000)],
    ['python: os.chdir("src"); shop.rates.RATE = 5; shop.rates.RATE', '5'],
    ['python: os.path.isdir("src"), shop.rates.RATE', '(True, 2)'],
  ]
  expect(await evaluateIn(makeFolder(shop), commandsOf(cases), { env: { GIVEN: 'yes' } })).toEqual(cases)
})

test('a name that is still to be written is told from an expression that could never run', async () => {
  const cases = [
    ['python: shop.coupons.apply(1)', true],
    ['python shop.coupons: apply(1)', true],
    ['python src/shop/coupons.py: apply(1)', true],
    ['python: coupons.apply(1)', true],
    ['python shop.cart: token(1)', true],
    ['python shop.cart: Coupon.parse("a")', true],
    ['python shop.cart: Cart().clear()', true],
    ['python shop.cart: faulty()', false],
    ['python: shop.broken.run()', false],
    ['python: total(1)', false],
    ['python: shop.cart.total(', false],
  ]
  const results = await evaluateIn(makeFolder(shop), commandsOf(cases))
  expect(results.map(([command, text]) => [command, awaitsWork(text, 'Add coupons', Object.keys(shop))])).toEqual(cases)
})

test("the virtualenv is used, but not its copy of the project, nor the tree's bytecode", async () => {
  const root = makeFolder(shop)
  const python = (program, ...args) => execFileSync(program, args, { cwd: root, encoding: 'utf8' }).trim()
  python('python3', '-I', '-m', 'venv', '--without-pip', '.venv')
  const packages = python(join(root, '.venv/bin/python'), '-Ic', 'import site; print(site.getsitepackages()[0])')
  writeFileSync(join(packages, 'shop.py'), 'raise Exception("installed")')
  writeFileSync(join(packages, 'dependency.py'), 'NAME = "dependency"')
  python('python3', '-I', '-m', 'compileall', '--invalidation-mode=unchecked-hash', 'src/shop/rates.py')
  writeFileSync(join(root, 'src/shop/rates.py'), 'RATE = 3\n')
  const cases = [['python: dependency.NAME, shop.rates.RATE', "('dependency', 3)"]]
  const env = { PATH: `${root}/.venv/bin:${process.env.PATH}` }
  expect(await evaluateIn(root, commandsOf(cases), { env })).toEqual(cases)
})

test.each([{ limitMsEach: 1000 }, { timeoutMs: 1500 }])(
  'one that hangs costs only itself, under %o',
  async (limits) => {
    const cases = [
      ['python: print("begun"); time.sleep(60)', 'begun\n(hangs)'],
      ['python: 2', '2'],
    ]
    expect(await evaluateIn(makeFolder({}), commandsOf(cases), limits)).toEqual(cases)
  },
)

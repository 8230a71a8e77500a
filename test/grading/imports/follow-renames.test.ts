import { expect, test } from 'vitest'
import { followRenames } from '../../../src/grading/imports/follow-renames.js'

const renames = [
  { from: 'src/till.ts', to: 'src/money/cash.ts' },
  { from: 'src/shop/till.py', to: 'src/shop/cash.py' },
  { from: 'src/old', to: 'src/new' },
]

test.for([
  ['test/a.ts', "import { a } from '../src/till'", "import { a } from '../src/money/cash'"],
  ['test/a.ts', 'vi.mock("../src/till.js")', 'vi.mock("../src/money/cash.js")'],
  ['src/a.ts', "require('./till.ts')", "require('./money/cash.ts')"],
  ['test/a.ts', "import a from '@/till'", "import a from '@/money/cash'"],
  ['test/a.py', 'from shop.till import till\ntill.open()', 'from shop.cash import till\ntill.open()'],
  ['test/a.py', 'from shop import a, till\ntill.f("till.x")', 'from shop import a, cash\ncash.f("till.x")'],
  ['test/a.py', 'import shop.till\npatch("shop.till.f")', 'import shop.cash\npatch("shop.cash.f")'],
  ['test/a.py', 'import old.tax as tax', 'import new.tax as tax'],
  ['a_test.go', 'import "m/src/old"\nvar a = old.F("old.F")', 'import "m/src/new"\nvar a = new.F("old.F")'],
])('in %s, %j follows its module', ([path, text, followed]) => {
  expect(followRenames(path, text, renames)).toBe(followed)
})

test.for([
  ['test/a.ts', "import a from './till'\nimport b from 'till'\nexpect(path).toBe('../src/till')"],
  ['test/a.py', 'from other import till\nassert till.name == "shop.till"'],
])('in %s, %j names no renamed module', ([path, text]) => {
  expect(followRenames(path, text, renames)).toBe(text)
})

test('an import that the test still has after the rename is of another module', () => {
  const imports = (module) => `import json\nfrom shop.${module} import dump\njson.loads(dump(1))`
  const renamed = [{ from: 'shop/json.py', to: 'shop/codec.py' }]
  expect(followRenames('a.py', imports('json'), renamed, { current: imports('codec') })).toBe(imports('codec'))
})
